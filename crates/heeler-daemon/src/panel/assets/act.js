// What a person does: calls of the API, choices of what to see, and keys.

/** @param {string} route @param {unknown} body @returns {Promise<any>} */
async function call(route, body) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
  const reply = await fetch(`/api/${route}`, request).catch(() => {
    throw new Error('heeler did not answer, so this may not have been done')
  })
  const answer = await reply.json()
  if (!reply.ok) throw new Error([answer.message, answer.hint].filter(Boolean).join(': '))
  return answer
}

/** @param {HTMLFormElement} form */
function bodyOf(form) {
  const body = JSON.parse(String(form.dataset.body))
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll('[name]'))
  for (const { name, value, type, dataset } of fields) {
    if (value === '') continue
    const path = name.split('.')
    const holder = path.slice(0, -1).reduce((outer, key) => outer[key], body)
    holder[path[path.length - 1]] = 'json' in dataset ? JSON.parse(value) : type === 'number' ? Number(value) : value
  }
  return body
}

/** Does it once at a time, and says why if it fails. @param {Element} control @param {() => Promise<unknown>} deed */
async function attempt(control, deed) {
  if (control.ariaBusy) return
  control.ariaBusy = 'true'
  byId('refused').textContent = ''
  await deed().catch((/** @type {Error} */ error) => (byId('refused').textContent = error.message))
  control.ariaBusy = null
}

/** @param {HTMLFormElement} form */
async function act(form) {
  const { route, question, opens } = form.dataset
  if (question && !confirm(question)) return
  const reply = await call(String(route), bodyOf(form))
  form.reset()
  if (opens) location.assign(opens + reply.id)
}

/** Changes the address's query, and follows that. @param {Iterable<[string, unknown]>} choices */
function choose(choices) {
  const address = new URL(location.href)
  for (const [name, value] of choices) {
    if (value) address.searchParams.set(name, String(value))
    else address.searchParams.delete(name)
  }
  history.replaceState(null, '', address)
  connect()
}

document.addEventListener('submit', (event) => {
  event.preventDefault()
  const form = /** @type {HTMLFormElement} */ (event.target)
  if (form.dataset.route) attempt(form, () => act(form))
})

document.addEventListener('input', ({ target }) => {
  const { form } = /** @type {HTMLInputElement} */ (target)
  if (form?.id === 'filter') choose([...new FormData(form), ['skip', ''], ['shown', '']])
})

document.addEventListener('click', (event) => {
  const { target } = event
  if (!(target instanceof HTMLElement)) return
  // The second click of two may land on the ask that took the place of the first.
  if (event.detail > 1 && target.matches('.action button')) event.preventDefault()
  const place = target.closest('[data-source]')
  if (target.dataset.choose) choose(new URLSearchParams(target.dataset.choose))
  if (target.dataset.load && place) load(place, target.dataset.load)
  if (target.id === 'refused') target.textContent = ''
})

document.addEventListener('keydown', (event) => {
  const { key, target } = event
  if (key === 'Escape') byId('refused').textContent = ''
  if (target instanceof HTMLTextAreaElement) {
    if (key !== 'Enter' || event.shiftKey || event.isComposing) return
    event.preventDefault()
    target.form?.requestSubmit()
  } else if (key === '/' && !(target instanceof HTMLInputElement)) {
    event.preventDefault()
    all('[type=search], textarea')[0]?.focus()
  }
})
