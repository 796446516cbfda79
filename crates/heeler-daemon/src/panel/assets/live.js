// Follows the page's own address as a stream of parts, and says when the page is not live.

/** The daemon speaks every four seconds. */
const SILENCE_MS = 10_000
const LAG_MS = 2000
const RETRY_MS = 1000

const LINKS = {
  live: '',
  connecting: 'Catching up…',
  lost: 'Not live: heeler cannot be reached. Trying again…',
  refused: 'Not live: heeler turned this device away. Run `heeler open` or `heeler pair`.',
}

const edition = byId('page').dataset.edition
/** @type {EventSource | undefined} */
let stream
let retry = 0

/** @param {keyof typeof LINKS} link */
function showLink(link) {
  if (document.body.dataset.link === link) return
  document.body.dataset.link = link
  byId('link').textContent = LINKS[link]
}

/** @param {number} ms */
function reconnectIn(ms) {
  clearTimeout(retry)
  retry = setTimeout(() => {
    if (document.body.dataset.link === 'live') showLink('lost')
    connect()
  }, ms)
}

/** A hidden page holds no connection: a browser has only six for each site. */
function connect() {
  stream?.close()
  clearTimeout(retry)
  if (document.hidden) return showLink('connecting')
  const source = (stream = new EventSource(location.pathname + location.search))
  let leastDelay = Infinity
  reconnectIn(SILENCE_MS)
  source.addEventListener('message', ({ data }) => {
    const { now, parts } = /** @type {{ now: number, parts: Parts }} */ (JSON.parse(data))
    const delay = Date.now() - now
    skew = leastDelay = Math.min(leastDelay, delay)
    show(parts)
    reconnectIn(SILENCE_MS)
    showLink(delay - leastDelay > LAG_MS ? 'connecting' : 'live')
    if (delay - leastDelay > LAG_MS) connect()
  })
  source.addEventListener('error', () => {
    const wasAnswered = source.readyState === EventSource.CLOSED
    source.close()
    showLink(wasAnswered ? 'refused' : 'lost')
    reconnectIn(wasAnswered ? SILENCE_MS : RETRY_MS)
  })
}

/** @param {Parts} parts */
function show(parts) {
  const page = document.documentElement
  const follows = all('[data-follow]').length > 0 && page.scrollHeight - page.scrollTop - page.clientHeight < 40
  const hadFocus = document.activeElement !== document.body
  patch(parts)
  if (byId('page').dataset.edition !== edition) location.reload()
  if (follows && getSelection()?.isCollapsed !== false) scrollTo(0, page.scrollHeight)
  if (hadFocus && document.activeElement === document.body) byId('page').focus({ preventScroll: true })
  const waiting = all('nav .waiting').map((count) => `(${count.textContent}) `)
  const title = `${waiting}${all('h1')[0]?.textContent} · heeler`
  if (document.title !== title) document.title = title
  loadOpened()
  tick()
}

/** @type {WeakMap<Element, string>} */
const loadedFrom = new WeakMap()

function loadOpened() {
  for (const place of all(':is(main, details[open]) > [data-source]')) {
    const source = String(place.dataset.source)
    if (loadedFrom.get(place) === source) continue
    loadedFrom.set(place, source)
    load(place, source)
  }
}

/** @param {Element} place @param {string} address */
async function load(place, address) {
  const source = loadedFrom.get(place)
  const html = await fetch(address)
    .then((reply) => (reply.ok ? reply.text() : undefined))
    .catch(() => undefined)
  if (html === undefined) loadedFrom.delete(place)
  else if (loadedFrom.get(place) === source) place.innerHTML = html
}

document.addEventListener('toggle', loadOpened, true)
document.addEventListener('visibilitychange', connect)
addEventListener('online', connect)
addEventListener('offline', () => showLink('lost'))
addEventListener('pageshow', ({ persisted }) => persisted && connect())
setInterval(() => document.body.dataset.link === 'live' && tick(), 1000)
navigator.serviceWorker?.register('/worker.js')

tick()
if (all('[data-follow]').length > 0) scrollTo(0, document.documentElement.scrollHeight)
connect()
