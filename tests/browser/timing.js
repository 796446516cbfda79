// Times the panel for scripts/bench, on the backup that its argument names, which has 10,000 past runs.

import { Home, launch, visit } from './rig.js'

const [REQUESTS, CHANGES] = [10_000, 100]

const row = (work, milliseconds) => console.log(`| Panel: ${work} | ${Math.round(milliseconds)} ms |  |  |  |`)

/** In the page: from sending each rename until the document shows it. */
async function timeRenames([count, id]) {
  const times = []
  for (let round = 0; round < count; round++) {
    await new Promise((rested) => setTimeout(rested, 50))
    const [name, began] = [`name ${round}.`, performance.now()]
    fetch('/api/session.steer', { method: 'POST', body: JSON.stringify({ id, steer: { rename: name } }) })
    await new Promise((shown) => {
      const observer = new MutationObserver(() => document.body.textContent.includes(name) && shown(observer.disconnect()))
      observer.observe(document.body, { subtree: true, characterData: true, childList: true })
    })
    times.push(Math.round(performance.now() - began))
  }
  return times.sort((a, b) => a - b)
}

async function timeOpening(page, what, address) {
  await visit(page, address)
  const [load] = await page.evaluate(() => performance.getEntriesByType('navigation').map((it) => it.toJSON()))
  row(`opening ${what}`, load.domContentLoadedEventEnd)
}

const browser = await launch()
const home = new Home(browser)
try {
  await home.heeler('restore', process.argv[2])
  const page = await home.open('/settings')
  const body = `await Promise.all(Array.from({ length: ${REQUESTS} }, (_, n) => agent('item ' + n)))`
  const wide = await home.run('wide', body, '--agent', 'rehearsal', '--max-agents', String(REQUESTS))
  await home.heeler('wait', wide)
  await timeOpening(page, 'a run of 10,000 requests', `/runs/${wide}`)
  await visit(page, '/settings')
  await home.heeler('daemon', 'stop')
  const { id } = await home.heeler('start', 'ANSWER ready')
  await timeOpening(page, 'the list of 10,000 runs', '/runs')
  await timeOpening(page, 'that run, from the store', `/runs/${wide}`)
  await visit(page, '/sessions')
  const times = await page.evaluate(timeRenames, [CHANGES, id])
  row('from a call to its change in the page, median', times[CHANGES / 2])
  row('from a call to its change in the page, p99', times[CHANGES * 0.99 - 1])
} finally {
  await home.close()
  await browser.close()
}
