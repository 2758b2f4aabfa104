// Private previews: who gets in, what the app sees of it, and how access ends.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { before, describe, test } from 'node:test';
import WebSocket from 'ws';
import {
  PASSWORD, anonymous, api, client, createKey, createLogin, createTenant, createToken, docker, eventually,
  preview, previewHost, restartStack, visit,
} from '../lib/index.mjs';
import { openPageOnDomain } from './preview/domain.mjs';
import { EDGES, OPEN_PORT, act, echo, inApp, openPreview, stateOf, testApp } from './preview/fixture.mjs';

const HEADER = 'x-sandboxd-preview-token';
const NAVIGATION = { accept: 'text/html', 'sec-fetch-mode': 'navigate', 'sec-fetch-site': 'cross-site' };
const SECRETS = { SANDBOXD_PREVIEW_TOKEN_SECRETS: 'old=first secret, new=c2Vjb25k==' };
const SIGN_IN = 'https://site.test/sign-in?sandbox={sandbox_id}&to={return}';

const setVisibility = (sandbox, visibility) => api.patch(`/v1/sandboxes/${sandbox}`, { visibility }, { expect: 200 });
const [id, sibling] = await Promise.all([testApp(null), testApp(null)]);
await Promise.all([id, sibling].map((sandbox) => setVisibility(sandbox, 'private')));
const S = `/v1/sandboxes/${id}`;
const origin = `http://${previewHost(id)}`;
const user = await createLogin('default');

const guide = readFileSync(new URL('../../docs/building-on-sandboxd.md', import.meta.url), 'utf8');
const [guideScript] = guide.match(/^export async function showPreview[^]*?^}/m);
const site = http.createServer(({ url }, response) => {
  const isScript = url === '/guide.js';
  response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html').end(isScript ? guideScript : '<body>');
});
await once(site.listen(0, '127.0.0.1').unref(), 'listening');
const siteOrigin = `http://127.0.0.1:${site.address().port}`;

const mint = async (caller = api, fields = {}, sandbox = id) =>
  (await caller.post(`/v1/sandboxes/${sandbox}/preview-access`, fields, { expect: 201 })).body;
const share = async (fields = {}) => (await api.post(`${S}/share-links`, fields, { expect: 201 })).body;
const previewOrigin = async () => new URL((await mint()).url).origin.replace('-0.', '-3000.');
const statusWith = async (headers, options, sandbox = id) => (await preview(sandbox, '/', { headers, ...options })).status;
const cookiesOf = (reply) => reply.headers['set-cookie'].map((line) => line.split(';')[0]).join('; ');

async function enter(url) {
  const reply = await visit(url);
  assert.equal(reply.status, 302, reply.text);
  return { cookie: cookiesOf(reply) };
}

async function connect(t, headers) {
  const socket = new WebSocket(`ws://${process.env.EDGE}/`, { headers: { host: previewHost(id), ...headers } });
  t.after(() => socket.terminate());
  socket.on('error', () => {});
  await once(socket, 'open');
  return socket;
}

const untilClosed = (socket) => eventually(() => socket.readyState === WebSocket.CLOSED, { timeout: 20_000 });

