// Loads the URL in argv in headless Chromium, over the DevTools protocol on a pipe, and prints one line of
// JSON: {status, message?, screenshot?}. It is "failed" only for a fault of the app.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const LOAD_MS = 30_000;
const QUIET_MS = 500;
const SETTLE_MS = 5000;
const ANSWER_MS = 20_000;
const MAX_LINES = 10;
const MAX_LINE_LENGTH = 700;
const MAX_SCREENSHOT_LENGTH = 700_000;
const FLAGS = [
  '--remote-debugging-pipe', '--no-sandbox', '--no-zygote', '--disable-gpu', '--disable-dev-shm-usage',
  '--disable-background-networking', '--hide-scrollbars', '--mute-audio', '--window-size=1280,800',
];

const SHOWS_SOMETHING = `(function shows(root) {
  return [...root.querySelectorAll('*')].some((element) => {
    if (element.shadowRoot && shows(element.shadowRoot)) return true;
    const { width, height } = element.getBoundingClientRect();
    const style = getComputedStyle(element);
    if (width * height === 0 || style.visibility === 'hidden') return false;
    return element.matches('img, svg, canvas, video, audio, iframe, embed, object, input, button, select, textarea') ||
      [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()) ||
      style.backgroundImage !== 'none' || (style.backgroundColor !== 'rgba(0, 0, 0, 0)' && width < innerWidth / 2);
  });
})(document)`;

const url = process.argv.at(-1);
const profile = mkdtempSync('/tmp/browser-check-');
const browser = spawn('chromium-headless-shell', [...FLAGS, `--user-data-dir=${profile}`], {
  stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  env: { ...process.env, HOME: profile, TMPDIR: profile },
  detached: true,
});
const { promise: lost, reject: lose } = Promise.withResolvers();
browser.on('error', () => lose(new Error('the image has no chromium-headless-shell')));
browser.on('exit', () => lose(new Error('the browser ended early; the sandbox may be short of memory')));

const calls = new Map();
const requests = new Map();
let sessionId, page;
let lastId = 0;
let lastActivity = Date.now();

/** Resolves with undefined if the call fails or gets no answer in time. */
function send(method, params = {}, timeout = ANSWER_MS) {
  browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
  return Promise.race([new Promise((resolve) => calls.set(lastId, resolve)), sleep(timeout)]);
}

function note(lines, line) {
  if (lines.size < MAX_LINES) lines.add(line.slice(0, MAX_LINE_LENGTH).toWellFormed());
}

const newPage = () => ({ problems: new Set(), logged: new Set(), unreachable: new Set() });
const isOwn = (address) => /^(localhost|127\.0\.0\.1|\[::1\])$/.test(URL.parse(address)?.hostname);

function noteFailedRequest({ method, url: address, type }, how) {
  if (isOwn(address) && !address.endsWith('/favicon.ico')) note(page.problems, `${method} ${address} ${how}`);
  else if (type === 'Script' && how.startsWith('failed')) note(page.unreachable, address);
}

const HANDLERS = {
  // A dev server may reload the page once it has bundled its dependencies. Only the last load counts.
  'Network.requestWillBeSent'({ requestId, request, type, frameId }) {
    if (type === 'Document' && frameId === page.frameId) {
      page = { ...newPage(), frameId, requestId };
      requests.clear();
    }
    if (type !== 'EventSource') requests.set(requestId, { ...request, type });
  },
  'Network.responseReceived'({ requestId, response }) {
    if (requestId === page.requestId) page.response = response;
    // A visitor who has not logged in is rightly refused.
    if (response.status >= 400 && ![401, 403].includes(response.status) && requests.has(requestId)) {
      noteFailedRequest(requests.get(requestId), `answered ${response.status}`);
    }
  },
  'Network.loadingFinished': ({ requestId }) => requests.delete(requestId),
  'Network.loadingFailed'({ requestId, errorText, canceled }) {
    if (!canceled && requests.has(requestId)) noteFailedRequest(requests.get(requestId), `failed: ${errorText}`);
    requests.delete(requestId);
  },
  'Runtime.exceptionThrown'({ exceptionDetails: { text, exception, url: source, lineNumber } }) {
    const what = `${text} ${exception?.description ?? exception?.value ?? ''}`;
    note(page.problems, source && !what.includes(source) ? `${what} (${source}:${lineNumber + 1})` : what);
  },
  'Runtime.consoleAPICalled'({ type, args }) {
    if (type === 'error') note(page.logged, `console.error: ${args.map((arg) => arg.description ?? arg.value).join(' ')}`);
  },
  'Page.loadEventFired': () => (page.loaded = true),
  'Page.javascriptDialogOpening': () => send('Page.handleJavaScriptDialog', { accept: true }),
  'Inspector.targetCrashed': () => lose(new Error('the page crashed; the sandbox may be short of memory')),
};

