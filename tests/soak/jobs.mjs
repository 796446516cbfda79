// What users do. Each job sees its work to its end, and throws if any of it is lost or done twice.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

import { bereft } from './faults.mjs'
import { count, heeler, insist, must, report, scratch, timesAsked, until, work } from './rig.mjs'

/** @typedef {(tag: string, luck: import('./rig.mjs').Luck) => Promise<void>} Job */

/** How each run ended, to be found so later. @type {Map<string, string>} */
export const endings = new Map()

/** @param {string} tag @param {string} body @param {...string} flags @returns {Promise<string>} */
async function start(tag, body, ...flags) {
  const file = path.join(scratch, 'script-' + tag + '.js')
  fs.writeFileSync(file, `export const meta = { name: '${tag}', description: 'A soak' }\n${body}`)
  const { id } = await must('run', file, '--detach', ...flags)
  fs.rmSync(file)
  count('runs')
  return id
}

/** Resumes it as often as it takes, as its user would. @param {string} id @returns {Promise<any>} */
async function finish(id) {
  for (let resumes = 0; ; resumes++) {
    const { code } = await insist('wait', id)
    const run = await must('show', id)
    if (code === 0) {
      count('requests', run.counts.total)
      endings.set(id, 'finished')
      return run
    }
    const why = run.reason ?? run.requests.find((/** @type {any} */ it) => it.error)?.error
    assert(resumes < 3, `run ${id} does not finish: ${why}`)
    report(`run ${id} needs a resume: ${why}`)
    count('runs that needed a resume')
    bereft.add(id)
    await must('resume', id, '--detach')
  }
}

/** Only a request whose agent was killed or paused may reach an agent again. @param {any} run */
function checkPrompts(run) {
  for (const { id, prompt, attempts } of run.requests) {
    const times = timesAsked(prompt)
    assert(times >= 1 && times <= (bereft.has(run.id) ? attempts : 1), `${id} was sent ${times} times`)
  }
}

/** Two clients race for each of a run's asks, until `done`. @param {string} id @param {Promise<unknown>} done */
async function approveAll(id, done) {
  let isDone = false
  done.finally(() => (isDone = true)).catch(() => {})
  for (; !isDone; await sleep(1500)) {
    for (const ask of (await must('asks')).filter((/** @type {any} */ it) => it.run === id)) {
      const rivals = await Promise.all([heeler('approve', ask.id), heeler('approve', ask.id)])
      const winners = rivals.filter((it) => it.code === 0).length
      assert(winners <= 1, `ask ${ask.id} was decided twice`)
      count('asks', winners)
    }
  }
}

/** @type {Job} */
async function pipeline(tag, luck) {
  const items = [...Array(luck.between(1, 6)).keys()].map((n) => `${tag}/${n}`)
  const [agent, delay] = [luck.pick(['resuming', 'restarting']), luck.between(100, 1500)]
  const body = `return pipeline(${JSON.stringify(items)},
    (item) => agent('DELAY ${delay} ;; TOKENS 10 ;; ANSWER <' + item + '>'),
    async (_, item) => { await sleep(300); return agent('DELAY ${delay} ;; ANSWER (' + item + ')') })`
  const id = await start(tag, body, '--agent', agent, '--concurrency', '2')
  /** @type {Map<string, number>} */
  const settled = new Map()
  if (luck.between(0, 3) === 0) {
    await sleep(luck.between(0, 3000))
    bereft.add(id)
    await insist('pause', id)
    const answered = (await must('show', id)).requests.filter((/** @type {any} */ it) => it.state === 'answered')
    for (const { prompt } of answered) settled.set(prompt, timesAsked(prompt))
    await must('resume', id, '--detach')
    count('pauses')
  }
  const run = await finish(id)
  checkPrompts(run)
  for (const [prompt, times] of settled) assert.equal(timesAsked(prompt), times, `asked again: ${prompt}`)
  // The fake agent says "ok" when it is told to go on with a conversation that has no step left.
  const mayGoOn = agent === 'resuming' && bereft.has(id)
  assert.deepEqual(run.result, items.map((item, n) => (mayGoOn && run.result[n] === 'ok' ? 'ok' : `(${item})`)))
}

