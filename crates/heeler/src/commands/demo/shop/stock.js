/** @param {Map<string, number>} stock @param {string} product @param {number} wanted */
export function isAvailable(stock, product, wanted) {
  return (stock.get(product) ?? 0) >= wanted
}
