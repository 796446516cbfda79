// Starts a script, and gives it and each workflow that it calls their globals.

const budget = Object.freeze({
  get total() {
    return host.total() ?? null;
  },
  spent: () => host.spent(),
  remaining: () => Math.max(0, (host.total() ?? Infinity) - host.spent()),
});

/**
 * The globals that differ between a script and a workflow that it calls.
 * @param {unknown} args
 * @param {string} [child] The name of the called workflow.
 */
function globalsFor(args, child) {
  /** @type {string | undefined} */
  let currentPhase;
  /** @type {(tag: string) => (...values: unknown[]) => void} */
  const printer = (tag) => (...values) => {
    host.log(toLine(`${child ? `[${child}] ` : ""}${tag}${values.map(display).join(" ")}`));
  };
  const print = printer("");
  /** @type {(make: typeof request) => (text: unknown, options?: Options | null) => Promise<unknown>} */
  const inPhase = (make) => (text, options) =>
    hostCall(() => {
      const phase = options?.phase == null ? currentPhase : toLine(options.phase);
      return make(text, options ?? {}, child ?? phase);
    });
  return {
    args,
    agent: inPhase(request),
    exec: inPhase(execute),
    /** @param {unknown} title */
    phase(title) {
      if (!child) host.phase((currentPhase = display(title)));
    },
    log: (/** @type {unknown} */ message) => print(message),
    console: {
      log: print,
      info: print,
      debug: print,
      error: printer("[error] "),
      warn: printer("[warn] "),
    },
    workflow: child ? refuseNesting : callWorkflow,
  };
}

async function refuseNesting() {
  throw new Error("workflow() cannot be called from a workflow that was itself called");
}

/** @type {Map<JsonText, Compiled>} */
const compiled = new Map();

/**
 * @param {any} wanted
 * @param {unknown} [args]
 * @returns {Promise<unknown>}
 */
async function callWorkflow(wanted, args) {
  const reference = typeof wanted === "string" ? { name: wanted } : { path: wanted?.scriptPath };
  if (typeof (reference.name ?? reference.path) !== "string") {
    throw new TypeError("workflow() takes the name of a saved workflow, or { scriptPath }");
  }
  const copy = copyOf("args", args);
  const own = scope;
  const child = await hostCall(() => host.load(own, toJson("the name", reference)));
  const text = stringify(child);
  const body = compiled.get(text) ?? host.compile(text);
  compiled.set(text, body);
  scope = own;
  return copyOf("the result", await body(globalsFor(copy, child.meta.name), hooks)());
}

/**
 * @param {string} what
 * @param {unknown} value
 */
function copyOf(what, value) {
  return value === undefined ? value : parse(exported(what, value));
}

/**
 * @param {string} what
 * @param {unknown} value
 */
function exported(what, value) {
  if (typeof value === "function") throw new TypeError(`${what} cannot be a function`);
  return toJson(what, value);
}

/**
 * @param {JsonText} workflow
 * @param {JsonText | undefined} args
 * @param {number} mostEntries
 */
async function start(workflow, args, mostEntries) {
  maxEntries = mostEntries;
  try {
    const globals = globalsFor(args === undefined ? args : parse(args));
    const shared = { parallel, pipeline, budget, ask, sleep, setTimeout, clearTimeout };
    Object.assign(globalThis, globals, shared);
    host.returned(exported("the result", await host.compile(workflow)(globals, hooks)()));
  } catch (error) {
    host.threw(display(error), stackOf(error));
  }
}
