export const meta = { name: "simulated", description: "Every kind of call", phases: [{ title: "Work" }] };

const shape = { type: "object", properties: { said: { type: "string" } }, required: ["said"] };

phase("Work");
const items = await pipeline(
  [1, 2, 3, 4],
  (n) => agent(`<edit ${n}>`),
  (edited) => agent(`<test ${edited}>`, { schema: shape }),
  async ({ said }, n) => {
    await sleep(n * 1000);
    log(`item ${n} is done`);
    return [args.worker ? await agent(said, { agent: "farm" }) : said, await agent("<rehearse>", { agent: "rehearsal" })];
  },
);

// Either may win, but a replay must never change its mind.
const racers = [agent("<left>"), agent("<right>")];
await agent(`<winner ${await Promise.race(racers)} after ${budget.spent()}>`);

return { items, racers: await Promise.all(racers), approved: await ask("Go on?") };
