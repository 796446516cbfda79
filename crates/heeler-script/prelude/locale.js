// QuickJS has no locales. These follow en-US, which scripts expect when they sort or show numbers.

/** What sorts before digits and letters, in Unicode's default order. */
const PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/**
 * Texts that order by letters, then by accents, then by case.
 * @param {string} text
 * @param {Intl.CollatorOptions} options
 */
function sortKeys(text, { numeric, sensitivity }) {
  const padded = numeric ? text.replace(/\d+/g, (digits) => digits.padStart(32, "0")) : text;
  const decomposed = padded.normalize("NFD");
  const bare = decomposed.replace(/[\u0300-\u036f]/g, "");
  const letters = bare.toLowerCase().replace(/[^a-z0-9\x80-\uffff]/g, (mark) => {
    return String.fromCharCode(PUNCTUATION.indexOf(mark) + 1);
  });
  const accents = sensitivity === "base" || sensitivity === "case" ? "" : decomposed.toLowerCase();
  return { letters, accents, cased: sensitivity === "base" || sensitivity === "accent" ? "" : bare };
}

/**
 * @this {unknown}
 * @param {unknown} other
 * @param {unknown} _locale
 * @param {Intl.CollatorOptions} [options]
 */
function localeCompare(other, _locale, options = {}) {
  /** @type {(a: string, b: string) => number} */
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  const [a, b] = [sortKeys(String(this), options), sortKeys(String(other), options)];
  return compare(a.letters, b.letters) || compare(a.accents, b.accents) || compare(b.cased, a.cased);
}

/**
 * @this {number | bigint}
 * @param {unknown} _locale
 * @param {Intl.NumberFormatOptions} [options]
 */
function toLocaleString(_locale, options = {}) {
  const least = options.minimumFractionDigits ?? 0;
  const most = options.maximumFractionDigits ?? Math.max(least, 3);
  const fixed = typeof this === "bigint" ? String(this) : this.toFixed(most);
  const [whole, fraction = ""] = fixed.replace("Infinity", "∞").split(".");
  const shown = fraction.replace(/0+$/, "").padEnd(least, "0");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (shown && `.${shown}`);
}

install(String.prototype, "localeCompare", localeCompare);
install(Number.prototype, "toLocaleString", toLocaleString);
install(BigInt.prototype, "toLocaleString", toLocaleString);
