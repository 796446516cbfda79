// Knows which `pipeline` item or `parallel` task is running, across `await` and `then`.

/** @type {ScopeId} */
let scope = 0;

const { then } = Promise.prototype;
const resolved = Promise.resolve.bind(Promise);
const withResolvers = Promise.withResolvers.bind(Promise);

/**
 * @param {any} callback
 * @returns {any} The callback, tied to the scope of now.
 */
function scoped(callback) {
  if (typeof callback !== "function") return callback;
  const own = scope;
  return (/** @type {unknown} */ value) => {
    scope = own;
    return callback(value);
  };
}

/**
 * @this {Promise<unknown>}
 * @param {unknown} onValue
 * @param {unknown} onError
 */
function scopedThen(onValue, onError) {
  return then.call(this, scoped(onValue), scoped(onError));
}

install(Promise.prototype, "then", scopedThen);

/** The last thing thrown that has no stack trace of its own. */
let lastThrown = { value: /** @type {unknown} */ (undefined), stack: "" };

/** The stack trace of now. */
function here() {
  return new Error().stack ?? "";
}

/** @param {unknown} error */
function stackOf(error) {
  if (error instanceof Error) return toLine(error.stack);
  return Object.is(error, lastThrown.value) ? toLine(lastThrown.stack) : "";
}

/** A script's operands of `await`, `for await` and `throw` are passed through these. */
const hooks = {
  /**
   * `await` never calls `then`. So this adds a reaction of its own just before that of the `await`:
   * the two run back to back, and no other job changes its place.
   * @param {unknown} value
   */
  awaited(value) {
    const promise = resolved(value);
    const own = scope;
    const enter = () => void (scope = own);
    then.call(promise, enter, enter);
    return promise;
  },

  /** @param {any} iterable */
  iterated(iterable) {
    const iterator = iterable[Symbol.asyncIterator]?.() ?? inTurn(iterable);
    return {
      [Symbol.asyncIterator]: () => ({
        next: () => hooks.awaited(iterator.next()),
        return: iterator.return && (() => hooks.awaited(iterator.return())),
      }),
    };
  },

  /** @param {unknown} value */
  thrown(value) {
    if (!(value instanceof Error)) lastThrown = { value, stack: here() };
    return value;
  },
};

/** @param {Iterable<unknown>} values */
async function* inTurn(values) {
  yield* values;
}
