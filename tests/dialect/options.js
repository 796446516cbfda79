export const meta = { name: "options", description: "Options that leave the answer alone" };

return await parallel(
  [
    null,
    { label: "named", phase: "Elsewhere" },
    { model: "haiku", effort: "low" },
    { effort: "most", isolation: "box", other: true },
    { stallMs: 120000, model: undefined, schema: undefined },
    { agentType: "general-purpose" },
  ].map((options, index) => () => agent(`MOCK_ECHO ${index}`, options)),
);
