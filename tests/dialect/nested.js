export const meta = { name: "nested", description: "workflow() runs one level of other scripts" };

const scriptPath = "children/echo.js";
const refusals = await Promise.allSettled([
  workflow({ scriptPath }),
  workflow({ scriptPath: "children/missing.js" }),
  workflow("no-such-workflow"),
]);
return [await workflow({ scriptPath }, { word: "child" }), refusals.map(({ status }) => status)];
