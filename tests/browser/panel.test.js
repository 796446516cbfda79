import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import axe from 'axe-core'
import { PushService, tapPush } from './push.js'
import { DESK, Home, PHONE, button, launch, live, shows, visit } from './rig.js'

const browser = await launch()
after(() => browser.close())

function check(name, body) {
  test(name, { timeout: 300_000 }, async (t) => {
    const home = new Home(browser)
    t.after(() => home.close())
    await body(home)
    assert.deepEqual(home.faults, [])
  })
}

const ASKING = `return await agent('ASK make deploy', { label: 'deploy' })`
const said = (page, text) => page.locator('.markdown').getByText(text, { exact: true }).waitFor()
const stateIs = (page, state) => page.locator(`#totals .state[data-state="${state}"]`).waitFor()

check('a paired phone gets the push for an ask, approves it, and sees the run finish', async (home) => {
  const service = await PushService.for(home)
  const phone = await home.open('/settings', { ...PHONE, scope: 'approve', permissions: ['notifications'] })
  await service.serve(phone)
  await button(phone, 'Turn on').tap()
  await button(phone, 'Turn off').waitFor()
  await home.run('ship', ASKING)

  const { text, address } = await tapPush(phone, await service.next())
  const [ask] = await home.heeler('asks')
  assert.match(text, /make deploy/)
  assert.equal(address, `/asks/${ask.id}`)
  await visit(phone, address)
  await shows(phone, ask.binding)
  await button(phone, 'Approve').tap()
  await shows(phone, 'no longer open')
  await phone.getByRole('link', { name: 'Needs you' }).tap()
  await Promise.all([shows(phone, 'Nothing needs you'), shows(phone, 'ship finished: 1 of 1 answered')])
  await phone.getByRole('link', { name: 'Workflows' }).tap()
  await phone.getByRole('link', { name: 'ship' }).tap()
  await stateIs(phone, 'Finished')
  await shows(phone.locator('#result'), 'allowed')
})

check('asks are denied, answered and allowed with their like', async (home) => {
  const run = await home.run('curious', `return [
    await agent('ASK make deploy'), await ask('Which?', { choices: ['red', 'green'] }), await ask('Its name?', { text: true }),
    await agent('ASK make test'), await agent('ASK make test')].join()`)
  const page = await home.open(`/runs/${run}`)
  await page.getByLabel('Reason to refuse').fill('not today')
  await page.keyboard.press('Enter')
  await button(page, 'green').click()
  await page.getByLabel('Your answer').fill('Rex')
  await button(page, 'Answer').click()
  await page.getByRole('button', { name: 'Allow the like' }).click()
  await shows(page.locator('#result'), 'denied,green,Rex,allowed,allowed')
})

check('an agent that loops is nudged out of its turn, or stopped', async (home) => {
  home.write('test.sh', "echo 'src/db.c:71:5: error: no member named id'; exit 1")
  const looping = `${'SHELL sh test.sh ;; '.repeat(3)}UNTIL never`
  const page = await home.open('/')
  const nudged = await home.heeler('start', looping)
  await shows(page, 'no member named id')
  await page.getByLabel('Message').fill('ANSWER `freed`')
  await Promise.all([page.waitForResponse('**/api/session.steer'), button(page, 'Nudge').click()])
  await visit(page, `/sessions/${nudged.id}`)
  await said(page, 'freed')
  await home.heeler('stop', nudged.id)

  await home.heeler('start', looping)
  await visit(page, '/')
  page.once('dialog', (question) => question.accept())
  await button(page, 'Stop').click()
  await shows(page, 'Nothing needs you')
})

check('after a restart, `heeler open` is enough to start a run and resume a session', async (home) => {
  await home.run('plain', `return agent('ANSWER done')`)
  const { id } = await home.heeler('start', 'ANSWER ready')
  await said(await home.open(`/sessions/${id}`), 'ready')
  await home.heeler('stop', id)
  await home.heeler('daemon', 'stop')
  const page = await home.open('/runs/new')
  await shows(page, 'no environment')

  await page.goto((await home.heeler('open', '--print')).url)
  await page.getByRole('link', { name: 'Workflows' }).click()
  await page.getByRole('link', { name: 'Start a run' }).click()
  await page.getByText('plain A test').click()
  await button(page, 'Start').click()
  await stateIs(page, 'Finished')
  await visit(page, `/sessions/${id}`)
  await page.getByLabel('Message').fill('ANSWER `again`')
  await button(page, 'Resume').click()
  await said(page, 'again')
})

