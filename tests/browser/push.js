// Headless Chromium has no push service, so this stands in for one, from the daemon to the service worker.

import { createDecipheriv, createECDH, hkdfSync, randomBytes } from 'node:crypto'
import { on, once } from 'node:events'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'

export class PushService {
  key = createECDH('prime256v1')
  auth = randomBytes(16)
  server = http.createServer().unref()
  calls = on(this.server, 'request')

  /** One that the home's daemon may call. */
  static async for(home) {
    const service = new PushService()
    await once(service.server.listen(0, '127.0.0.1'), 'listening')
    service.endpoint = `http://127.0.0.1:${service.server.address().port}`
    home.configure(`[push]\nallow = ["${service.endpoint}"]\nwait = "1s"`)
    return service
  }

  /** Has the page subscribe here, when it does. */
  async serve(page) {
    const keys = { p256dh: this.key.generateKeys('base64url'), auth: this.auth.toString('base64url') }
    await page.evaluate((it) => void (PushManager.prototype.subscribe = async () => it), { endpoint: this.endpoint, keys })
  }

  /** The text of the next push. */
  async next() {
    const [request, reply] = (await this.calls.next()).value
    const sealed = await buffer(request)
    reply.writeHead(201).end()
    return this.decrypt(sealed)
  }

  /** As RFC 8291 has it, for a message of one record. */
  decrypt(sealed) {
    const [salt, sender, record] = [sealed.subarray(0, 16), sealed.subarray(21, 86), sealed.subarray(86)]
    const parties = Buffer.concat([Buffer.from('WebPush: info\0'), this.key.getPublicKey(), sender])
    const secret = Buffer.from(hkdfSync('sha256', this.key.computeSecret(sender), this.auth, parties, 32))
    const derive = (name, length) => Buffer.from(hkdfSync('sha256', secret, salt, `Content-Encoding: ${name}\0`, length))
    const cipher = createDecipheriv('aes-128-gcm', derive('aes128gcm', 16), derive('nonce', 12)).setAuthTag(record.subarray(-16))
    const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()])
    return padded.subarray(0, padded.lastIndexOf(2)).toString()
  }
}

/** Gives a push to the page's service worker, and taps the notification. Tells what it said and where it led. */
export async function tapPush(page, data) {
  await page.evaluate(() => navigator.serviceWorker.ready)
  const tools = await page.context().newCDPSession(page)
  const registered = once(tools, 'ServiceWorker.workerRegistrationUpdated')
  await tools.send('ServiceWorker.enable')
  const [{ registrations: [{ registrationId, scopeURL }] }] = await registered
  const [worker] = page.context().serviceWorkers()
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration)
    self.shown = new Promise((resolve) => (registration.showNotification = (...it) => show(...it).then(resolve)))
  })
  await tools.send('ServiceWorker.deliverPushMessage', { origin: scopeURL, registrationId, data })
  return worker.evaluate(async () => {
    await self.shown
    let notification
    while (!notification) [notification] = await registration.getNotifications()
    // Only a real finger may open a window.
    let address
    clients.openWindow = async (it) => void (address = it)
    dispatchEvent(Object.assign(new NotificationEvent('notificationclick', { notification }), { waitUntil() {} }))
    return { text: `${notification.title}\n${notification.body}`, address }
  })
}
