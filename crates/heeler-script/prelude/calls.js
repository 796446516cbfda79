// The globals that wait for the host: `agent`, `exec`, `ask`, `sleep` and timers.

/** @typedef {Record<string, unknown>} Options */

const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/**
 * @typedef {object} Waiter
 * @property {Promise<unknown>} [promise]
 * @property {(value: any) => void} resolve
 * @property {string} stack
 * @property {Advance} [advance] With the next two, the entry of a group that is parked on the call.
 * @property {number} [index]
 * @property {number} [begun]
 */

/** @type {Map<CallId, Waiter>} */
const pending = new Map();

/** The last call, until anything settles. @type {Waiter | undefined} */
let newest;

/** Thousands of calls come from one place, and can share its trace. @type {Map<string, string>} */
const stacks = new Map();

/**
 * @param {() => CallId} make What it throws, the promise rejects with.
 * @returns {Promise<any>}
 */
function hostCall(make) {
  const trace = here();
  if (!stacks.has(trace)) stacks.set(trace, trace);
  const { promise, resolve, reject } = withResolvers();
  const waiter = { promise, resolve, stack: stacks.get(trace) ?? "" };
  try {
    pending.set(make(), waiter);
    newest = waiter;
  } catch (error) {
    reject(error);
  }
  return promise;
}

/**
 * Leaves an entry with the call that it waits for, if `promise` is the newest call's. A suspended
 * function would take twice the memory, which tells in a fan-out of thousands.
 * @param {unknown} promise
 * @param {Advance} advance
 * @param {number} index
 * @param {number} begun
 */
function park(promise, advance, index, begun) {
  if (!newest || newest.promise !== promise) return false;
  Object.assign(newest, { advance, index, begun });
  newest = undefined;
  return true;
}

/**
 * @param {CallId} call
 * @param {boolean} fulfilled
 * @param {string} text The value as JSON, or the message to reject with.
 */
function settle(call, fulfilled, text) {
  const waiter = pending.get(call);
  pending.delete(call);
  newest = undefined;
  if (!waiter) return;
  const { promise, resolve, stack, advance, index = 0, begun = 0 } = waiter;
  resolve(fulfilled ? parse(text) : rejection(text, stack));
  advance?.(index, begun, promise);
}

/**
 * @param {string} message
 * @param {string} stack
 */
function rejection(message, stack) {
  const error = new Error(message);
  install(error, "stack", stack);
  return Promise.reject(error);
}

/**
 * @param {Options} options
 * @param {string} name
 */
function nameOption(options, name) {
  const value = options[name] ?? "";
  if (typeof value !== "string") throw new TypeError(`the option ${name} must be a string`);
  return value ? toLine(value) : undefined;
}

/**
 * @param {Options} options
 * @param {string} name
 */
function millisOption(options, name) {
  const value = options[name];
  if (typeof value !== "number" || !(value > 0)) return undefined;
  return Math.min(Math.ceil(value), Number.MAX_SAFE_INTEGER);
}

/**
 * @param {unknown} prompt
 * @param {Options} options
 * @param {string | undefined} phase
 */
function request(prompt, options, phase) {
  if (options.isolation === "remote") {
    throw new Error("isolation: 'remote' is not available; start the run with --remote");
  }
  const { label, effort, schema } = options;
  const settings = stringify({
    label: label == null ? undefined : toLine(label),
    phase,
    model: nameOption(options, "model"),
    effort: typeof effort === "string" && EFFORTS.includes(effort) ? effort : undefined,
    worktree: options.isolation === "worktree",
    agent_type: nameOption(options, "agentType"),
    agent: nameOption(options, "agent"),
    stall: millisOption(options, "stallMs"),
    timeout: millisOption(options, "timeoutMs"),
  });
  const text = bounded("the prompt", String(prompt), MAX_PROMPT).toWellFormed();
  return host.agent(scope, text, settings, schema ? toJson("the schema", schema) : undefined);
}

/**
 * @param {unknown} question
 * @param {Options | null} [given]
 * @returns {Promise<boolean | string | null>}
 */
function ask(question, given) {
  return hostCall(() => {
    if (typeof question !== "string" || !question.trim()) {
      throw new TypeError("ask() needs a question");
    }
    const options = given ?? {};
    const detail = options.detail ?? "";
    const gate = {
      question,
      detail: typeof detail === "string" ? detail : stringify(detail, null, 2),
      form: formOf(options),
      timeout: millisOption(options, "timeoutMs"),
    };
    return host.ask(scope, bounded("the question", toJson("the question", gate), MAX_PROMPT));
  });
}

/** @param {Options} options */
function formOf({ choices, text }) {
  if (choices == null) return text ? { text: [] } : "approval";
  if (!Array.isArray(choices) || !choices.length || choices.some((it) => typeof it !== "string")) {
    throw new TypeError("the choices of ask() must be a list of one or more strings");
  }
  return text ? { text: choices } : { choice: choices };
}

/**
 * @param {unknown} millis
 * @returns {Promise<void>}
 */
function sleep(millis) {
  const slept = hostCall(() => {
    if (typeof millis !== "number" || !Number.isFinite(millis)) {
      throw new TypeError("sleep() needs a number of milliseconds");
    }
    return host.sleep(scope, millis);
  });
  return slept.then(() => {});
}

/** @type {Set<unknown>} */
const timers = new Set();

/**
 * @param {() => unknown} callback
 * @param {unknown} [millis]
 */
function setTimeout(callback, millis) {
  const timer = host.sleep(scope, Number(millis));
  const resolve = scoped(() => {
    timers.delete(timer);
    try {
      callback();
    } catch (error) {
      host.log(toLine(`a timer's callback threw ${display(error)}`));
    }
  });
  timers.add(timer);
  pending.set(timer, { resolve, stack: "" });
  return timer;
}

/** @param {CallId} timer */
function clearTimeout(timer) {
  if (!timers.delete(timer)) return;
  pending.delete(timer);
  host.abandon(timer);
}

const EXEC_TIMEOUT = 600_000;

/**
 * @param {unknown} command
 * @param {Options} options
 * @param {string | undefined} phase
 */
function execute(command, options, phase) {
  if (typeof command !== "string" || !command.trim() || command.includes("\0")) {
    throw new TypeError("exec() needs a shell command, as a string");
  }
  const settings = stringify({
    label: options.label == null ? undefined : toLine(options.label),
    phase,
    worktree: options.isolation === "worktree",
    exec: millisOption(options, "timeoutMs") ?? EXEC_TIMEOUT,
  });
  const text = bounded("the command", command, MAX_PROMPT).toWellFormed();
  return host.agent(scope, text, settings, undefined);
}
