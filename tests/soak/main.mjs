// The soak: rounds of jobs under faults. `scripts/soak` runs it, in namespaces of its own.
//
// The daemon is killed in the first and the last fifth. In between one daemon lives, and is
// measured after each round.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

import { ALL, SPARING_THE_DAEMON } from './faults.mjs'
import { JOBS, endings } from './jobs.mjs'
import * as rig from './rig.mjs'

/** @typedef {{ pid: number, kilobytes: number, descriptors: number, threads: number }} Sample */

const JOBS_AT_ONCE = 3
const ROUNDS_BETWEEN_SWEEPS = 20
/** With fewer, the first third is the daemon warming up. */
const FEWEST_SAMPLES = 30

const progress = () => performance.now() / (Number(rig.minutes) * 60_000)
const isStormy = () => progress() < 0.2 || progress() > 0.8

/** @param {number} round @param {boolean} stormy */
async function play(round, stormy) {
  const luck = new rig.Luck(`round ${round}`)
  const chosen = new Set()
  while (chosen.size < JOBS_AT_ONCE) chosen.add(luck.pick(JOBS))
  const jobs = [...chosen].map((job, n) => {
    const tag = `${job.name}-${round}-${n}`
    return job(tag, new rig.Luck(tag)).catch((/** @type {Error} */ error) => rig.problem(`${tag}: ${error.message}`))
  })
  const over = Promise.all(jobs).then(() => true)
  while (!(await Promise.race([over, sleep(luck.between(200, 4000), false)]))) {
    await luck.pick(stormy ? ALL : SPARING_THE_DAEMON)(luck)
  }
}

/** Once only the daemon is left. @returns {Promise<Sample>} */
async function sample() {
  const { pid } = await rig.until('only the daemon is left', () => {
    const all = rig.processes()
    return all.length === 0 ? rig.must('runs', '--limit', '1').then(() => false) : all.length === 1 && rig.isDaemon(all[0]) && all[0]
  })
  const descriptors = fs.readdirSync(`/proc/${pid}/fd`).length
  return { pid, kilobytes: rig.status(pid, 'RssAnon'), descriptors, threads: rig.status(pid, 'Threads') }
}

/** Every run is still as it ended, the store is sound, and a sweep leaves nothing of them. */
async function audit() {
  const runs = await rig.must('runs')
  for (const [id, state] of endings) {
    assert.equal(runs.find((/** @type {any} */ it) => it.id === id)?.state, state, `run ${id} is no longer ${state}`)
  }
  endings.clear()
  const backup = path.join(rig.scratch, 'backup.db')
  fs.rmSync(backup, { force: true })
  await rig.must('backup', backup)
  const swept = await rig.must('gc', '--older-than', '0s', '--forget')
  assert.deepEqual(swept.problems, [])
  assert.deepEqual(fs.readdirSync(path.join(rig.home, 'private/keepers')), [])
  rig.count('runs and sessions that gc forgot', swept.forgotten)
  const [notices, store] = [await rig.must('inbox', '--limit', '100000'), path.join(rig.home, 'private/store.db')]
  rig.report(`after gc: ${Object.keys(swept.kept).length} kept, ${notices.length} notices, a store of ${fs.statSync(store).size} bytes`)
}

/** Compares the medians of the first and the last third. @param {Sample[]} samples */
function judge(samples) {
  if (new Set(samples.map((it) => it.pid)).size > 1) rig.problem('the daemon died by itself')
  const third = Math.ceil(samples.length / 3)
  for (const [field, slack] of /** @type {const} */ ([['kilobytes', 4096], ['descriptors', 2], ['threads', 4]])) {
    const median = (/** @type {Sample[]} */ some) => some.map((it) => it[field]).sort((a, b) => a - b)[some.length >> 1]
    const [first, last] = [median(samples.slice(0, third)), median(samples.slice(-third))]
    console.log(`one daemon's ${field}, over ${samples.length} rounds: from ${first} to ${last}`)
    if (samples.length >= FEWEST_SAMPLES && last > first + slack) rig.problem(`the daemon's ${field} grow`)
  }
  if (samples.length < FEWEST_SAMPLES) console.log('too few rounds to judge their growth')
}

async function soak() {
  /** @type {Sample[]} */
  const samples = []
  for (let round = 1; progress() < 1; round++) {
    const stormy = isStormy()
    await play(round, stormy)
    const measured = await sample()
    if (!stormy) samples.push(measured)
    if (round % ROUNDS_BETWEEN_SWEEPS === 0) {
      rig.report(`round ${round}: ${JSON.stringify(measured)}`)
      await audit()
    }
  }
  await audit()
  await rig.must('daemon', 'stop')
  await rig.until('no process is left', () => rig.processes().length === 0)
  judge(samples)
}

/** Of one core, by the processes that have ended and the soak itself. */
function load() {
  const ticks = ['1', 'self'].flatMap((pid) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 17))
  return (ticks.map(Number).reduce((a, b) => a + b) * 10) / performance.now()
}

rig.report(`${rig.minutes} minutes with SEED=${rig.seed}, in ${rig.scratch}`)
rig.setUp()
await soak().catch((error) => rig.problem(`${error.message}; there are ${JSON.stringify(rig.processes())}`))
if (fs.readFileSync(path.join(rig.home, 'daemon.log'), 'utf8').includes('panicked')) rig.problem('a daemon panicked')
for (const [what, times] of [...rig.tally].sort()) console.log(`${what}: ${times}`)
console.log(`load: ${load().toFixed(2)} cores`)
console.log(`problems: ${rig.problems.length}`)
if (rig.problems.length > 0) {
  const isFile = (/** @type {string} */ it) => !fs.statSync(it).isSocket()
  fs.cpSync(rig.home, path.join(rig.scratch, 'home-as-it-ended'), { recursive: true, filter: isFile })
}
process.exit(rig.problems.length > 0 ? 1 : 0)
