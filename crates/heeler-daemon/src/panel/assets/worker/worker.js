// The service worker: shows every push, and opens its link. It keeps no page, so none is ever stale.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self))

worker.addEventListener('install', () => worker.skipWaiting())

worker.addEventListener('push', (event) => {
  const { title, body, tag, url, silent } = event.data?.json() ?? {}
  const options = { body, tag, silent, renotify: Boolean(tag) && !silent, icon: '/icon.png', data: url }
  event.waitUntil(worker.registration.showNotification(title ?? 'heeler', options))
})

worker.addEventListener('notificationclick', (event) => {
  event.notification.close()
  event.waitUntil(worker.clients.openWindow(event.notification.data ?? '/'))
})
