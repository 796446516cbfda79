export const meta = { name: "refused-clock", description: "Reading the clock stops the launch" };

return args ? Date.now() : 0;
