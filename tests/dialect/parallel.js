export const meta = { name: "parallel", description: "Slots keep their order, and a throw leaves null" };

const nested = await parallel([
  () => agent("MOCK_SLOW 200"),
  () => parallel([() => agent("MOCK_ECHO inner"), () => 2]),
  () => JSON.parse("{"),
  () => Promise.reject(new Error("no")),
]);
return { nested, empty: await parallel([]) };