function signed(claims = {}, kid = 'new', secret = 'c2Vjb25k==') {
  const all = { aud: 'sandbox-preview', exp: Math.floor(Date.now() / 1000) + 600, sandbox_id: id, sub: 'local', ...claims };
  const text = [{ alg: 'HS256', typ: 'JWT', kid }, all].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${text}.${createHmac('sha256', secret).update(text).digest('base64url')}`;
}

const previewAuth = (token, to) => anonymous.get(`/preview-auth?${new URLSearchParams({ token, return: to })}`);
const previewLogin = (to, cookie = '') =>
  visit(`http://console.localhost/preview-login?${new URLSearchParams({ return: to })}`, { ...NAVIGATION, cookie });

const FOREIGN_URLS = [
  'https://evil.test/', '//evil.test/', '/', 'javascript:alert(1)', `${origin}.evil.test/`, `${origin}@evil.test/`,
  `${origin}:80@evil.test/`, `http://evil.test\\@${previewHost(id)}/`, `http://evil.test#${previewHost(id)}`,
];

test('only a request with access wakes the sandbox, and entering does not', async (t) => {
  const { url, token } = await mint();
  await act(id, 'pause');
  assert.equal((await preview(id)).headers['x-wake-error'], 'private_auth_required');
  assert.equal(await statusWith(NAVIGATION), 302);
  assert.equal(await statusWith({ [HEADER]: `${token}x` }), 401);
  assert.equal(await statusWith({}, { port: 1 }), 401);
  await assert.rejects(connect(t, NAVIGATION), /401/);
  const cookie = await enter(url);
  assert.equal(await stateOf(id), 'paused');
  assert.equal(await statusWith(cookie), 200);
  await echo(await connect(t, { ...cookie, origin }), 'in');
});

test('access is for one host', async () => {
  const { url, token } = await mint();
  for (const headers of [await enter(url), { [HEADER]: token }]) {
    for (const edge of Object.values(EDGES)) assert.equal(await statusWith(headers, { edge }), 200);
    assert.equal(await statusWith(headers, { port: OPEN_PORT }), 401);
    assert.equal(await statusWith(headers, {}, sibling), 401);
  }
  assert.equal(await statusWith({ [HEADER]: (await mint(api, { port: OPEN_PORT })).token }, { port: OPEN_PORT }), 200);
});

test('the app neither sees nor sets what is ours, private or public', async (t) => {
  const { url, token } = await mint();
  const { cookie } = await enter(url);
  t.after(() => setVisibility(id, 'private'));
  for (const visibility of ['private', 'public']) {
    await setVisibility(id, visibility);
    const headers = { cookie: `a=1; sandbox_preview=planted; ${cookie}; sandbox_previews=2`, authorization: 'Bearer own' };
    for (const more of [{}, { [HEADER]: token }]) {
      const reply = await preview(id, '/', { headers: { ...headers, ...more } });
      assert.deepEqual([reply.body.headers.cookie, reply.body.headers.authorization], ['a=1; sandbox_previews=2', 'Bearer own']);
      assert.doesNotMatch(reply.text, /eyJ/);
      assert.equal(reply.headers['cache-control'], visibility === 'private' ? 'private' : undefined);
    }
    const names = ['sandbox_preview', '__Host-sandbox_preview', 'sandbox_preview_framed ', '=sandbox_preview', 'own'];
    const bytes = `HTTP/1.1 200 OK\r\n${names.map((name) => `Set-Cookie: ${name}=x\r\n`).join('')}\r\n`;
    assert.deepEqual((await preview(id, `/raw?${new URLSearchParams({ bytes })}`, { headers })).headers['set-cookie'], ['own=x']);
  }
});

test('redirects stay on the preview', async () => {
  const { url, token } = await mint(api, { path: '/a b?x=1&y=%2F#top' });
  assert.equal((await visit(url)).headers.location, `${origin}/a%20b?x=1&y=%2F#top`);
  const entry = (to) => visit(`${origin}/.sandboxd/enter?token=${token}&return=${encodeURIComponent(to)}`);
  for (const to of ['//evil.test', '/\\evil.test', '/\r\nSet-Cookie: a=b']) {
    assert.equal(new URL((await entry(to)).headers.location).origin, origin);
  }
  for (const to of ['https://evil.test', '@evil.test', '.evil.test']) assert.equal((await entry(to)).status, 400);
  for (const to of FOREIGN_URLS) assert.equal((await previewLogin(to, user.cookie)).status, 400, to);
});

test('the entry host serves no app, and an expired URL still leads on a visitor who has the cookie', async () => {
  const [{ url, token }, brief] = [await mint(), await mint(api, { ttl_s: 1 })];
  assert.equal((await preview(id, '/', { port: 0, headers: { [HEADER]: token } })).status, 400);
  for (const port of ['0', '65536', 'x']) assert.match((await visit(url.replace('port=3000', `port=${port}`))).text, /'port'/);
  assert.match((await visit(url.replace('port=3000', `port=${OPEN_PORT}`), NAVIGATION)).text, /another port/);

  const cookie = await enter((await mint()).url);
  await eventually(async () => /expired/.test((await visit(brief.url)).text));
  assert.equal((await visit(brief.url, { ...NAVIGATION, ...cookie })).headers.location, `${origin}/`);
});

test("a login opens only its own tenant's previews", async () => {
  const stranger = await createLogin('other');
  assert.equal((await previewLogin(origin)).status, 401);
  assert.equal((await previewLogin(origin, stranger.cookie)).status, 404);
  assert.equal((await previewLogin(`http://${previewHost('01ARZ3NDEKTSV4RRFFQ69G5FAV')}`, stranger.cookie)).status, 404);
  assert.equal(await statusWith(await enter((await previewLogin(origin, user.cookie)).headers.location)), 200);
});

test('share links are listed until revoked, and bad fields are named', async () => {
  const link = await share({ name: 'for review', port: OPEN_PORT });
  assert.deepEqual((await api.get(`${S}/share-links`)).body.links, [link]);
  await api.delete(`/v1/sandboxes/${sibling}/share-links/${link.id}`, { expect: 404 });
  await api.delete(`${S}/share-links/${link.id}`, { expect: 204 });
  assert.deepEqual((await api.get(`${S}/share-links`)).body.links, []);
  assert.match((await visit(link.url)).text, /revoked/);
  for (const [fields, cause] of [[{ port: 5 }, /port 5/], [{ path: 'x' }, /'path'/], [{ ttl_s: 0 }, /ttl_s/], [{ ttl: 1 }, /ttl/]]) {
    for (const route of ['share-links', 'preview-access']) assert.match((await api.post(`${S}/${route}`, fields, { expect: 400 })).text, cause);
  }
});

const ENDINGS = {
  'revoking a link': async () => {
    const link = await share();
    return [link, () => api.delete(`${S}/share-links/${link.id}`, { expect: 204 })];
  },
  'logging out': async () => {
    const login = await createLogin('default');
    return [await mint(login), () => login.post('/v1/auth/logout', undefined, { expect: 204 })];
  },
  "revoking the key behind a sandbox's token": async () => {
    const key = await createKey(user);
    const token = await createToken(key, id, { scope: 'read' });
    return [await mint(token), () => user.delete(`/v1/api-keys/${key.id}`, { expect: 204 })];
  },
  expiry: async () => {
    const link = await share({ ttl_s: 4 });
    return [link, () => eventually(() => Date.now() > Date.parse(link.expires_at) + 1000)];
  },
};

for (const [name, begin] of Object.entries(ENDINGS)) {
  test(`${name} ends access at once, on open connections too`, async (t) => {
    const bystander = await connect(t, { [HEADER]: (await mint()).token });
    const [{ url, token }, end] = await begin();
    const headers = await enter(url);
    const [socket, events] = await Promise.all([connect(t, headers), openPreview(id, '/events', { headers })]);
    assert.equal(events.on('error', () => {}).resume().statusCode, 200);
    await end();
    assert.deepEqual([await statusWith(headers), await statusWith({ [HEADER]: token }), (await visit(url)).status], [401, 401, 401]);
    await untilClosed(socket);
    await eventually(() => events.destroyed);
    await echo(bystander, 'still here');
  });
}

test('going private closes the connections that have no access', async (t) => {
  await setVisibility(id, 'public');
  const [outsider, insider] = [await connect(t), await connect(t, await enter((await mint()).url))];
  await setVisibility(id, 'private');
  await untilClosed(outsider);
  await echo(insider, 'still here');
});

test("suspension, an operator's demotion and a sandbox's deletion end access", async (t) => {
  const tenant = await createTenant(t);
  const fields = { template: 'blank', ports: [3000], visibility: 'private' };
  const { body: { id: own } } = await tenant.admin.post('/v1/sandboxes', fields, { expect: 201 });
  const path = `/v1/sandboxes/${own}`;
  const operator = await createLogin('default', 'operator');
  const { body: link } = await tenant.admin.post(`${path}/share-links`, {}, { expect: 201 });
  const { body: access } = await operator.post(`${path}/preview-access?as_tenant=${tenant.id}`, {}, { expect: 201 });
  const statuses = () => Promise.all([link, access].map(async ({ url }) => (await visit(url)).status));

  await api.patch(tenant.path, { status: 'suspended' }, { expect: 200 });
  assert.deepEqual(await statuses(), [401, 401]);
  await api.patch(tenant.path, { status: 'active' }, { expect: 200 });
  assert.deepEqual(await statuses(), [302, 302]);
  const { body: { token } } = await operator.post(`${path}/tokens?as_tenant=${tenant.id}`, {}, { expect: 201 });
  await api.patch(`/v1/users/${operator.user.id}`, { role: 'admin' }, { expect: 200 });
  await client(token).get(path, { expect: 401 });
  assert.deepEqual(await statuses(), [302, 401]);

  await tenant.admin.delete(path);
  await tenant.admin.post('/v1/sandboxes', { ...fields, id: own }, { expect: 201 });
  assert.deepEqual(await statuses(), [401, 401]);
  assert.deepEqual((await tenant.admin.get(`${path}/share-links`)).body.links, []);
});

test('tokens and access end with the token from the settings that they were got with', async () => {
  const spare = client('sk_spare_operator_7d3a9e1c5b');
  await restartStack({ SANDBOXD_API_TOKENS: `default=${api.token},default=${spare.token}` });
  const got = await Promise.all([api, spare].map(async (caller) => [await mint(caller), await createToken(caller, id)]));
  const statuses = () => Promise.all(got.flatMap(([access, { token }]) =>
    [statusWith({ [HEADER]: access.token }), client(token).get(S).then(({ status }) => status)]));
  assert.deepEqual(await statuses(), [200, 200, 200, 200]);
  await restartStack();
  assert.deepEqual(await statuses(), [200, 200, 401, 401]);
});

test('the gateway decides alone while the control plane is down', async (t) => {
  const [link, { token }] = [await share(), await mint()];
  t.after(async () => {
    await docker('start', process.env.SANDBOXD_CONTAINER);
    await eventually(() => api.get('/readyz', { expect: 200 }));
  });
  await docker('stop', process.env.SANDBOXD_CONTAINER);
  assert.deepEqual([await statusWith(await enter(link.url)), await statusWith({ [HEADER]: token }), await statusWith({})], [200, 200, 401]);
});

describe("an integrator's signed tokens", () => {
  const signInUrl = (to) => SIGN_IN.replace('{sandbox_id}', id).replace('{return}', encodeURIComponent(to));

  test('open the preview, and a refusal goes to their sign-in page', async (t) => {
    const link = await share();
    await restartStack({ ...SECRETS, SANDBOXD_AUTH_REDIRECT_URL: SIGN_IN });
    await enter(link.url);
    assert.equal((await api.get('/v1/settings')).body.capabilities.forward_auth, true);
    for (const token of [signed(), signed({}, 'old', 'first secret')]) {
      const entry = await visit((await previewAuth(token, `${origin}/page?a=1`)).headers.location);
      assert.equal(entry.headers.location, `${origin}/page?a=1`);
      assert.equal(await statusWith({ cookie: cookiesOf(entry) }), 200);
    }
    for (const token of [signed({ sub: 'someone' }), signed({ sandbox_id: sibling })]) assert.equal(await statusWith({ [HEADER]: token }), 401);
    for (const to of [...FOREIGN_URLS, `http://${previewHost(sibling)}/`]) assert.equal((await previewAuth(signed(), to)).status, 400, to);

    const refused = await preview(id, '/page?a=1');
    assert.deepEqual([refused.status, refused.headers.location], [302, signInUrl(`${origin}/page?a=1`)]);
    assert.equal((await previewAuth(signed({ exp: 1 }), origin)).headers.location.toLowerCase(), signInUrl(`${origin}/`).toLowerCase());
    await assert.rejects(connect(t), /401/);
  });
});

const SETUPS = {
  'on localhost': { settings: {}, console: 'http://console.localhost' },
  'on a domain by https': { settings: { PREVIEW_DOMAIN: 'apps.test', PREVIEW_URL_SCHEME: 'https' }, console: 'https://console.apps.test' },
  'on a domain by http': { settings: { PREVIEW_DOMAIN: 'apps.test' }, console: 'http://console.apps.test', insecure: true },
};

/** Runs in a page: whether a WebSocket to the URL's host opens. */
function socketOpens(url) {
  const socket = new globalThis.WebSocket(url.replace('http', 'ws'));
  return new Promise((resolve) => {
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
  });
}

/** Adds an iframe, has `load` fill it in the page, and resolves with its frame once it shows the app. */
async function frameIn(page, load, argument) {
  await page.setContent('<iframe></iframe>');
  await page.locator('iframe').evaluate(load, argument);
  await page.frameLocator('iframe').getByText('"method":"GET"').waitFor();
  return page.frames()[1];
}

/** Opens `url`, and waits until the app shows at `destination`. */
async function arrive(page, url, destination) {
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForURL(destination);
  await page.getByText('"method":"GET"').waitFor();
}

test("the app's service worker sees no token, whichever way a visitor comes in", async (t) => {
  const page = await openPageOnDomain(t);
  const home = await previewOrigin();
  const worker = 'const seen = []; onfetch = ({ request }) => void seen.push(request.url, request.referrer); onmessage = ({ source }) => source.postMessage(seen)';
  const bytes = `HTTP/1.1 200 OK\r\nContent-Type: text/javascript\r\n\r\n${worker}`;
  await arrive(page, (await mint()).url, `${home}/`);
  await page.evaluate(`navigator.serviceWorker.register('/raw?${new URLSearchParams({ bytes })}').then(() => navigator.serviceWorker.ready).then(() => {})`);

  const ways = {
    '/access#part': `${(await mint(api, { path: '/access' })).url}#part`,
    "/link?a='&b=%22": (await share({ path: "/link?a='&b=\"" })).url,
    '/signed': `${process.env.API}/preview-auth?${new URLSearchParams({ token: signed(), return: `${home}/signed` })}`,
  };
  for (const [path, url] of Object.entries(ways)) {
    await page.context().clearCookies();
    await arrive(page, url, new URL(home + path).href);
    const seen = await page.evaluate(`new Promise((resolve) => {
      navigator.serviceWorker.onmessage = ({ data }) => resolve(data);
      navigator.serviceWorker.controller.postMessage('');
    })`);
    assert.ok(seen.includes(page.url()), seen.join());
    assert.doesNotMatch(seen.join(), /eyJ/);
  }
});

for (const [name, setup] of Object.entries(SETUPS)) {
  describe(`Chromium ${name}, with third-party cookies blocked`, () => {
    const browse = (t) => openPageOnDomain(t, ['--test-third-party-cookie-phaseout']);
    before(() => restartStack({ ...setup.settings, SANDBOXD_CORS_ORIGINS: siteOrigin }));

    test('a user comes in by URL and in the console, and another preview gets nothing of that', async (t) => {
      const page = await browse(t);
      const home = await previewOrigin();
      assert.equal((await page.goto(`${home}/deep?a=1`)).status(), 401);
      const next = new URL(await page.getByRole('link', { name: 'Log in' }).getAttribute('href'), setup.console).searchParams.get('next');
      const post = async (path, json) => (await fetch(path, { method: 'POST', body: JSON.stringify(json) })).text();
      const callFromPage = (path, json) => page.evaluate(`(${post})(${JSON.stringify(path)}, ${JSON.stringify(json)})`);
      await callFromPage('/v1/auth/login', { ...user.name, password: PASSWORD });

      const frame = await frameIn(page, (iframe, url) => (iframe.src = url), JSON.parse(await callFromPage(`${S}/preview-access`, {})).url);
      assert.equal(await frame.evaluate(socketOpens, home), true);
      await arrive(page, setup.console + next, `${home}/deep?a=1`);
      assert.doesNotMatch(await page.content(), /eyJ|sandbox_preview|sbx_session/);
      assert.equal(await page.evaluate('document.cookie'), '');

      const bytes = 'HTTP/1.1 200 OK\r\nContent-Type: text/javascript\r\nAccess-Control-Allow-Origin: *\r\n' +
        'Cross-Origin-Resource-Policy: cross-origin\r\nCache-Control: max-age=600\r\n\r\nvoid 0';
      const script = `${home}/raw?${new URLSearchParams({ bytes })}`;
      const tryAll = async (mark) => [
        await page.evaluate(`new Promise((resolve) => document.head.append(Object.assign(document.createElement('script'),
          { src: '${script}', referrerPolicy: 'no-referrer', onload: () => resolve(true), onerror: () => resolve(false) })))`),
        await page.evaluate((url) => fetch(url).then((reply) => reply.ok, () => false), script),
        await page.evaluate(socketOpens, home),
        await page
          .evaluate((url) => fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {}).then(() => {}), `${home}/${mark}`)
          .then(async () => (await inApp(id, 'touch received.log; cat received.log')).includes(mark)),
      ];
      assert.deepEqual(await tryAll(`own-${Date.now()}`), [true, true, true, true]);

      const siblingHome = `${home.replace(id.toLowerCase(), sibling.toLowerCase())}/`;
      await arrive(page, siblingHome, siblingHome);
      assert.deepEqual(await tryAll(`foreign-${Date.now()}`), [false, false, false, false]);
      await page.evaluate(`for (const name of ['sandbox_preview', 'sandbox_preview_framed'])
        document.cookie = name + '=planted; Path=/; Domain=' + location.hostname.replace(/^[^.]+/, '')`);
      const [posted] = await Promise.all([
        page.waitForResponse(`${home}/form`),
        page.evaluate(`document.body.innerHTML = '<form method="post" action="${home}/form"></form>'; document.forms[0].submit()`),
      ]);
      assert.equal(posted.status(), 401);
      await page.waitForURL(`${home}/form`);
      assert.equal((await page.goto(home)).request().redirectedFrom(), null);
    });

    if (setup.insecure) {
      test('a frame on another site, which can have no cookie, says so', async (t) => {
        const page = await browse(t);
        await page.goto(siteOrigin);
        await page.setContent(`<iframe src="${(await mint()).url}"></iframe>`);
        await page.frameLocator('iframe').getByText('did not keep the cookie').waitFor();
      });
      return;
    }
    test("another site frames the preview as the guide shows", async (t) => {
      const page = await browse(t);
      const { token } = await createToken(api, id, { scope: 'read' });
      const settings = { api: setup.console.replace('console', 'api.preview'), id, token };
      await page.goto(siteOrigin);
      const frame = await frameIn(page, async (iframe, given) => (await import('/guide.js')).showPreview(given, iframe), settings);
      assert.equal(await frame.evaluate(socketOpens, frame.url()), true);
      const seen = await frame.evaluate(async () => {
        await fetch('/headers?set-cookie=third=party;Secure;SameSite=None');
        return (await fetch('/', { method: 'POST' })).json();
      });
      assert.deepEqual([seen.method, seen.headers.cookie], ['POST', undefined]);
    });
  });
}

test('the deny mode meta-refresh refuses with a page that goes to the sign-in', async () => {
  await restartStack({ SANDBOXD_AUTH_REDIRECT_URL: SIGN_IN, SANDBOXD_FORWARD_AUTH_DENY_MODE: 'meta-refresh' });
  const reply = await preview(id, '/"><b>', { headers: { cookie: `sandbox_preview=${signed()}` } });
  assert.equal(reply.status, 401);
  assert.ok(reply.text.includes(`content="0;url=${reply.headers.location.replace('&', '&amp;')}"`), reply.text);
  assert.equal(new URL(reply.headers.location).searchParams.get('to'), `${origin}/%22%3E%3Cb%3E`);
});
