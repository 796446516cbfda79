export const meta = { name: "args", description: "args is the JSON given at launch" };

return { keys: Object.keys(args), echoed: await agent(`MOCK_ECHO ${args.word}`), text: typeof args.json };
