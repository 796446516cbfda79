export const meta = { name: "fails-by-throw", description: "An uncaught error fails the run" };

throw new Error(await agent("MOCK_ECHO broken"));
