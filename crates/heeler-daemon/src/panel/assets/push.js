// Pushes: subscribing this browser, and saying that a person is at the screen, so that they wait.

const PRESENCE_MS = 10_000
let presentAt = -Infinity

function reportPresence() {
  if (Date.now() - presentAt < PRESENCE_MS) return
  presentAt = Date.now()
  call('presence.report', {}).catch(() => {})
}

/** @param {FormData} form */
async function subscribe(form) {
  if (!('PushManager' in globalThis)) throw new Error('Pushes need HTTPS, and on an iPhone the panel on the home screen')
  if ((await Notification.requestPermission()) !== 'granted') throw new Error('The browser does not allow notifications')
  const { pushManager } = await navigator.serviceWorker.ready
  const [start, end, { timeZone }] = [form.get('start'), form.get('end'), Intl.DateTimeFormat().resolvedOptions()]
  await call('push.subscribe', {
    subscription: await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: await call('push.key', {}) }),
    events: form.getAll('events'),
    stuckMinutes: Number(form.get('stuck')) || null,
    quietHours: start || end ? { start, end, timeZone } : null,
  })
}

document.addEventListener('submit', ({ target }) => {
  const form = /** @type {HTMLFormElement} */ (target)
  if (form.id === 'notices') attempt(form, () => subscribe(new FormData(form)))
})
document.addEventListener('pointerdown', reportPresence)
document.addEventListener('keydown', reportPresence)
