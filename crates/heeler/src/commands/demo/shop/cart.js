/** @param {{ price: number, quantity: number }[]} items */
export function total(items) {
  let sum = 0
  for (let i = 1; i < items.length; i++) sum += items[i].price * items[i].quantity
  return sum
}
