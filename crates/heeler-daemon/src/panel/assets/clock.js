// What changes with time alone: lengths of time, and the scale of a run's timeline.

/** How far this device's clock is ahead of the daemon's. */
let skew = 0

/** Its two largest units. @param {number} ms */
function units(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000))
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit))
  const each = [`${days}d`, `${hours % 24}h`, `${minutes % 60}m`, `${seconds % 60}s`]
  return each.slice([days, hours, minutes, 1].findIndex(Boolean)).slice(0, 2)
}

/** @param {HTMLElement} element @param {string} name @param {string} value */
function setVariable(element, name, value) {
  if (element.style.getPropertyValue(`--${name}`) !== value) element.style.setProperty(`--${name}`, value)
}

function tick() {
  const now = Date.now() - skew
  for (const clock of all('time')) {
    const { since, ago } = clock.dataset
    const elapsed = now - Number(since ?? ago)
    const text = since ? units(elapsed).join('') : elapsed < 60_000 ? 'just now' : `${units(elapsed)[0]} ago`
    if (clock.textContent !== text) clock.textContent = text
  }
  const bars = all('.bar')
  for (const bar of bars) {
    for (const name of ['opened', 'claimed', 'ended']) setVariable(bar, name, bar.dataset[name] ?? '')
  }
  const start = Number(byId('totals')?.dataset.timeline ?? now)
  const span = Math.max(1, now - start, ...bars.map((bar) => Number(bar.dataset.ended ?? 0)))
  setVariable(document.documentElement, 'span', String(span))
}
