export const meta = { name: "options-refused", description: "Options that reject before an agent starts" };

const outcomes = await Promise.allSettled(
  [{ isolation: "remote" }, { model: 3 }, { agentType: "no-such-type" }].map((it) => agent("x", it)),
);
return outcomes.map(({ status }) => status);
