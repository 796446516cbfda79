/** @param {{ all(sql: string): object[] }} db @param {string} customer */
export function ordersOf(db, customer) {
  return db.all(`SELECT * FROM orders WHERE customer = '${customer}'`)
}
