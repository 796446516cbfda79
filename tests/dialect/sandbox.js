export const meta = { name: "sandbox", description: "No clock, randomness, host or code from text" };

const [date, math, { constructor }] = [Date, Math, () => {}];
const tries = [() => date.now(), () => new date(), () => math.random(), () => constructor("1")];
const outcomes = await Promise.allSettled(tries.map(async (attempt) => attempt()));
return {
  errors: outcomes.map(({ reason }) => reason.name),
  absent: [typeof require, typeof process, typeof fetch, typeof URL, typeof performance],
  epoch: new Date(0).toISOString(),
};
