// Draws the panel's pictures from a staged home: node tests/browser/screenshots.js FOLDER

import path from 'node:path'
import { DESK, Home, PHONE, launch, shows, visit } from './rig.js'

const REVIEW = `
const files = { 'src/auth.rs': 5, 'src/billing.rs': 9, 'src/cart.rs': 3, 'src/db.rs': 7, 'src/orders.rs': 4 }
const work = (beats) => 'DELAY ' + beats * 700 + ' ;; COST 0.' + beats + ' ;; TOKENS ' + beats * 4100
phase('Review')
await pipeline(Object.keys(files), (file) => agent(work(files[file]), { label: file }))
log('3 findings in 5 files')
phase('Verify')
await parallel([
  () => agent(work(4) + ' ;; ANSWER **Confirmed.** A cart of one item totals \`0\`.', { label: 'cart.rs:41 skips the first item' }),
  () => agent('DELAY 4000 ;; ASK cargo test -p billing', { label: 'billing.rs:88 rounds twice' }),
  () => agent('UNTIL never', { label: 'db.rs:71 pastes a name into SQL' }),
])`

const browser = await launch()
const home = new Home(browser)
try {
  await home.run('release-notes', `phase('Draft'); await agent('TOKENS 18000 ;; COST 0.21')`)
  const run = await home.run('review', REVIEW, '--max-cost', '8', '--concurrency', '3')
  const desk = await home.open('/', { ...DESK, viewport: { width: 1040, height: 920 } })
  const phone = await home.open('/', { ...PHONE, viewport: { width: 390, height: 780 }, colorScheme: 'dark', deviceScaleFactor: 1.5 })
  await shows(phone, 'cargo test')
  await phone.screenshot({ path: path.join(process.argv[2], 'panel-phone.png') })
  await visit(desk, `/runs/${run}`)
  await desk.screenshot({ path: path.join(process.argv[2], 'panel-run.png') })
} finally {
  await home.close()
  await browser.close()
}
