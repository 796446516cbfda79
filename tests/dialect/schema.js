export const meta = { name: "schema", description: "An open schema, optional properties and key order" };

const properties = { a: { enum: ["x", "y"] }, z: { type: ["number", "null"] }, b: { type: "string" } };
const schema = { type: "object", properties, required: ["a"] };
const answer = await agent('MOCK_JSON {"z":null,"a":"y","extra":[1]}', { schema });
return { answer, keys: Object.keys(answer) };
