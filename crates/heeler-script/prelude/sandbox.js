// Takes away the clock, randomness and code made from text.

/**
 * Sets a property as built-ins have theirs: not enumerable.
 * @param {object} owner
 * @param {string} name
 * @param {unknown} value
 */
function install(owner, name, value) {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

/** @param {string} what */
function unrepeatable(what) {
  return new Error(`${what} is not available: a script must replay exactly, so pass it in args`);
}

{
  const clockless = new Proxy(Date, {
    apply() {
      throw unrepeatable("Date()");
    },
    construct(target, values, newTarget) {
      if (values.length === 0) throw unrepeatable("new Date()");
      return Reflect.construct(target, values, newTarget);
    },
  });
  install(Date, "now", () => {
    throw unrepeatable("Date.now()");
  });
  install(Math, "random", () => {
    throw unrepeatable("Math.random()");
  });
  install(Date.prototype, "constructor", clockless);
  install(globalThis, "Date", clockless);

  const refuse = () => {
    throw new EvalError("a script cannot make code from text");
  };
  for (const { constructor } of [() => {}, async () => {}, function* () {}, async function* () {}]) {
    const inert = function () {
      refuse();
    };
    inert.prototype = constructor.prototype;
    install(inert, "name", constructor.name);
    install(constructor.prototype, "constructor", inert);
  }
  install(globalThis, "Function", Function.prototype.constructor);
  install(globalThis, "eval", refuse);

  for (const name of ["Atomics", "SharedArrayBuffer", "queueMicrotask"]) {
    Reflect.deleteProperty(globalThis, name);
  }
}
