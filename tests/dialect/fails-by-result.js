export const meta = { name: "fails-by-result", description: "A result with a cycle fails the run" };

const cycle = {};
cycle.self = cycle;
return cycle;
