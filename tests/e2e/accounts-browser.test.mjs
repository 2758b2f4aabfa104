// Cookies and CORS in Chromium, on a domain where previews and the console are siblings.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { before, test } from 'node:test';
import { PASSWORD, actingFor, api, createLogin, createTenant, eventually, logIn, openPage, restartStack, run } from '../lib/index.mjs';

const DOMAIN = 'example.test';
const CONSOLE = `console.${DOMAIN}`;
const ECHO = `require('http').createServer((request, reply) => {
  reply.setHeader('content-type', 'text/html');
  reply.setHeader('set-cookie', 'sbx_session=from-header; Domain=${DOMAIN}; Path=/');
  reply.end('<pre>' + JSON.stringify(request.headers));
}).listen(4000)`;

let victim, attacker, attackersLogin, previewHost;

before(async () => {
  await restartStack({ PREVIEW_DOMAIN: DOMAIN });
  [victim, attacker] = [await createTenant(null), await createTenant(null)];
  victim.name = (await createLogin(victim.id)).name;
  attackersLogin = await createLogin(attacker.id);
  [victim.sandbox, attacker.sandbox] = await Promise.all(
    [victim, attacker].map(async ({ admin }) => (await admin.post('/v1/sandboxes', { template: 'blank', ports: [4000] }, { expect: 201 })).body.id),
  );
  await attacker.admin.post(`/v1/sandboxes/${attacker.sandbox}/commands`, { cmd: ['node', '-e', ECHO] });
  previewHost = `s-${attacker.sandbox.toLowerCase()}-4000.preview.${DOMAIN}`;
});

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A proxy that ends TLS in front of the gateway. */
async function listenTls(t) {
  const pem = await run('openssl', ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -out -'.split(' '));
  return listen(t, https.createServer({ key: pem, cert: pem }, (request, reply) => {
    const options = { method: request.method, path: request.url, headers: { ...request.headers, 'x-forwarded-proto': 'https' } };
    request.pipe(http.request(`http://${process.env.EDGE_BUILTIN}`, options, (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers))));
  }));
}

const browse = (t, address = '127.0.0.1') => openPage(t, { args: [`--host-resolver-rules=MAP *.test ${address}`], ignoreHTTPSErrors: true });

/** Logs the victim in on the console's origin; resolves with the login's id. */
async function logInAtConsole(page, scheme) {
  await page.goto(`${scheme}://${CONSOLE}/healthz`);
  return page.evaluate(
    async (fields) => (await fetch('/v1/auth/login', { method: 'POST', body: JSON.stringify(fields) })).headers.get('x-sandboxd-login'),
    { ...victim.name, password: PASSWORD },
  );
}

const tenantSeen = (page, headers) => page.evaluate(async (headers) => (await (await fetch('/v1/tenant', { headers })).json()).id, headers);

const socketOpens = (page, url) =>
  page.evaluate((url) => new Promise((resolve) => Object.assign(new WebSocket(url), { onopen: () => resolve(true), onerror: () => resolve(false) })), url);

/** Has the preview's script set the attacker's own login for the whole domain, under every name that might count. */
const toss = (page, secret) =>
  page.evaluate(([secret, domain]) => {
    for (const name of ['sbx_session', '__Host-sbx_session', '__host-sbx_session', '=__Host-sbx_session']) {
      for (const secure of ['', '; Secure']) document.cookie = `${name}=${secret}; Domain=${domain}; Path=/v1${secure}`;
    }
  }, [secret, DOMAIN]);

