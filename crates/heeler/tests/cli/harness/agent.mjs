// A fake ACP agent that does what its prompt says. Steps stand one to a line, or between " ;; ".
// Any other line is ignored. A prompt without steps, such as a correction or a prompt to go on
// after a resume, takes up the steps that its conversation has left.
//
//   ANSWER text        say this; without any, the turn ends by saying "ok"
//   END                end the turn, and leave the other steps for the next prompt
//   DELAY ms           wait, unless interrupted
//   UNTIL file         wait until the file exists, unless interrupted
//   HANG               never go on, and ignore interrupts
//   COST dollars       report that much more cost at once
//   TOKENS n           report that many tokens at the turn's end
//   ASK command        ask for permission, and say "allowed" or "denied"
//   RUN command        ask, and if allowed run it in a shell and say what it printed
//   SHELL command      run it without asking, and say what it printed
//   EDIT file text     ask, and if allowed write the file
//   DETACH file        leave a detached grandchild without an environment; write its pid there
//   DIE text           print this on standard error, and exit with 7
//   QUIT               exit with 0 once the turn has ended
//   SPLIT text         say this one UTF-16 unit at a time
//   JUNK               print lines that are not messages
//   HUGE megabytes     say that much in one line
//   FAIL text          fail in a way that is worth another attempt
//   REFUSE text        fail for good
//   RATE-LIMIT seconds, QUOTA seconds, LOGIN
//   ONCE name step     take this step only the first time that any agent of the home meets the name
//
// Arguments: a directory for its records, then any of --modes, --no-load,
// --hang-at-start, --logged-out.

import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import readline from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

/**
 * @typedef {{ id: string, cwd: string, cost: number, left: string[] }} Conversation
 * @typedef {{ conversation: Conversation, tokens: number, said: boolean, interrupted: boolean }} Turn
 */

const [records, ...flags] = process.argv.slice(2)
const modes = flags.includes('--modes') ? { currentModeId: 'default', availableModes: [{ id: 'default' }] } : undefined
/** @type {Map<string, Turn>} */
const turns = new Map()
/** @type {Map<string, (result: any) => void>} */
const replies = new Map()

/** @param {object} message */
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
/** @param {string} id @returns {Conversation} */
const load = (id) => JSON.parse(fs.readFileSync(path.join(records, `${id}.json`), 'utf8'))
/** @param {Conversation} it */
const save = (it) => fs.writeFileSync(path.join(records, `${it.id}.json`), JSON.stringify(it))
/** @param {Turn} turn @param {object} update */
const tell = (turn, update) => send({ method: 'session/update', params: { sessionId: turn.conversation.id, update } })
/** @param {string} text @returns {[string, string]} */
const firstWord = (text) => [text.split(' ', 1)[0], text.replace(/^\S* ?/, '')]

/** @param {number} code @param {string} message @param {object} [data] @returns {never} */
function fail(code, message, data) {
  throw { code, message, data }
}

/** @param {Turn} turn @param {string} text */
function say(turn, text) {
  turn.said = true
  tell(turn, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
}

/** @param {Turn} turn @param {() => boolean} done */
async function waitFor(turn, done) {
  while (!turn.interrupted && !done()) await sleep(10)
}

/** @param {Turn} turn @param {object} call @param {boolean} asks @param {() => string} act */
async function useTool(turn, call, asks, act) {
  const toolCall = { toolCallId: randomUUID(), ...call }
  tell(turn, { sessionUpdate: 'tool_call', status: 'pending', ...toolCall })
  const allowed = !asks || (await mayUse(turn, toolCall))
  const text = allowed ? act() : 'denied'
  const content = [{ type: 'content', content: { type: 'text', text } }]
  const status = allowed ? 'completed' : 'failed'
  tell(turn, { sessionUpdate: 'tool_call_update', toolCallId: toolCall.toolCallId, status, content })
  say(turn, text)
}

/** @param {Turn} turn @param {{ toolCallId: string }} toolCall @returns {Promise<boolean>} */
async function mayUse(turn, toolCall) {
  const options = ['allow_once', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }))
  const params = { sessionId: turn.conversation.id, toolCall, options }
  send({ id: toolCall.toolCallId, method: 'session/request_permission', params })
  const reply = await new Promise((resolve) => replies.set(toolCall.toolCallId, resolve))
  return reply?.outcome?.optionId === 'allow_once'
}

/** @param {string} command */
const commandCall = (command) => ({ kind: 'execute', title: command, rawInput: { command } })

/** @param {Turn} turn @param {string} command */
function shell(turn, command) {
  const { stdout, stderr } = spawnSync('sh', ['-c', command], { cwd: turn.conversation.cwd, encoding: 'utf8' })
  return (stdout + stderr).trimEnd()
}

