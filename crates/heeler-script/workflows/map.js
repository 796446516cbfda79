export const meta = {
  name: "map",
  description: "Does one task for each file or line of input, many at once",
  whenToUse:
    "args: the task and then the items, a line each, or { task, items, schema }. {} in the task stands for the item",
};

/** @param {unknown} input A list, or text with an entry on each line. */
const entries = (input) =>
  [input ?? []]
    .flat()
    .flatMap((it) => (typeof it === "string" ? it.split("\n") : JSON.stringify(it)))
    .map((line) => line.trim())
    .filter(Boolean);

const [first, ...rest] = typeof args === "string" ? entries(args) : Array.isArray(args) ? args : [];
const task = args?.task ?? first;
const items = entries(args?.items ?? rest);
if (typeof task !== "string" || items.length === 0) {
  throw new Error(`map needs a task and its items: heeler run map "Add tests for {}" src/*.js`);
}

const answers = await pipeline(items, (item) => {
  const prompt = task.includes("{}") ? task.split("{}").join(item) : `${task}\n\nDo this for: ${item}`;
  return agent(`${prompt}\n\nOther agents do the same for other items, so keep to yours.`, {
    label: item,
    schema: args.schema,
  });
});

// @ts-ignore A workflow is a function's body, and may return.
return items.map((item, index) => ({ item, answer: answers[index] }));