check('a device that observes sees no action, cannot act, and is cut off when revoked', async (home) => {
  const run = await home.run('ship', ASKING)
  const page = await home.open('/', { ...DESK, scope: 'observe' })
  for (const address of ['/', `/runs/${run}`, `/sessions/${run}-1`]) {
    await visit(page, address)
    await shows(page, 'Run: make deploy')
    assert.equal(await page.locator('form[data-route]').count(), 0)
  }
  const [{ id }] = await home.heeler('asks')
  const post = ([route, body]) => fetch(route, { method: 'POST', body: JSON.stringify(body) }).then((it) => it.status)
  assert.equal(await page.evaluate(post, ['/api/ask.decide', { id, verdict: 'approve' }]), 403)
  assert.equal(await page.evaluate(post, ['/api/run.continue', { id: run }]), 403)
  assert.equal(await page.evaluate(post, ['/api/saved.start', { name: 'ship', directory: home.work }]), 403)
  for (const address of ['/', '/runs', `/runs/${run}`, `/requests/${run}-1`, '/panel.js']) {
    assert.equal((await fetch(new URL(address, page.url()))).status, 401)
  }
  await home.heeler('token', 'revoke', (await home.heeler('devices'))[0].id)
  await shows(page, 'turned this device away')
})

check("a request's change alters its row and the totals, and nothing else", async (home) => {
  const prompts = ['ANSWER first', 'UNTIL go', 'UNTIL never']
  const run = await home.run('trio', `phase('Build'); await parallel(${JSON.stringify(prompts)}.map((it) => () => agent(it)))`)
  const page = await home.open(`/runs/${run}`, { viewport: { width: 1200, height: 300 } })
  const row = (number) => page.locator(`#request-${run}-${number}`)
  await Promise.all([shows(row(1), 'Answered'), shows(row(2), 'Claimed'), shows(row(3), 'Claimed')])
  await row(1).locator('summary').press('Enter')
  await row(1).locator('.markdown').selectText()
  const held = () => [scrollY, String(getSelection()).trim(), document.activeElement.outerHTML]
  const before = await page.evaluate(held)
  await page.evaluate(() => {
    window.touched = new Set()
    const note = ({ target }) => target.matches?.('time') || touched.add((target.closest ? target : target.parentElement).closest('[id]').id)
    const everything = { subtree: true, childList: true, attributes: true, characterData: true }
    new MutationObserver((records) => records.forEach(note)).observe(document.body, everything)
  })
  home.write('go')
  await Promise.all([shows(row(2), 'Answered'), shows(page, '2 of 3 answered')])
  assert.deepEqual(await page.evaluate(() => [...touched].sort()), [`request-${run}-2`, 'totals'])
  assert.deepEqual(await page.evaluate(held), before)
  assert.ok(before[0] > 0 && before[1] === 'first')
})

check('markup stays text, and every page is accessible and fits a phone', async (home) => {
  const markup = '<img src=x onerror=alert(1)>'
  const answer = `${markup} ![cat](https://example.com/cat.png) [go](javascript:alert(1)) **bold**`
  const run = await home.run(markup, `const text = ${JSON.stringify(markup)}; phase(text); log(text)
    await agent(${JSON.stringify(`COST 0.1 ;; SHELL echo '${markup}' ;; ANSWER ${answer}`)}, { label: text })
    await agent('REFUSE ' + text)
    await agent('EDIT a.html ' + text)`, '--permissions', 'ask', '--max-cost', '5')
  for (const device of [{ ...DESK, colorScheme: 'light' }, { ...PHONE, colorScheme: 'dark' }]) {
    const page = await home.open('/', device)
    await shows(page, `+${markup}`)
    const quoting = ['/', '/runs', '/runs/new', `/runs/${run}`, '/sessions', `/sessions/${run}-1`]
    for (const address of [...quoting, '/machine', '/settings', '/runs/none']) {
      await visit(page, address)
      for (const summary of await page.locator('summary').all()) await summary.press('Enter')
      if (address.includes(run)) await page.locator('strong', { hasText: 'bold' }).waitFor()
      if (quoting.includes(address)) await shows(page, markup)
      assert.equal(await page.locator('main img, [href^=javascript]').count(), 0)
      assert.ok(await page.getByRole('link', { name: 'Workflows', exact: true }).isVisible())
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), device.viewport.width, address)
      await page.evaluate(axe.source)
      const { violations } = await page.evaluate(() => axe.run())
      const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))
      assert.deepEqual(serious.map(({ id, nodes }) => `${address}: ${id}: ${nodes[0].html}`), [])
    }
  }
})

