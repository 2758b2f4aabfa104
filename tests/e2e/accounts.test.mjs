// Logins, users, keys, sandbox tokens, tenants and the audit log.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import WebSocket from 'ws';
import {
  PASSWORD, actingFor, anonymous, api, client, containerOf, createKey, createLogin, createSandbox, createTenant, createToken,
  eventually, logIn, loginOf, otherTenant, preview, restartStack, run, sh,
} from '../lib/index.mjs';

const BLANK = { template: 'blank' };
const status = async (caller, options) => (await caller.get('/v1/auth/status', { expect: 200, ...options })).body;
const works = (caller, expect = 200) => caller.get('/v1/sandboxes', { expect });
// The server takes this header from a proxy on its own host.
const from = (address) => ({ headers: { 'x-forwarded-for': address } });

/** Opens the event stream and a terminal; `ended` resolves once the server has cut both. */
async function openStreams(caller, id) {
  const events = (await caller.stream('GET', '/v1/events')).on('error', () => {}).resume();
  const socket = new WebSocket(`${process.env.API.replace('http', 'ws')}/v1/sandboxes/${id}/terminal`, { headers: caller.headers });
  const ended = Promise.all([events, socket].map((stream) => new Promise((resolve) => stream.once('close', resolve))));
  await once(socket, 'open');
  return { ended, isOpen: () => socket.readyState === WebSocket.OPEN && !events.destroyed };
}

test("the first password is set with the operator's key, changed with a login, and cleared with the key", async () => {
  await api.delete('/v1/auth/password', { expect: 204 });
  assert.deepEqual(await status(anonymous), { enabled: true, authenticated: false, password_set: false });
  await anonymous.post('/v1/auth/login', { password: PASSWORD }, { expect: 401 });
  await anonymous.post('/v1/auth/setup', { password: PASSWORD }, { expect: 401 });
  await otherTenant.post('/v1/auth/setup', { password: PASSWORD }, { expect: 403 });
  await api.post('/v1/auth/setup', { password: 'short' }, { expect: 400 });

  const setups = await Promise.all([0, 1].map(() => api.post('/v1/auth/setup', { password: PASSWORD })));
  assert.deepEqual(setups.map((reply) => reply.status).sort(), [204, 409]);
  const setup = setups.find((reply) => reply.status === 204);
  assert.match(setup.headers['set-cookie'][0], /^sbx_session=[\w-]+; Path=\/; Max-Age=2592000; HttpOnly; SameSite=Lax$/);
  await anonymous.post('/v1/auth/setup', { password: PASSWORD }, { expect: 409 });
  await anonymous.post('/v1/auth/login', { password: PASSWORD, remember: true }, { expect: 400 });

  const [first, second] = [loginOf(setup), await logIn()];
  const { caller, ...flags } = await status(second);
  assert.deepEqual(flags, { enabled: true, authenticated: true, password_set: true });
  assert.deepEqual([caller.username, caller.scope, caller.id], ['admin', 'operator', second.id]);
  await works(client(second.cookie.split('=')[1]), 401);

  const change = { current_password: PASSWORD, new_password: 'caf\u00e9 au lait' };
  await api.post('/v1/auth/password', change, { expect: 403 });
  const wrong = await second.post('/v1/auth/password', { ...change, current_password: 'wrong' }, { expect: 401 });
  assert.equal(wrong.body.error.code, 'unauthorized');
  const renewed = loginOf(await second.post('/v1/auth/password', change, { expect: 204 }));
  await Promise.all([works(first, 401), works(second, 401), works(renewed)]);
  await logIn({ password: 'cafe\u0301 au lait' });

  await renewed.delete('/v1/auth/password', { expect: 403 });
  await api.delete('/v1/auth/password', { expect: 204 });
  assert.deepEqual((await works(renewed, 401)).body, { error: 'unauthorized' });
});

