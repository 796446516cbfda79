// `parallel` and `pipeline`. Each entry runs in a scope of its own.

/** @typedef {(previous: unknown, item: unknown, index: number) => unknown} Stage */

/**
 * Takes an entry through the rest of its stages.
 * @callback Advance
 * @param {number} index
 * @param {number} begun How many stages the entry has begun.
 * @param {any} given What the last of them gave, or else the entry itself.
 * @returns {Promise<void>}
 */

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
  const { promise, resolve } = withResolvers();

  /** @type {Advance} */
  const advance = async (index, begun, given) => {
    const own = first + index;
    let [value, failed] = [given, true];
    try {
      if (typeof given?.then === "function") value = await given;
      while (begun < stages.length && value !== null) {
        if (begun > 0) host.nextStage(own);
        scope = own;
        given = stages[begun++](value, entries[index], index);
        if (park(given, advance, index, begun)) return;
        value = await given;
      }
      failed = staged && value === null;
      const why = begun === 0 ? "the item is null" : `stage ${begun} gave null`;
      if (failed) host.dropped(`${kind}[${index}]`, why, "");
    } catch (error) {
      value = null;
      const where = staged ? `, stage ${Math.max(begun, 1)}` : "";
      host.dropped(`${kind}[${index}]${where}`, display(error), stackOf(error));
    }
    entries[index] = value;
    host.finish(own, failed);
    if (--unfinished > 0) return;
    host.join(own);
    resolve(entries);
  };

  // The caller goes on to its next `await` before any entry begins.
  then.call(resolved(), () => entries.forEach((entry, index) => advance(index, 0, entry)));
  return /** @type {Promise<unknown[]>} */ (promise);
}
