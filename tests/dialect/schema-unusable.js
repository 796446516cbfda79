export const meta = { name: "schema-unusable", description: "An unusable schema rejects" };

const holding = (a) => ({ type: "object", properties: { a }, required: ["a"] });
const schemas = [
  "text",
  { type: "array" },
  { type: "object", required: ["a"], additionalProperties: false },
  holding({ type: "strng" }),
  holding({ type: "string", typo: 1 }),
  holding({ type: "number", minimum: 5, maximum: 1 }),
];
const outcomes = await Promise.allSettled(schemas.map((schema) => agent("x", { schema })));
return outcomes.map(({ status }) => status);