test('console-login.sh resets the password and shows it', async (t) => {
  const copy = mkdtempSync(`${tmpdir()}/console-login-`);
  t.after(() => rmSync(copy, { recursive: true }));
  for (const name of ['console-login.sh', 'scripts']) cpSync(new URL(`../../${name}`, import.meta.url), `${copy}/${name}`, { recursive: true });
  cpSync(process.env.ENV_FILE, `${copy}/.env`);
  const script = (...args) => run(`${copy}/console-login.sh`, ...args);
  const reset = async () => (await script('--reset-password')).match(/password (\w{24})/)[1];
  const old = await reset();
  const login = await logIn({ password: old });
  const password = await reset();

  assert.match(await script(), new RegExp(`http://console.localhost\n.*${password}.*\n.*${api.token}$`));
  assert.deepEqual((await api.get('/v1/auth/logins')).body.logins.filter(({ username }) => username === 'admin'), []);
  await works(login, 401);
  await anonymous.post('/v1/auth/login', { password: old }, { expect: 401 });
  await logIn({ password });
  assert.equal(statSync(`${copy}/.console-login`).mode & 0o777, 0o600);
  await assert.rejects(script('--reset'), { code: 2 });
});

test('logins are listed, and ended one at a time or all at once', async (t) => {
  const tenant = await createTenant(t);
  const [one, colleague] = [await createLogin(tenant.id), await createLogin(tenant.id)];
  const [two, three, four] = [await logIn(one.name), await logIn(one.name), await logIn({ ...one.name, username: one.name.username.toUpperCase() })];
  const listed = async (caller) => (await caller.get('/v1/auth/logins', { expect: 200 })).body.logins.map(({ id }) => id);
  assert.deepEqual(await listed(one), [four.id, three.id, two.id, one.id]);
  assert.equal((await listed(tenant.admin)).length, 5);

  await colleague.delete(`/v1/auth/logins/${two.id}`, { expect: 404 });
  await one.delete(`/v1/auth/logins/${two.id}`, { expect: 204 });
  assert.match((await one.post('/v1/auth/logout', undefined, { expect: 204 })).headers['set-cookie'][0], /^sbx_session=;.*Max-Age=0/);
  await Promise.all([works(one, 401), works(two, 401), works(three)]);
  await three.post('/v1/auth/logout?all=true', undefined, { expect: 204 });
  await Promise.all([works(three, 401), works(four, 401), works(colleague)]);
});

test('guessing is throttled by address and by account, without locking a user out of a known address', async (t) => {
  const tenant = await createTenant(t);
  const { name } = await createLogin(tenant.id);
  const guess = (address, fields) => anonymous.post('/v1/auth/login', { ...name, password: 'a guess', ...fields }, from(address));
  const statuses = async (count, ...attempt) =>
    (await Promise.all(Array.from({ length: count }, () => guess(...attempt)))).map((reply) => reply.status).sort();

  const wrong = (await guess('192.0.2.9')).body;
  assert.deepEqual((await guess('192.0.2.9', { username: 'nobody' })).body, wrong);
  assert.deepEqual((await guess('192.0.2.9', { tenant: 'nowhere' })).body, wrong);

  assert.deepEqual(await statuses(12, '2001:db8::1'), [...Array(10).fill(401), 429, 429]);
  const refused = await guess('2001:db8::2', { password: PASSWORD });
  assert.equal(refused.status, 429);
  assert.ok(Number(refused.headers['retry-after']) > 0);
  await logIn(name, from('192.0.2.1'));

  await Promise.all([2, 3, 4].map((host) => statuses(10, `192.0.2.${host}`)));
  assert.ok((await statuses(10, '192.0.2.5')).includes(429));
  await logIn(name, from('192.0.2.1'));
});

test('admins manage users below or beside them, and a user takes their keys along', async (t) => {
  const tenant = await createTenant(t);
  const [admin, member] = [await createLogin(tenant.id, 'admin'), await createLogin(tenant.id)];
  const add = (fields, expect, caller = admin) => caller.post('/v1/users', { username: 'kim', password: PASSWORD, ...fields }, { expect });
  await add({ username: 'kim lee' }, 400);
  await add({ password: undefined }, 400);
  await add({ role: 'operator' }, 403);
  await add({ role: 'operator' }, 403, tenant.operator);
  await add({ username: member.user.username.toUpperCase() }, 409);
  await admin.patch(`/v1/users/${admin.user.id}`, { password: 'without the old one' }, { expect: 409 });

  const path = `/v1/users/${member.user.id}`;
  await admin.patch(path, { role: 'admin' }, { expect: 200 });
  const key = await createKey(member);
  await key.get('/v1/users', { expect: 200 });
  await admin.patch(path, { role: 'member' }, { expect: 200 });
  await key.get('/v1/users', { expect: 403 });

  await admin.patch(path, { password: 'another password' }, { expect: 200 });
  await Promise.all([works(member, 401), works(key), logIn({ ...member.name, password: 'another password' })]);
  await admin.delete(path, { expect: 204 });
  await works(key, 401);
  assert.deepEqual((await admin.get('/v1/users')).body.users, [admin.user]);
});

