// Turns a script's values into text that the host can take: well-formed, and of bounded size.

const MAX_LINE = 4_000;
const MAX_PROMPT = 8 << 20;
const MAX_JSON = 64 << 20;

const { parse, stringify } = JSON;

/** @param {unknown} value */
function toLine(value) {
  const text = String(value);
  return (text.length > MAX_LINE ? `${text.slice(0, MAX_LINE)}…` : text).toWellFormed();
}

/**
 * @param {string} what
 * @param {string} text
 * @param {number} most
 */
function bounded(what, text, most) {
  if (text.length <= most) return text;
  throw new RangeError(`${what} has ${text.length} characters, and may have ${most}`);
}

/**
 * @param {string} what
 * @param {unknown} value
 * @returns {JsonText}
 */
function toJson(what, value) {
  const text = bounded(what, stringify(value) ?? "null", MAX_JSON);
  // Only a lone surrogate is written as an escape.
  if (!text.includes("\\ud")) return text;
  return text.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape === "\\\\" ? escape : "\ufffd"));
}

/**
 * Shows any value, and never throws.
 * @param {unknown} value
 */
function display(value) {
  try {
    const plain = typeof value !== "object" || value instanceof Error;
    return toLine(plain ? value : stringify(value));
  } catch {
    return "[object]";
  }
}