check('a saved workflow is started, paused, resumed and cancelled by keyboard', async (home) => {
  await home.run('wait', `await agent(args?.prompt ?? 'ANSWER ok')`)
  const page = await home.open('/runs/new')
  await page.getByText('wait A test').press('Enter')
  await page.getByRole('textbox', { name: 'Arguments' }).fill('{"prompt": "UNTIL never"}')
  await page.keyboard.press('Enter')
  await shows(page, 'UNTIL never')
  for (const [action, state] of [['Pause', 'Paused'], ['Resume', 'Working']]) {
    await button(page, action).press('Enter')
    await stateIs(page, state)
  }
  page.once('dialog', (question) => question.accept())
  await button(page, 'Cancel').press('Enter')
  await stateIs(page, 'Cancelled')
})

check('a spent cap is raised in place', async (home) => {
  await home.run('dear', `await agent('COST 1'); await agent('COST 1')`, '--max-cost', '1')
  const page = await home.open('/')
  await page.getByLabel('Dollars').fill('10')
  await button(page, 'Raise the cap').click()
  await shows(page, 'dear finished: 2 of 2 answered')
})

check('runs and requests are paged, filtered and searched', async (home) => {
  const rehearsal = ['--agent', 'rehearsal']
  const run = await home.run('wide', `await parallel(Array.from({ length: 70 }, (_, n) => () => agent('item ' + n)))`, ...rehearsal)
  await home.run('broken', `throw new Error('no luck')`, ...rehearsal)
  for (let more = 0; more < 30; more++) await home.run('plain', 'return 1', ...rehearsal)
  const page = await home.open('/runs')
  const has = (selector, count) => page.waitForFunction(([it, n]) => document.querySelectorAll(it).length === n, [selector, count])
  await has('.run', 30)
  await button(page, 'Show earlier runs').click()
  await has('.run', 32)
  await page.getByLabel('Failed').check()
  await Promise.all([has('.run', 1), shows(page, 'no luck')])
  await page.getByLabel('All').check()
  await page.getByRole('searchbox').fill('WID')
  await Promise.all([has('.run', 1), shows(page, '70 of 70 answered')])

  await visit(page, `/runs/${run}`)
  await button(page, 'Later requests').click()
  await has('.request', 10)
  await page.getByRole('searchbox').fill('item 6')
  await has('.request', 11)
})

check('a session is steered, and a page comes back from a lost daemon with nothing missed', async (home) => {
  const { id } = await home.heeler('start', 'ANSWER ready')
  const page = await home.open(`/sessions/${id}`)
  await said(page, 'ready')
  await page.getByLabel('Message').fill('ANSWER `steered`')
  await page.keyboard.press('Enter')
  await said(page, 'steered')

  await home.heeler('daemon', 'stop')
  await shows(page, 'Not live')
  await home.heeler('rename', id, 'renamed meanwhile')
  await shows(page, 'renamed meanwhile')
  await live(page)
})

check("a run's diff is reviewed and applied", async (home) => {
  home.write('a.html', 'old\n')
  const git = (line) => home.program('git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...line.split(' '))
  for (const line of ['init', 'add .', 'commit -m start']) await git(line)
  const run = await home.run('edit', `await agent('EDIT a.html <img src=x>')`, '--isolate')
  const page = await home.open(`/runs/${run}`)
  await page.getByRole('link', { name: 'Review the changes' }).click()
  await shows(page.locator('#change'), '+<img src=x>')
  await shows(page, (await home.heeler('diff', run)).hash)
  await button(page, 'Apply').click()
  await page.getByText('Applied', { exact: true }).waitFor()
  assert.equal(await home.program('cat', 'a.html'), '<img src=x>')
})

check('a device chooses its notices, and is sent a test', async (home) => {
  const service = await PushService.for(home)
  const page = await home.open('/settings', { ...PHONE, permissions: ['notifications'] })
  await service.serve(page)
  await page.getByLabel('Work has finished').uncheck()
  await page.getByLabel('Quiet from').fill('22:00')
  await page.getByLabel('Quiet until').fill('07:00')
  await button(page, 'Turn on').tap()
  await Promise.all([service.next(), button(page, 'Send a test').tap()])
  await visit(page, '/settings')
  assert.equal(await page.getByLabel('Work has finished').isChecked(), false)
  assert.equal(await page.getByLabel('Quiet from').inputValue(), '22:00')
})