test("an admin of the operator's tenant cannot become an operator or remove one", async () => {
  const [admin, operator] = [await createLogin('default', 'admin'), await createLogin('default', 'operator')];
  const key = await createKey(operator);
  const first = (await api.get('/v1/users')).body.users.find(({ username }) => username === 'admin');

  await admin.post('/v1/users', { username: 'boss', password: PASSWORD, role: 'operator' }, { expect: 403 });
  await admin.patch(`/v1/users/${first.id}`, { password: PASSWORD }, { expect: 403 });
  await admin.delete(`/v1/users/${operator.user.id}`, { expect: 403 });
  await admin.post('/v1/api-keys', { name: 'boss', scope: 'operator' }, { expect: 403 });
  await admin.delete(`/v1/api-keys/${key.id}`, { expect: 404 });
  await key.get('/v1/tenants', { expect: 200 });
  await api.delete(`/v1/users/${first.id}`, { expect: 409 });
  await api.patch(`/v1/users/${first.id}`, { role: 'member' }, { expect: 409 });
  for (const { user } of [admin, operator]) await api.delete(`/v1/users/${user.id}`, { expect: 204 });
});

test('keys are shown once, stored hashed, scoped, and expire', async (t) => {
  const tenant = await createTenant(t);
  const [member, colleague] = [await createLogin(tenant.id), await createLogin(tenant.id)];
  const create = (fields, expect, caller = member) => caller.post('/v1/api-keys', fields, { expect });
  const { key, ...shown } = (await create({ name: 'ci' }, 201)).body;
  assert.match(key, /^sk_[\w-]{43}$/);
  assert.deepEqual([shown.prefix, shown.scope], [`${key.slice(0, 12)}…`, 'write']);
  assert.deepEqual((await member.get('/v1/api-keys')).body.keys, [shown]);
  assert.deepEqual((await colleague.get('/v1/api-keys')).body.keys, []);
  await works(client(key));
  assert.ok((await member.get('/v1/api-keys')).body.keys[0].last_used_at);

  await create({ name: 'ci' }, 409);
  await create({ name: 'x', colour: 'red' }, 400);
  await create({ name: 'x', scope: 'admin' }, 403);
  await create({ name: 'x', scope: 'operator' }, 403, tenant.operator);
  for (const caller of [client(key), tenant.admin, api]) await create({ name: 'x' }, 403, caller);
  await anonymous.get(`/v1/sandboxes?access_token=${key}`, { expect: 400 });

  const folder = `${process.env.DATA_DIR}/db`;
  const stored = Buffer.concat(readdirSync(folder).map((file) => readFileSync(`${folder}/${file}`)));
  assert.ok(stored.includes(shown.prefix) && stored.includes('$argon2id$'));
  assert.deepEqual([key, member.cookie.split('=')[1], PASSWORD].filter((secret) => stored.includes(secret)), []);

  const brief = await createKey(member, { ttl_s: 1 });
  await eventually(() => works(brief, 401));
});

test('revoking, expiry and suspension end open streams and terminals, and only those', async (t) => {
  const tenant = await createTenant(t);
  const { id } = await createSandbox(null, BLANK, tenant.operator);
  const [login, leaver] = [await createLogin(tenant.id), await createLogin(tenant.id)];
  const key = await createKey(login);
  const [token, keysToken] = [await createToken(tenant.admin, id), await createToken(key, id)];
  const bystander = await openStreams(tenant.admin, id);

  for (const [callers, revoke] of [
    [[token], () => tenant.admin.delete(`/v1/sandboxes/${id}/tokens/${token.id}`, { expect: 204 })],
    [[key, keysToken], () => login.delete(`/v1/api-keys/${key.id}`, { expect: 204 })],
    [[login], () => login.post('/v1/auth/logout', undefined, { expect: 204 })],
    [[leaver], () => tenant.admin.delete(`/v1/users/${leaver.user.id}`, { expect: 204 })],
  ]) {
    const streams = await Promise.all(callers.map((caller) => openStreams(caller, id)));
    await revoke();
    await Promise.all(streams.map(({ ended }) => ended));
    await Promise.all(callers.map((caller) => caller.get(`/v1/sandboxes/${id}`, { expect: 401 })));
  }
  await (await openStreams(await createToken(tenant.admin, id, { ttl_s: 8 }), id)).ended;

  assert.ok(bystander.isOpen());
  await api.patch(tenant.path, { status: 'suspended' }, { expect: 200 });
  await bystander.ended;
});

