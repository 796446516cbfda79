// One home, the commands that reach it, and the tally of what happened there.

import { execFile, execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

/**
 * @typedef {{ code: number | null, json: any, stderr: string }} Outcome
 * @typedef {{ pid: number, parent: number, words: string[] }} Process
 */

export const [binary, scratch, minutes, seed] = process.argv.slice(2)
export const [disk, work, records, clock] = ['disk', 'work', 'agent', 'clock'].map((it) => path.join(scratch, it))
export const home = path.join(disk, 'heeler')

const AGENT = fileURLToPath(new URL('../../crates/heeler/tests/cli/harness/agent.mjs', import.meta.url))
const PATIENCE_MS = 180_000

const environment = {
  PATH: process.env.PATH,
  HOME: scratch,
  TMPDIR: scratch,
  HEELER_HOME: home,
  LD_PRELOAD: execFileSync('faketime', ['-m', '-f', '+0', 'printenv', 'LD_PRELOAD'], { encoding: 'utf8' }).trim(),
  FAKETIME_TIMESTAMP_FILE: clock,
  FAKETIME_NO_CACHE: '1',
  FAKETIME_DONT_FAKE_MONOTONIC: '1',
  NO_FAKE_STAT: '1',
}

/** @type {Map<string, number>} */
export const tally = new Map()
/** @type {string[]} */
export const problems = []
/** Commands that only watch, so that killing one must change nothing. @type {Set<number>} */
export const watchers = new Set()

export function setUp() {
  for (const folder of [home, work, records]) fs.mkdirSync(folder)
  const command = ['env', '-u', 'LD_PRELOAD', process.execPath, AGENT, records]
  const config = `default_agent = "restarting"
    desktop = false
    retry = { attempts = 8, backoff = "200ms" }
    [agents]
    resuming = { protocol = "acp", command = ${JSON.stringify(command)} }
    restarting = { protocol = "acp", command = ${JSON.stringify([...command, '--no-load'])} }
    outside = { protocol = "external" }`
  fs.writeFileSync(path.join(home, 'config.toml'), config)
  fs.writeFileSync(path.join(records, 'prompts.jsonl'), '')
  fs.writeFileSync(clock, '+0')
  execFileSync('git', ['init', '-q', work])
  execFileSync('git', ['-C', work, '-c', 'user.name=soak', '-c', 'user.email=soak@localhost', 'commit', '-qm', 'first', '--allow-empty'])
}

/** Seeded choices. Each name has its own, so that timing cannot change another's. */
export class Luck {
  #drawn = 0
  #name

  /** @param {string} name */
  constructor(name) {
    this.#name = name
  }

  /** @param {number} low @param {number} high is left out */
  between(low, high) {
    const bits = createHash('sha256').update(`${seed} ${this.#name} ${this.#drawn++}`).digest().readUInt32BE()
    return low + (bits % Math.max(high - low, 1))
  }

  /** @template T @param {T[]} items @returns {T} */
  pick(items) {
    return items[this.between(0, items.length)]
  }
}

/** @param {string} what @param {number} [times] */
export function count(what, times = 1) {
  tally.set(what, (tally.get(what) ?? 0) + times)
}

/** @param {string} text */
export function report(text) {
  console.log(`${new Date().toISOString().slice(11, 19)} ${text}`)
}

/** @param {string} text */
export function problem(text) {
  problems.push(text)
  report(`PROBLEM ${text}`)
}

/** @param {...string} words @returns {Promise<Outcome>} */
export function heeler(...words) {
  count('commands')
  return new Promise((resolve) => {
    const options = { cwd: work, env: environment, maxBuffer: 64 << 20, timeout: PATIENCE_MS }
    const child = execFile(binary, ['--json', ...words], options, (error, stdout, stderr) => {
      watchers.delete(child.pid)
      if (error?.killed) problem(`\`${words.join(' ')}\` does not end: ${stderr}`)
      if (stderr.includes('panicked')) problem(`\`${words.join(' ')}\` panicked: ${stderr}`)
      resolve({ code: child.exitCode, json: stdout.endsWith('\n') ? JSON.parse(stdout) : undefined, stderr })
    })
    if (words[0] === 'wait') watchers.add(child.pid)
  })
}

/** Waits out a full disk or a daemon that is away. @param {...string} words @returns {Promise<Outcome>} */
export function insist(...words) {
  return until(`\`${words.join(' ')}\` is answered`, async () => {
    const outcome = await heeler(...words)
    const isPassing = outcome.code === null || /"code":"(store|unavailable)"/.test(outcome.stderr)
    return (!isPassing || outcome.json !== undefined) && outcome
  })
}

/** What a command that must succeed prints. @param {...string} words @returns {Promise<any>} */
export async function must(...words) {
  const { json, stderr } = await insist(...words)
  if (json === undefined) throw new Error(`\`${words.join(' ')}\` failed: ${stderr}`)
  return json
}

/** @template T @param {string} what @param {() => Promise<T | false | undefined> | T | false} look @returns {Promise<T>} */
export async function until(what, look) {
  for (const end = performance.now() + PATIENCE_MS; performance.now() < end; await sleep(700)) {
    const found = await look()
    if (found) return found
  }
  throw new Error(`it never came about that ${what}`)
}

/** How many prompts that agents were sent hold this text. @param {string} text */
export function timesAsked(text) {
  const prompts = fs.readFileSync(path.join(records, 'prompts.jsonl'), 'utf8').split('\n')
  return prompts.filter((line) => line.includes(text)).length
}

/** All that live, but for the soak and the namespace's first. @returns {Process[]} */
export function processes() {
  const pids = fs.readdirSync('/proc').map(Number).filter((pid) => pid > 1 && pid !== process.pid)
  return pids.flatMap((pid) => {
    try {
      const words = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')
      return [{ pid, parent: status(pid, 'PPid'), words }]
    } catch {
      return []
    }
  })
}

/** @param {number} pid @param {string} field */
export function status(pid, field) {
  return parseInt(fs.readFileSync(`/proc/${pid}/status`, 'utf8').split(`\n${field}:`)[1])
}

/** @param {Process} it */
export const isDaemon = (it) => it.words[1] === 'daemon' && it.words[2] === 'serve'