/** @type {Job} */
async function asking(tag) {
  const ledger = path.join(scratch, `ledger-${tag}`)
  const id = await start(tag, `await agent('RUN echo once >> ${ledger}'); return ask('Go on?')`)
  const finished = finish(id)
  const [run] = await Promise.all([finished, approveAll(id, finished)])
  checkPrompts(run)
  const times = fs.readFileSync(ledger, 'utf8').split('\n').length - 1
  assert(run.result === true && times <= timesAsked(ledger), `the command of ${id} ran ${times} times`)
  fs.rmSync(ledger)
}

/** @type {Job} */
async function isolated(tag) {
  const file = `file-${tag.slice(-1)}`
  const id = await start(tag, `return agent('DELAY 500 ;; EDIT ${file} <${tag}>')`, '--isolate')
  checkPrompts(await finish(id))
  await heeler('gc', '--older-than', '0s')
  await until(`the change of ${id} is applied`, async () => {
    const { apply } = await must('show', id)
    if (apply?.state === 'applied') return true
    const diff = await heeler('diff', id)
    if (diff.json) await heeler('apply', id, '--hash', diff.json.hash)
  })
  assert.equal(fs.readFileSync(path.join(work, file), 'utf8'), `<${tag}>`)
  count('applies')
}

/** @type {Job} */
async function external(tag) {
  const id = await start(tag, `return agent('${tag}')`, '--agent', 'outside')
  const finished = finish(id)
  /** @type {Set<string>} */
  const mayCount = new Set()
  let isDone = false
  finished.finally(() => (isDone = true)).catch(() => {})
  for (let round = 0; !isDone; round++, await sleep(1500)) {
    const { json } = await heeler('work', 'claim', '--agent', 'outside', '--lease', '5s')
    if (!json) continue
    const answers = ['a', 'b'].map((rival) => `${tag}/${round}${rival}`)
    const outcomes = await Promise.all(answers.map((answer) => heeler('work', 'answer', json.claim, answer)))
    const taken = answers.filter((_, n) => outcomes[n].code === 0)
    assert(taken.length <= 1, `a request of ${id} was answered twice`)
    if (taken.length) assert.equal((await finished).result, taken[0])
    answers.forEach((answer) => mayCount.add(answer))
    count('external claims')
  }
  assert(mayCount.has((await finished).result))
}

/** @type {Job} */
async function session(tag, luck) {
  const { id } = await must('start', `ANSWER ${tag}`, '--agent', 'resuming')
  count('sessions')
  const texts = [0, 1, 2].map((turn) => `DELAY 300 ;; ANSWER <${tag}/${turn}>`)
  for (const text of texts) {
    await sleep(luck.between(0, 1500))
    if ((await heeler('send', id, text)).code !== 0) continue
    await until(`session ${id} has its message`, () => timesAsked(text) > 0 || bereft.has(id))
    count('messages')
  }
  await must('stop', id)
  assert.notEqual((await must('show', id)).status, 'running')
  assert(bereft.has(id) || texts.every((text) => timesAsked(text) <= 1), `a message reached ${id} twice`)
}

/** @type {Job} */
async function cancelled(tag, luck) {
  const id = await start(tag, `await agent('DETACH ${scratch}/detached-${tag.slice(-1)} ;; HANG')`)
  await sleep(luck.between(0, 4000))
  assert.equal((await must('cancel', id)).state, 'cancelled')
  endings.set(id, 'cancelled')
  count('cancels')
}

/** @type {Job} */
async function rehearsal(tag) {
  const body = 'return (await parallel([...Array(60).keys()].map((n) => () => agent(`${n}`)))).length'
  const run = await finish(await start(tag, body, '--agent', 'rehearsal'))
  assert.deepEqual([run.result, run.counts.answered], [60, 60])
  assert.equal((await must('export', run.id)).run.requests.length, 60)
}

export const JOBS = [pipeline, pipeline, asking, isolated, external, session, cancelled, rehearsal]
