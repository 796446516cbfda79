export const meta = { name: "pipeline", description: "Stages get the previous value, the item and the index" };

const staged = await pipeline(
  ["a", "b"],
  (item) => agent(`MOCK_ECHO ${item}1`),
  (previous, item, index) => agent(`MOCK_ECHO ${previous}-${item}-${index}`),
);
return { staged, bare: await pipeline([1, 2]), awaited: await pipeline([Promise.resolve(1)], (n) => n + 1) };