let unread = '';
browser.stdio[3].on('error', lose);
browser.stdio[4].on('error', lose).setEncoding('utf8').on('data', (piece) => {
  const messages = (unread + piece).split('\0');
  unread = messages.pop();
  for (const { id, result, method, params } of messages.map((text) => JSON.parse(text))) {
    if (method?.startsWith('Network.')) lastActivity = Date.now();
    calls.get(id)?.(result);
    HANDLERS[method]?.(params);
  }
});

async function waitFor(condition, timeout) {
  const deadline = Date.now() + timeout;
  while (!(await condition()) && Date.now() < deadline) await sleep(100);
}

async function takeScreenshot() {
  for (const quality of [75, 25]) {
    const shot = await send('Page.captureScreenshot', { format: 'jpeg', quality });
    if (!shot || shot.data.length <= MAX_SCREENSHOT_LENGTH) return shot?.data;
  }
}

async function check() {
  const target = await send('Target.createTarget', { url: 'about:blank' }, LOAD_MS);
  if (!target) throw new Error('the browser did not start in time');
  page = { ...newPage(), frameId: target.targetId };
  ({ sessionId } = await send('Target.attachToTarget', { targetId: target.targetId, flatten: true }));
  await Promise.all(['Inspector', 'Network', 'Page', 'Runtime'].map((domain) => send(`${domain}.enable`)));

  const navigation = await send('Page.navigate', { url }, LOAD_MS);
  if (!navigation) return { status: 'failed', message: `${url} did not answer within ${LOAD_MS / 1000} s` };
  const { status = 0, mimeType } = page.response ?? {};
  const broken = status >= 500 || (status === 0 && page.problems.size > 0);
  if (!broken && (status >= 400 || mimeType !== 'text/html')) throw new Error(`the app has no public web page at ${url}`);

  let shown;
  await waitFor(() => page.loaded, LOAD_MS);
  await waitFor(() => page.loaded && requests.size === 0 && Date.now() - lastActivity > QUIET_MS, SETTLE_MS);
  await waitFor(async () => {
    shown = await send('Runtime.evaluate', { expression: SHOWS_SOMETHING });
    return shown?.result.value || page.problems.size > 0;
  }, SETTLE_MS);
  if (!shown) page.problems.add('The page does not respond; a script may be in an endless loop.');
  else if (shown.result.value === false) page.problems.add('The page is blank.');

  const screenshot = shown && (await takeScreenshot());
  if (page.problems.size === 0) return { status: 'passed', screenshot };
  if (page.unreachable.size > 0) throw new Error(`the page needs ${[...page.unreachable][0]}, which the sandbox cannot reach`);
  return { status: 'failed', message: [...page.problems, ...page.logged].join('\n'), screenshot };
}

const report = await Promise.race([check(), lost]).catch(({ message }) => ({ status: 'skipped', message }));
if (browser.pid && browser.exitCode === null && !browser.signalCode) process.kill(-browser.pid, 'SIGKILL');
rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
process.stdout.write(`${JSON.stringify(report)}\n`, () => process.exit());
