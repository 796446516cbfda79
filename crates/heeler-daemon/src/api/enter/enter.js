// Trades a one-time link's secret for this browser's cookie.

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'))
const outcome = /** @type {HTMLElement} */ (document.querySelector('[role=alert]'))
const isLink = location.pathname === '/enter'

/**
 * @param {string} link
 * @returns {Promise<void>}
 */
async function enter(link) {
  const body = JSON.stringify({ secret: new URL(link).hash.slice(1) })
  try {
    const reply = await fetch('/api/link.use', { method: 'POST', body })
    if (reply.ok) return location.replace(isLink ? '/' : location.pathname)
    outcome.textContent = `${(await reply.json()).message}.`
  } catch {
    outcome.textContent = 'The daemon does not answer.'
  }
  form.hidden = false
}

form.addEventListener('submit', event => {
  event.preventDefault()
  void enter(String(new FormData(form).get('link')))
})
addEventListener('hashchange', () => void enter(location.href))

if (isLink && location.hash) void enter(location.href)
else form.hidden = false
