// `parallel` and `pipeline`. Each entry runs in a scope of its own.

/** @typedef {(previous: unknown, item: unknown, index: number) => unknown} Stage */

let maxEntries = 0;

/** @param {unknown} tasks */
async function parallel(tasks) {
  const entries = entriesOf("parallel", tasks);
  if (!entries.every((task) => typeof task === "function")) {
    throw new TypeError("parallel() takes functions, not promises: write () => agent(…)");
  }
  return runGroup("parallel", entries, [(task) => /** @type {() => unknown} */ (task)()]);
}

/**
 * @param {unknown} items
 * @param {Stage[]} stages
 */
async function pipeline(items, ...stages) {
  const entries = entriesOf("pipeline", items);
  if (entries.length > 0 && !stages.every((stage) => typeof stage === "function")) {
    throw new TypeError("the stages of pipeline() must be functions");
  }
  return runGroup("pipeline", entries, stages);
}

/**
 * @param {string} kind
 * @param {unknown} list
 * @returns {unknown[]}
 */
function entriesOf(kind, list) {
  if (!Array.isArray(list)) throw new TypeError(`${kind}() takes an array`);
  if (list.length > maxEntries) {
    const limit = `at most ${maxEntries} entries, not ${list.length}`;
    throw new Error(`${kind}() takes ${limit}; raise --max-agents to lift this limit`);
  }
  return [...list];
}

/**
 * @param {"parallel" | "pipeline"} kind
 * @param {unknown[]} entries Each is replaced by its result.
 * @param {Stage[]} stages
 * @returns {Promise<unknown[]>}
 */
function runGroup(kind, entries, stages) {
  const size = entries.length;
  if (size === 0) return resolved(entries);
  const staged = kind === "pipeline";
  const first = host.open(scope, size, staged ? stages.length : 0);
  let unfinished = size;
  return new Promise((resolve) => {
    /** @param {number} index */
    const runEntry = async (index) => {
      const [own, item] = [first + index, entries[index]];
      let [value, stage, failed] = [item, 0, true];
      try {
        value = await value;
        for (; stage < stages.length && value !== null; stage++) {
          if (stage > 0) host.nextStage(own);
          scope = own;
          value = await stages[stage](value, item, index);
        }
        failed = staged && value === null;
        const why = stage === 0 ? "the item is null" : `stage ${stage} gave null`;
        if (failed) host.dropped(`${kind}[${index}]`, why, "");
      } catch (error) {
        value = null;
        const where = staged ? `, stage ${stage + 1}` : "";
        host.dropped(`${kind}[${index}]${where}`, display(error), stackOf(error));
      }
      entries[index] = value;
      host.finish(own, failed);
      if (--unfinished > 0) return;
      host.join(own);
      resolve(entries);
    };
    for (let index = 0; index < size; index++) runEntry(index);
  });
}
