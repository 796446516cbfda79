export const meta = { name: "no-result", description: "A script need not return" };

await agent("Say something");
