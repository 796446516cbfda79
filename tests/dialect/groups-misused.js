export const meta = { name: "groups-misused", description: "Misuse of parallel and pipeline rejects" };

const outcomes = await Promise.allSettled([
  parallel("tasks"),
  parallel([Promise.resolve(1)]),
  parallel(Array(4097).fill(() => 1)),
  pipeline(new Set(), (item) => item),
  pipeline([1], "stage"),
  pipeline([], "stage"),
]);
return outcomes.map(({ status, reason }) => reason?.name ?? status);
