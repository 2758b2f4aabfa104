// The web console in Chromium.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { createLogin } from './accounts.mjs';
import { openPage } from './browser.mjs';
import { eventually } from './eventually.mjs';

export const CONSOLE = 'http://console.localhost';
export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844 };

const require = createRequire(import.meta.url);

/**
 * Opens the console at `path` with a login from createLogin: by default a new operator's, and with null none.
 * The test `t` fails if the page throws or breaks its content security policy.
 */
export async function openConsole(t, { path = '/', login, viewport = DESKTOP, ...options } = {}) {
  if (login === undefined) login = await createLogin('default', 'operator');
  const [name, value] = login?.cookie.split('=') ?? [];
  const storageState = login && {
    cookies: [{ name, value, domain: 'console.localhost', path: '/', httpOnly: true, sameSite: 'Lax' }],
    origins: [{ origin: CONSOLE, localStorage: [{ name: 'sandboxd.login', value: login.id }] }],
  };
  const page = await openPage(t, { baseURL: CONSOLE, viewport, reducedMotion: 'reduce', storageState: storageState ?? undefined, ...options });
  const faults = [];
  // Errors of a preview's frame are told here too, and are the app's own.
  page.on('pageerror', (error) => error.stack?.includes(options.baseURL ?? CONSOLE) && faults.push(error.stack));
  page.on('console', (message) => {
    const own = !message.location().url.includes('.preview.');
    if (own && /Content.Security.Policy/i.test(message.text())) faults.push(message.text());
  });
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(path);
  return page;
}

export const openPane = (page, name) => page.getByRole('navigation', { name: 'Workspace' }).getByRole('link', { name, exact: true }).click();

/** Fails on what axe finds serious or critical, outside the frames of previews. */
export async function assertAccessible(page, name = page.url()) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(require('axe-core').source);
  const { violations } = await page.evaluate(() => window.axe.run({ iframes: false, resultTypes: ['violations'] }));
  const found = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${name}: ${id}: ${html.slice(0, 200)} ${failureSummary}`));
  assert.deepEqual(found, []);
}

/** A menu or dialog that has closed gives the focus back from a timer, which would take it from what is typed next. */
export const focusReturned = (page) => page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));

const painted = (page) => page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));

async function photograph(page, name) {
  const before = page.viewportSize();
  const wasDark = await page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches);
  for (const [width, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await painted(page);
      await page.screenshot({ path: `${process.env.CONSOLE_SHOTS}/${name}-${width}-${colorScheme}.png` });
    }
  }
  await page.setViewportSize(before);
  await page.emulateMedia({ colorScheme: wasDark ? 'dark' : 'light' });
  await painted(page);
}

/** Checks the screen as it is. With CONSOLE_SHOTS, it also saves pictures in that folder: both widths, both themes. */
export async function look(page, name) {
  if (process.env.CONSOLE_SHOTS) await photograph(page, name);
  // A live screen can change in the middle of a check.
  await eventually(async () => {
    await assertAccessible(page, name);
    const excess = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    assert.ok(excess <= 0, `${name} is ${excess}px wider than the window`);
  }, { timeout: 10_000 });
}

/** Hands the console's service worker a push message, and resolves with the notification's title, body and data. */
export async function pushTo(page, message) {
  const devtools = await page.context().newCDPSession(page);
  const registered = new Promise((resolve) => devtools.on('ServiceWorker.workerRegistrationUpdated', resolve));
  await devtools.send('ServiceWorker.enable');
  const [{ registrationId }] = (await registered).registrations;
  return eventually(async () => {
    await devtools.send('ServiceWorker.deliverPushMessage', { origin: CONSOLE, registrationId, data: JSON.stringify(message) });
    const all = await page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, body, data }) => [title, body, data]));
    return all[0] ?? false;
  });
}

/** A headless browser has no notification to point at, so the worker is sent the event. */
export async function clickNotification(page) {
  await page.context().serviceWorkers()[0].evaluate(async () => {
    const [notification] = await self.registration.getNotifications();
    // Only the browser's own events may be extended, or lead to a change of focus.
    const waitUntil = (work) => work.catch(() => undefined);
    self.dispatchEvent(Object.assign(new self.NotificationEvent('notificationclick', { notification }), { waitUntil }));
  });
}
