export const meta = { name: "echo", description: "Echoes a word, and throws without one" };

const deeper = await workflow({ scriptPath: "children/echo.js" }).catch(() => "refused");
return [await agent(`MOCK_ECHO ${args.word}`), deeper];