test("a token sees its own sandbox's events only, and goes with that sandbox", async (t) => {
  const [mine, sibling] = await Promise.all([createSandbox(t, BLANK), createSandbox(t, BLANK)]);
  await api.post(`/v1/sandboxes/${mine.id}/tokens`, { scope: 'admin' }, { expect: 403 });
  await api.post(`/v1/sandboxes/${mine.id}/tokens`, { ttl_s: 3601 }, { expect: 400 });
  const token = await createToken(api, mine.id);
  const events = await anonymous.events(`/v1/events?sandbox_id=${sibling.id}&access_token=${token.token}`);
  for (const { id } of [sibling, mine]) await api.patch(`/v1/sandboxes/${id}`, {}, { expect: 200 });
  assert.equal((await events.next()).value.json.sandbox_id, mine.id);
  await events.return();

  await anonymous.put(`/v1/sandboxes/${mine.id}/files?access_token=${token.token}&path=a+b`, 'text', { expect: 200 });
  assert.equal(await sh(mine.id, 'cat "app/a b"', {}, token), '"text"');

  await api.delete(`/sandbox/${mine.id}`, { expect: 204 });
  await api.post('/sandbox', { id: mine.id }, { expect: 201 });
  await token.get(`/v1/sandboxes/${mine.id}`, { expect: 401 });
});

test('a suspended tenant stops and wakes for nobody; a deleted one leaves nothing', async (t) => {
  const tenant = await createTenant(t);
  const login = await createLogin(tenant.id);
  const fields = { runtime_preset: 'static', idle_policy: 'always_on' };
  const [{ id }, kept] = await Promise.all([fields, BLANK].map(async (body) => (await tenant.admin.post('/v1/sandboxes', body, { expect: 201 })).body));
  await tenant.admin.delete(`/sandbox/${kept.id}`, { expect: 204 });

  await api.patch(tenant.path, { status: 'suspended' }, { expect: 200 });
  await eventually(async () => (await tenant.operator.get(`/v1/sandboxes/${id}`)).body.sleep === 'stopped');
  for (const refused of [
    await works(tenant.admin, 403),
    await works(login, 403),
    await anonymous.post('/v1/auth/login', { ...login.name, password: PASSWORD }, { expect: 403 }),
    await tenant.operator.post(`/v1/sandboxes/${id}/start`, {}, { expect: 403 }),
    await tenant.operator.post('/v1/sandboxes', BLANK, { expect: 403 }),
  ]) assert.equal(refused.body.error.code, 'tenant_suspended');
  assert.equal((await preview(id)).headers['x-wake-error'], 'suspended');
  assert.equal((await containerOf(id)).State.Running, false);

  await api.patch(tenant.path, { status: 'active' }, { expect: 200 });
  assert.equal((await preview(id)).status, 200);
  await works(login);

  const homes = () => readdirSync(`${process.env.DATA_DIR}/volumes`).filter((name) => [id, kept.id].includes(name));
  assert.equal(homes().length, 2);
  await api.delete(tenant.path, { expect: 204 });
  assert.deepEqual(homes(), []);
  await assert.rejects(containerOf(id));
  assert.equal((await preview(id)).status, 404);
  await works(tenant.operator, 404);

  await api.post('/v1/tenants', { id: tenant.id }, { expect: 201 });
  await Promise.all([works(tenant.admin, 401), works(login, 401)]);
  assert.deepEqual((await tenant.operator.get('/v1/users')).body, { users: [] });
  assert.deepEqual((await tenant.operator.get('/v1/audit')).body, { entries: [] });
});

