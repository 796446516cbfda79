// What goes wrong. Every process that can be seen here is the soak's own.

import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

import { clock, count, disk, isDaemon, processes, watchers } from './rig.mjs'

/** @typedef {import('./rig.mjs').Luck} Luck */

/** The runs and sessions that have lost an agent. Only they may ask for anything again. @type {Set<string>} */
export const bereft = new Set()
let offsetSeconds = 0

/** @param {number | undefined} pid @param {string} what */
function kill(pid, what) {
  if (pid === undefined) return
  try {
    process.kill(pid, 'SIGKILL')
    count(`killed: ${what}`)
  } catch {
    // It has ended by itself.
  }
}

/** @param {Luck} luck */
function chooseKeeper(luck) {
  const keeper = luck.pick(processes().filter((it) => it.words[1] === 'keeper'))
  if (keeper) bereft.add(path.basename(keeper.words[2]).split('-')[0])
  return keeper?.pid
}

/** @type {((luck: Luck) => unknown)[]} */
export const SPARING_THE_DAEMON = [
  (luck) => kill(chooseKeeper(luck), 'keepers'),
  (luck) => {
    const keeper = chooseKeeper(luck)
    kill(processes().find((it) => it.parent === keeper && !isDaemon(it))?.pid, 'agents')
  },
  (luck) => kill(luck.pick([...watchers]), 'clients'),
  async (luck) => {
    const [filler, block] = [path.join(disk, 'filler'), Buffer.alloc(1 << 20)]
    try {
      for (;;) fs.appendFileSync(filler, block)
    } catch {
      count('full disks')
    }
    await sleep(luck.between(500, 4000))
    fs.rmSync(filler)
  },
  (luck) => {
    offsetSeconds += luck.pick([-3600, -20, 5, 90, 7200, 2 * 86_400])
    fs.writeFileSync(`${clock}.new`, offsetSeconds < 0 ? `${offsetSeconds}` : `+${offsetSeconds}`)
    fs.renameSync(`${clock}.new`, clock)
    count('clock jumps')
  },
]

const killDaemon = () => kill(processes().find(isDaemon)?.pid, 'daemons')

export const ALL = [...SPARING_THE_DAEMON, killDaemon, killDaemon, killDaemon]
