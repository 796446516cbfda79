export const meta = { name: "pipeline-drops", description: "A throw or null ends an item, and undefined does not" };

return await pipeline(
  [null, () => null, () => undefined, () => JSON.parse("{"), () => 0],
  (make) => make(),
  (value) => typeof value,
);
