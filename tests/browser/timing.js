// Times the panel: HEELER=target/release/heeler node tests/browser/timing.js [RUNS] [REQUESTS]

import { Home, launch, visit } from './rig.js'

const [runs = 10_000, requests = 10_000] = process.argv.slice(2).map(Number)
const CHANGES = 200

/** In the page. */
async function startRuns([count, directory]) {
  const body = JSON.stringify({ name: 'plain', directory, agent: 'rehearsal' })
  for (let started = 0; started < count; started++) await fetch('/api/saved.start', { method: 'POST', body })
}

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
  const [served, shown] = [load.responseEnd - load.requestStart, load.domContentLoadedEventEnd].map(Math.round)
  console.log(`${what}: served in ${served} ms, open in ${shown} ms, ${load.decodedBodySize} bytes of HTML`)
}

const browser = await launch()
const home = new Home(browser)
try {
  await home.run('plain', 'return 1', '--agent', 'rehearsal')
  const page = await home.open('/machine')
  await page.evaluate(startRuns, [runs, home.work])
  const body = `await Promise.all(Array.from({ length: ${requests} }, (_, n) => agent('item ' + n)))`
  const wide = await home.run('wide', body, '--agent', 'rehearsal', '--max-agents', String(requests))
  await home.heeler('wait', wide)
  await timeOpening(page, `${requests} requests`, `/runs/${wide}`)
  await visit(page, '/machine')
  await home.heeler('daemon', 'stop')
  const { id } = await home.heeler('start', 'ANSWER ready')
  await timeOpening(page, `${runs} runs`, '/runs')
  await timeOpening(page, `${requests} requests, from the store`, `/runs/${wide}`)
  await visit(page, '/sessions')
  const times = await page.evaluate(timeRenames, [CHANGES, id])
  console.log(`a change: ${times[CHANGES / 2]} ms at the median, ${times[CHANGES * 0.99 - 1]} ms at p99`)
} finally {
  await home.close()
  await browser.close()
}
