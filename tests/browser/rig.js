// A real daemon in a scratch home, and browsers that are let into it as a person's would be.

import { execFile, execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { promisify } from 'node:util'
import { chromium } from 'playwright-core'

const ROOT = path.resolve(import.meta.dirname, '../..')
const HEELER = process.env.HEELER ?? path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'debug/heeler')
const AGENT = path.join(ROOT, 'crates/heeler/tests/cli/harness/agent.mjs')
const PATIENCE_MS = 60_000

export const DESK = { viewport: { width: 1200, height: 800 } }
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true }

/** A browser that can reach nothing but this machine. */
export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim()
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']
  return chromium.launch({ executablePath, args })
}

export class Home {
  root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'heeler-panel-')))
  work = path.join(this.root, 'shop')
  /** What a page threw, and what its content security policy refused. */
  faults = []
  contexts = []

  constructor(browser) {
    this.browser = browser
    for (const folder of ['heeler', 'shop', 'agent']) fs.mkdirSync(path.join(this.root, folder))
    const command = JSON.stringify([process.execPath, AGENT, path.join(this.root, 'agent')])
    this.configure(`default_agent = "scripted"\n[agents.scripted]\nprotocol = "acp"\ncommand = ${command}`)
  }

  configure(toml) {
    fs.appendFileSync(path.join(this.root, 'heeler/config.toml'), `${toml}\n`)
  }

  write(name, text = '') {
    const file = path.join(this.work, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, text)
  }

  async program(program, ...args) {
    const env = { PATH: process.env.PATH, HOME: this.root, HEELER_HOME: path.join(this.root, 'heeler') }
    return (await promisify(execFile)(program, args, { cwd: this.work, env, maxBuffer: 1 << 26 })).stdout
  }

  async heeler(...args) {
    return JSON.parse((await this.program(HEELER, '--json', ...args)) || 'null')
  }

  /** Saves a workflow, starts it, and gives the run's id. */
  async run(name, body, ...flags) {
    const meta = JSON.stringify({ name, description: 'A test' })
    this.write(`.heeler/workflows/${Buffer.from(name).toString('hex')}.js`, `export const meta = ${meta}\n${body}`)
    return (await this.heeler('run', '--detach', name, ...flags)).id
  }

  /** A live page of a newly paired device. */
  async open(address, { scope = 'manage', ...device } = DESK) {
    const context = await this.browser.newContext(device)
    this.contexts.push(context)
    context.setDefaultTimeout(PATIENCE_MS)
    const page = await context.newPage()
    page.on('pageerror', (error) => this.faults.push(error.message))
    page.on('console', (line) => line.text().includes('Content Security Policy') && this.faults.push(line.text()))
    await page.goto((await this.heeler('pair', '--scope', scope)).url)
    await live(page)
    if (address !== '/') await visit(page, address)
    return page
  }

  async close() {
    await Promise.all(this.contexts.map((context) => context.close()))
    await this.heeler('daemon', 'stop')
    fs.rmSync(this.root, { recursive: true, maxRetries: 5 })
  }
}

export const live = (page) => page.locator('body[data-link=live]').waitFor()

export async function visit(page, address) {
  await page.goto(new URL(address, page.url()).href)
  await live(page)
}

export const button = (page, name) => page.getByRole('button', { name, exact: true })
export const shows = (place, text) => place.getByText(text).first().waitFor()
