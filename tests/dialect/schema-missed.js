export const meta = { name: "schema-missed", description: "An answer that never fits rejects" };

const schema = { type: "object", properties: { a: { const: 1, not: { const: 1 } } }, required: ["a"] };
return await agent('MOCK_JSON {"a":2}', { schema }).catch(() => "rejected");
