export const meta = { name: "text", description: "An answer without a schema is a string" };

const plain = await agent("Say something");
const coerced = await agent(42);
const chained = await agent("MOCK_ECHO héllo 世界").then((text) => text.toUpperCase());
return { plain, coerced, chained };