test("over http, a preview can neither read nor use the console's cookie, nor pass its own off as it", async (t) => {
  const page = await browse(t);
  const loginId = await logInAtConsole(page, 'http');
  const sandbox = `${CONSOLE}/v1/sandboxes/${victim.sandbox}`;
  await victim.admin.put(`/v1/sandboxes/${victim.sandbox}/files?path=a.svg`, undefined, { body: '<svg xmlns="http://www.w3.org/2000/svg"/>', expect: 200 });
  assert.equal(await socketOpens(page, `ws://${sandbox}/terminal`), true);

  const evil = await page.context().newPage();
  await evil.goto(`http://${previewHost}/`);
  assert.match(await evil.textContent('pre'), /user-agent/);
  assert.doesNotMatch(await evil.textContent('pre'), /sbx_session/);
  assert.equal(await evil.evaluate(() => document.cookie), 'sbx_session=from-header');
  assert.equal(await tenantSeen(page), victim.id);

  assert.equal(await socketOpens(evil, `ws://${sandbox}/terminal`), false);
  const outcomes = await evil.evaluate(async ([sandbox, login]) => {
    const attempt = (url, options) => fetch(url, { credentials: 'include', referrerPolicy: 'no-referrer', ...options }).then(() => 'loaded', () => 'blocked');
    await attempt(new URL('/v1/auth/login', sandbox), { method: 'POST', mode: 'no-cors', body: JSON.stringify(login) });
    await attempt(`${sandbox}/stop`, { method: 'POST', mode: 'no-cors' });
    return [await attempt(sandbox), await attempt(`${sandbox}/files/download?path=a.svg`, { mode: 'no-cors' })];
  }, [`http://${sandbox}`, { ...attackersLogin.name, password: PASSWORD }]);
  assert.deepEqual(outcomes, ['blocked', 'blocked']);
  assert.equal((await victim.admin.get(`/v1/sandboxes/${victim.sandbox}`)).body.status, 'running');
  assert.equal(await tenantSeen(page), victim.id);

  const pinned = { 'x-sandboxd-login': loginId };
  await toss(evil, attackersLogin.cookie.split('=')[1]);
  assert.deepEqual([await tenantSeen(page), await tenantSeen(page, pinned)], [undefined, victim.id]);
  assert.equal(await socketOpens(page, `ws://${sandbox}/terminal?login_id=${loginId}`), true);

  // A script can push the real cookie out by filling the browser's jar.
  await page.context().clearCookies({ domain: CONSOLE });
  assert.equal(await tenantSeen(page, pinned), undefined);
});

test('over https, a cookie from a preview counts for nothing', async (t) => {
  const page = await browse(t, `127.0.0.1:${await listenTls(t)}`);
  await logInAtConsole(page, 'https');
  const [{ name, secure, httpOnly, domain }] = await page.context().cookies();
  assert.deepEqual([name, secure, httpOnly, domain], ['__Host-sbx_session', true, true, CONSOLE]);

  const evil = await page.context().newPage();
  await evil.goto(`https://${previewHost}/`);
  await toss(evil, (await logIn(attackersLogin.name)).cookie.split('=')[1]);
  assert.ok((await page.context().cookies(`https://${CONSOLE}/v1/tenant`)).some((cookie) => cookie.domain === `.${DOMAIN}`));
  assert.equal(await tenantSeen(page), victim.id);
  await page.context().clearCookies({ domain: CONSOLE });
  assert.equal(await tenantSeen(page), undefined);
});

test('the guide to building on sandboxd works as written, and for the listed origin only', async (t) => {
  const guide = readFileSync(new URL('../../docs/building-on-sandboxd.md', import.meta.url), 'utf8');
  const blocks = (language) => [...guide.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map((match) => match[1]);
  const [[makeTenant, makeToken, suspend, erase], [script]] = [blocks('sh'), blocks('js')];
  const port = await listen(t, http.createServer((request, reply) => {
    const isScript = request.url === '/connect.js';
    reply.writeHead(200, { 'content-type': isScript ? 'text/javascript' : 'text/html' }).end(isScript ? script : '<pre></pre>');
  }));
  const site = `http://shop.test:${port}`;
  const shell = (...code) => run('bash', '-euo', 'pipefail', '-c', [`KEY=$TOKEN SITE=${site}`, makeTenant.split('\n')[0], ...code].join('\n'));
  t.after(() => api.delete('/v1/tenants/acme'));

  const settings = { api: `http://api.preview.${DOMAIN}`, ...JSON.parse(await shell(makeTenant, makeToken)) };
  const page = await browse(t);
  const connect = () => page.evaluate(async (settings) => {
    const show = (text) => document.querySelector('pre').append(text);
    const { connect } = await import('/connect.js');
    window.sandbox = await connect({ ...settings, onEvent: ({ type }) => show(type), onOutput: show });
  }, settings);
  const shows = (text) => page.locator('pre', { hasText: text }).waitFor();
  const save = () => page.evaluate(async () => (await window.sandbox.save('note.txt', 'saved by the page')).status);

  await page.goto(`http://elsewhere.test:${port}/`);
  await assert.rejects(connect());
  assert.equal(await socketOpens(page, `${settings.api.replace('http', 'ws')}/v1/sandboxes/${settings.id}/terminal?access_token=${settings.token}`), false);

  await page.goto(site);
  await connect();
  assert.equal(await save(), 200);
  await page.evaluate(() => window.sandbox.type('cat note.txt\n'));
  await shows('saved by the page');
  await actingFor('acme').post(`/v1/sandboxes/${settings.id}/pause`, {}, { expect: 200 });
  await shows('sandbox.paused');

  assert.equal(await shell(suspend), '"suspended"');
  await eventually(async () => (await save()) === 403);
  await shell(erase);
  await api.get('/v1/tenants/acme', { expect: 404 });
});