/** @type {Record<string, (turn: Turn, rest: string) => unknown>} */
const STEPS = {
  ANSWER: say,
  END: () => {},
  DELAY(turn, ms) {
    const end = Date.now() + Number(ms)
    return waitFor(turn, () => Date.now() >= end)
  },
  UNTIL: (turn, file) => waitFor(turn, () => fs.existsSync(path.resolve(turn.conversation.cwd, file))),
  HANG: () => new Promise(() => setInterval(() => {}, 60_000)),
  COST(turn, dollars) {
    const cost = { amount: (turn.conversation.cost += Number(dollars)), currency: 'USD' }
    tell(turn, { sessionUpdate: 'usage_update', used: turn.tokens, size: 200_000, cost })
  },
  TOKENS: (turn, count) => (turn.tokens += Number(count)),
  ASK: (turn, command) => useTool(turn, commandCall(command), true, () => 'allowed'),
  RUN: (turn, command) => useTool(turn, commandCall(command), true, () => shell(turn, command)),
  SHELL: (turn, command) => useTool(turn, commandCall(command), false, () => shell(turn, command)),
  EDIT(turn, rest) {
    const [name, newText] = firstWord(rest)
    const file = path.resolve(turn.conversation.cwd, name)
    const content = [{ type: 'diff', path: file, oldText: null, newText }]
    const call = { kind: 'edit', title: `Write ${name}`, locations: [{ path: file }], content }
    return useTool(turn, { ...call, rawInput: { path: file, content: newText } }, true, () => {
      fs.writeFileSync(file, newText)
      return 'edited'
    })
  },
  DETACH(turn, file) {
    const grandchild = `env -i sleep 600 </dev/null >/dev/null 2>&1 & echo $! >"$0.new"; mv "$0.new" "$0"`
    spawnSync('sh', ['-c', grandchild, file], { cwd: turn.conversation.cwd, detached: true })
  },
  DIE(_, text) {
    fs.writeSync(2, `${text}\n`)
    process.exit(7)
  },
  QUIT: () => void setTimeout(() => process.stdout.write('', () => process.exit(0))),
  SPLIT: (turn, text) => text.split('').forEach((unit) => say(turn, unit)),
  JUNK: () => process.stdout.write(Buffer.from('not JSON\n{"half":\n\xff\xfe\n[]\n', 'latin1')),
  HUGE: (turn, megabytes) => say(turn, 'x'.repeat(Number(megabytes) * 2 ** 20)),
  FAIL: (_, text) => fail(-32603, text),
  REFUSE: (_, text) => fail(-32602, text),
  'RATE-LIMIT': (_, seconds) => fail(429, 'Rate limit exceeded', { retryAfter: Number(seconds) }),
  QUOTA: (_, seconds) => fail(-32603, 'Quota exceeded', { retryAfter: Number(seconds) }),
  LOGIN: () => fail(-32000, 'Authentication required'),
  ONCE(turn, rest) {
    const [name, step] = firstWord(rest)
    const mark = path.join(records, `once-${name}`)
    if (fs.existsSync(mark)) return
    fs.writeFileSync(mark, '')
    return take(turn, step)
  },
}

/** @param {Turn} turn @param {string} step */
function take(turn, step) {
  const [word, rest] = firstWord(step)
  return STEPS[word](turn, rest)
}

/** @param {{ sessionId: string, prompt: { text?: string }[] }} params */
async function prompt({ sessionId, prompt }) {
  const text = prompt.map((block) => block.text ?? '').join('\n')
  const record = JSON.stringify({ text, session: sessionId, pid: process.pid })
  fs.appendFileSync(path.join(records, 'prompts.jsonl'), `${record}\n`)

  const conversation = load(sessionId)
  const steps = text.split(/\n| ;; /).filter((line) => Object.hasOwn(STEPS, firstWord(line)[0]))
  if (steps.length > 0) conversation.left = steps
  const turn = { conversation, tokens: 0, said: false, interrupted: false }
  turns.set(sessionId, turn)
  for (let ended = false; !ended && !turn.interrupted && conversation.left.length > 0; ) {
    save(conversation)
    await take(turn, conversation.left[0])
    if (!turn.interrupted) ended = conversation.left.shift() === 'END'
  }
  save(conversation)
  if (!turn.said && !turn.interrupted) say(turn, 'ok')
  const usage = turn.tokens ? { inputTokens: 0, outputTokens: turn.tokens, totalTokens: turn.tokens } : undefined
  return { stopReason: turn.interrupted ? 'cancelled' : 'end_turn', usage }
}

/** @type {Record<string, (params: any) => unknown>} */
const METHODS = {
  async initialize() {
    if (flags.includes('--hang-at-start')) await new Promise(() => {})
    return { protocolVersion: 1, agentCapabilities: { loadSession: !flags.includes('--no-load') } }
  },
  'session/new'({ cwd }) {
    if (flags.includes('--logged-out')) fail(-32000, 'Authentication required')
    const id = randomUUID()
    save({ id, cwd, cost: 0, left: [] })
    return { sessionId: id, modes }
  },
  'session/load'({ sessionId, cwd }) {
    const conversation = load(sessionId)
    const cost = { amount: conversation.cost, currency: 'USD' }
    const update = { sessionUpdate: 'usage_update', used: 0, size: 200_000, cost }
    if (conversation.cost > 0) send({ method: 'session/update', params: { sessionId, update } })
    save({ ...conversation, cwd })
    return { modes }
  },
  'session/prompt': prompt,
  'session/cancel': ({ sessionId }) => Object.assign(turns.get(sessionId) ?? {}, { interrupted: true }),
}

readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line)
  if (!method) return replies.get(id)?.(result)
  try {
    const result = await (METHODS[method] ?? (() => fail(-32601, 'Method not found')))(params)
    if (id !== undefined) send({ id, result })
  } catch (/** @type {any} */ { code, message, data }) {
    if (id !== undefined) send({ id, error: { code: Number(code) || -32603, message, data } })
  }
})