test('tenants are checked, paged and given policies', async (t) => {
  const tenant = await createTenant(t, { max_sandboxes: 3 });
  const patch = (fields, expect) => api.patch(tenant.path, fields, { expect });
  await api.post('/v1/tenants', { id: tenant.id }, { expect: 409 });
  await api.post('/v1/tenants', { id: '../x' }, { expect: 400 });
  await api.patch('/v1/tenants/default', { status: 'suspended' }, { expect: 409 });
  for (const id of ['default', 'other']) await api.delete(`/v1/tenants/${id}`, { expect: 409 });
  for (const bad of [{ max_sandbox: 1 }, { max_streams: '9' }, { max_sandbox_cpus: -0.5 }, { cors_origins: ['*'] }, { cors_origins: ['https://a.test/'] }]) {
    await patch({ name: 'changed', policy: { max_sandboxes: 9, ...bad } }, 400);
  }
  const { name, own_policy } = (await tenant.admin.get('/v1/tenant')).body;
  assert.deepEqual([name, own_policy], [tenant.id, { max_sandboxes: 3 }]);

  const setDefault = (max_sandboxes) => api.patch('/v1/settings', { tenant_defaults: { max_sandboxes } }, { expect: 200 });
  await setDefault(7);
  assert.equal((await patch({ policy: { max_sandboxes: null } }, 200)).body.policy.max_sandboxes, 7);
  await setDefault(20);

  const paged = [];
  for (let cursor = ''; cursor !== undefined; ) {
    const { body } = await api.get(`/v1/tenants?limit=1&cursor=${cursor}`);
    paged.push(...body.tenants.map(({ id }) => id));
    cursor = body.next_cursor;
  }
  assert.deepEqual(paged, (await api.get('/v1/tenants')).body.tenants.map(({ id }) => id));
  assert.ok(paged.includes(tenant.id));
});

test('the audit log says who did what, in order, with no secret', async (t) => {
  const tenant = await createTenant(t);
  const member = await createLogin(tenant.id);
  await anonymous.post('/v1/auth/login', { ...member.name, password: 'a wrong one' }, { expect: 401, ...from('192.0.2.7') });
  const key = await createKey(member, { name: 'ci' });
  await key.post('/v1/users', {}, { expect: 403 });
  await works(key);
  await api.patch(tenant.path, { name: 'Audited' }, { expect: 200 });

  const log = await tenant.admin.get('/v1/audit', { expect: 200 });
  const { entries } = log.body;
  assert.deepEqual(entries.map(({ action, status, actor }) => [action, status, actor?.kind, actor?.tenant]).reverse(), [
    ['POST /v1/api-keys', 201, 'setting', 'default'],
    ['POST /v1/users', 201, 'setting', 'default'],
    ['POST /v1/auth/login', 204, 'login', tenant.id],
    ['POST /v1/auth/login', 401, undefined, undefined],
    ['POST /v1/api-keys', 201, 'login', tenant.id],
    ['POST /v1/users', 403, 'key', tenant.id],
  ]);
  assert.deepEqual([entries[0].actor.name, entries[1].created_id], ['ci', key.id]);
  assert.deepEqual([entries[2].detail, entries[2].client_ip], [member.user.username, '192.0.2.7']);
  assert.deepEqual([PASSWORD, 'a wrong one', key.token].filter((secret) => log.text.includes(secret)), []);

  const { next_cursor } = (await tenant.admin.get('/v1/audit?limit=4')).body;
  assert.deepEqual((await tenant.admin.get(`/v1/audit?limit=2&cursor=${next_cursor}`)).body, { entries: entries.slice(4) });
  const [latest, previous] = (await api.get('/v1/audit/all?limit=2')).body.entries;
  assert.deepEqual([latest.tenant, latest.path, latest.detail, previous], ['default', tenant.path, '{"name":"Audited"}', entries[0]]);
});

test('with authentication off, only this host and our own names are served; logins and suspensions last', async (t) => {
  const [tenant, suspended] = [await createTenant(t), await createTenant(t)];
  const login = await createLogin(tenant.id);
  await api.patch(suspended.path, { status: 'suspended' }, { expect: 200 });
  await restartStack({ SANDBOXD_API_AUTH_DISABLED: 'true' });

  assert.equal((await status(login)).caller.id, login.id);
  await actingFor(suspended.id).post('/v1/sandboxes', BLANK, { expect: 403 });
  const tenants = (headers, expect) => anonymous.get('/v1/tenants', { headers, expect });
  for (const host of ['127.0.0.1:9090', 'localhost:9090', '[::1]:9090', 'console.localhost']) await tenants({ host, origin: `http://${host}` }, 200);
  await tenants({ host: 'rebound.test:9090' }, 403);
  await tenants({ host: 'rebound.test:9090', origin: 'http://rebound.test:9090' }, 403);
  await tenants({ origin: 'http://elsewhere.test' }, 403);
  await tenants({ origin: 'null' }, 403);
  await tenants({ 'sec-fetch-site': 'cross-site' }, 403);
  await tenants(from('192.0.2.1').headers, 401);
});
