// Each tenant's share of the host and of the API, and what strangers can make the server hold.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { availableParallelism, totalmem } from 'node:os';
import { after, before, describe, test } from 'node:test';
import WebSocket from 'ws';
import { anonymous, api, containerOf, createTenant, createToken, eventually, preview, request, restartStack } from '../lib/index.mjs';

const MIB = 1 << 20;
const BLANK = { template: 'blank' };
const { hostname, port } = new URL(process.env.API);

const create = async ({ admin }, fields) => (await admin.post('/v1/sandboxes', { ...BLANK, ...fields }, { expect: 201 })).body;
const usage = async ({ admin }) => (await admin.get('/v1/tenant', { expect: 200 })).body.usage;

async function exceeds(cap, call) {
  const { status, body } = await call;
  assert.deepEqual([status, body.error?.code], [403, 'quota_exceeded'], JSON.stringify(body));
  assert.match(body.error.message, new RegExp(cap));
}

describe('sandboxes', { concurrency: true }, () => {
  before(() => restartStack({ SANDBOXD_WAKE_GRACE_SECONDS: 0 }));

  test('by default a tenant cannot take the whole host, or stay awake without bound', async (t) => {
    const tenant = await createTenant(t);
    const { id, limits } = await create(tenant, { idle_policy: 'always_on' });
    const hostMb = Math.floor(totalmem() / MIB);
    assert.ok(limits.memory_mb <= hostMb / 2 && limits.cpus <= availableParallelism() / 2, JSON.stringify(limits));
    assert.equal((await containerOf(id)).HostConfig.Memory, limits.memory_mb * MIB);

    for (const [name, value] of Object.entries({ cpus: availableParallelism(), memory_mb: hostMb - 1, disk_mb: 1_000_000 })) {
      await exceeds(`max_sandbox_${name}`, tenant.admin.patch(`/v1/sandboxes/${id}`, { limits: { [name]: value } }));
      await exceeds(`max_sandbox_${name}`, tenant.admin.post('/v1/sandboxes', { limits: { [name]: value } }));
    }
    await exceeds('max_always_on_sandboxes', tenant.admin.post('/v1/sandboxes', { idle_policy: 'always_on' }));
    const until = Math.floor(Date.now() / 1000) + 80_000;
    const { keepalive_until } = (await tenant.admin.post(`/v1/sandboxes/${id}/keepalive`, { until }, { expect: 200 })).body;
    assert.ok(keepalive_until <= Date.now() / 1000 + 3600);
    assert.equal((await containerOf(id)).HostConfig.Memory, limits.memory_mb * MIB);
  });

  test('creates at once cannot pass the count, and a kept workspace counts', async (t) => {
    const tenant = await createTenant(t, { max_sandboxes: 2 });
    const replies = await Promise.all(Array.from({ length: 6 }, () => tenant.admin.post('/v1/sandboxes', BLANK)));
    assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 201, 403, 403, 403, 403]);

    const { id } = replies.find(({ status }) => status === 201).body;
    await tenant.admin.delete(`/sandbox/${id}`, { expect: 204 });
    await exceeds('max_sandboxes', tenant.operator.post('/v1/sandboxes', BLANK));
    await create(tenant, { id });
    await tenant.admin.delete(`/v1/sandboxes/${id}`, { expect: 204 });
    await create(tenant);
  });

  test('memory and disk are sums of limits, and a tenant above a lowered quota can still shrink', async (t) => {
    const tenant = await createTenant(t, { max_memory_mb: 600, max_disk_mb: 300 });
    const resize = (id, limits) => tenant.admin.patch(`/v1/sandboxes/${id}`, { limits });
    const [a, b] = await Promise.all([0, 1].map(() => create(tenant, { limits: { memory_mb: 256, disk_mb: 128 } })));
    assert.deepEqual(await usage(tenant), { sandboxes: 2, awake_sandboxes: 2, always_on_sandboxes: 0, memory_mb: 512, disk_mb: 256, snapshots: 0, history_mb: 0, streams: 0 });

    await exceeds('max_disk_mb', tenant.admin.post('/v1/sandboxes', { limits: { memory_mb: 64, disk_mb: 64 } }));
    await exceeds('max_disk_mb', resize(a.id, { disk_mb: 200 }));
    await exceeds('max_memory_mb', resize(a.id, { memory_mb: 400 }));
    const both = await Promise.all([a, b].map(({ id }) => resize(id, { memory_mb: 320 })));
    assert.deepEqual(both.map(({ status }) => status).sort(), [200, 403]);

    await api.patch(tenant.path, { policy: { max_memory_mb: 100, max_disk_mb: 100 } }, { expect: 200 });
    assert.equal((await resize(a.id, { memory_mb: 200, disk_mb: 120 })).status, 200);
    await tenant.admin.post(`/v1/sandboxes/${a.id}/pause`, {}, { expect: 200 });
    await exceeds('max_memory_mb', tenant.admin.post(`/v1/sandboxes/${a.id}/start`));
  });

  test('at the cap on awake sandboxes an idle one makes way, and one in use does not', async (t) => {
    const tenant = await createTenant(t, { max_awake_sandboxes: 1 });
    const sleepOf = async ({ id }) => (await tenant.admin.get(`/v1/sandboxes/${id}`)).body.sleep;
    const first = await create(tenant, { runtime_preset: 'static' });
    const second = await create(tenant, { idle_policy: 'always_on' });
    assert.equal(await sleepOf(first), 'paused');

    await exceeds('max_awake_sandboxes', tenant.admin.post(`/v1/sandboxes/${first.id}/exec`, { cmd: ['true'] }));
    await exceeds('max_awake_sandboxes', tenant.admin.post('/v1/sandboxes', BLANK));
    assert.equal((await preview(first.id)).headers['x-wake-error'], 'quota_exceeded');

    await tenant.admin.patch(`/v1/sandboxes/${second.id}`, { idle_policy: 'sleep' }, { expect: 200 });
    assert.equal((await preview(first.id)).status, 200);
    assert.equal(await sleepOf(second), 'paused');
    await eventually(async () => (await usage(tenant)).sandboxes === 2);
  });

  test('streams and terminals are counted until they close, and other calls go on', async (t) => {
    const tenant = await createTenant(t, { max_streams: 2 });
    const { id } = await create(tenant);
    const events = await tenant.admin.stream('GET', '/v1/events');
    const socket = new WebSocket(`ws://${hostname}:${port}/v1/sandboxes/${id}/terminal`, { headers: tenant.admin.headers });
    await once(socket, 'open');

    await tenant.admin.get('/v1/events', { expect: 429 });
    await tenant.admin.post(`/v1/sandboxes/${id}/exec`, { cmd: ['true'] }, { expect: 429 });
    assert.equal((await usage(tenant)).streams, 2);
    events.destroy();
    socket.close();
    await eventually(async () => (await usage(tenant)).streams === 0);
    await tenant.admin.post(`/v1/sandboxes/${id}/exec`, { cmd: ['true'] }, { expect: 200 });
  });
});

test("a tenant's request rate is its own", async (t) => {
  const [tenant, neighbour] = [await createTenant(t, { max_requests_per_minute: 3 }), await createTenant(t)];
  const replies = await Promise.all(Array.from({ length: 10 }, () => tenant.admin.get('/v1/sandboxes')));
  const refused = replies.filter(({ status }) => status === 429);
  assert.equal(refused.length, 7);
  assert.ok(refused.every(({ headers }) => headers['retry-after'] > 0 && headers['retry-after'] <= 20));

  for (const caller of [neighbour.admin, tenant.operator]) await caller.get('/v1/sandboxes', { expect: 200 });
  await api.patch(tenant.path, { policy: { max_requests_per_minute: null } }, { expect: 200 });
  await eventually(() => tenant.admin.get('/v1/sandboxes', { expect: 200 }));
});

test("a sandbox's tokens leave the tenant half of its request rate", async (t) => {
  const tenant = await createTenant(t, { max_requests_per_minute: 4 });
  const { body: sandbox } = await tenant.operator.post('/v1/sandboxes', BLANK, { expect: 201 });
  const token = await createToken(tenant.operator, sandbox.id);
  const replies = await Promise.all(Array.from({ length: 10 }, () => token.get(`/v1/sandboxes/${sandbox.id}`)));

  assert.equal(replies.filter(({ status }) => status === 200).length, 2);
  await tenant.admin.get('/v1/sandboxes', { expect: 200 });
});

const sockets = [];
after(() => sockets.forEach((socket) => socket.destroy()));

/** Sends bytes to the API. `closed` resolves, with all that came back, when the server hangs up. */
async function send(...pieces) {
  const socket = net.connect(port, hostname).on('error', () => {});
  sockets.push(socket);
  let received = '';
  socket.on('data', (bytes) => (received += bytes));
  const closed = new Promise((resolve) => socket.once('close', () => resolve(received)));
  await once(socket, 'connect');
  for (const piece of pieces) socket.write(piece);
  return { socket, closed };
}

const head = (...lines) => ['POST /v1/runtime/manifest/validate HTTP/1.1', 'Host: localhost', ...lines, '', ''].join('\r\n');

test('a large body is refused before it arrives, unless its head has a credential', async (t) => {
  const large = `Content-Length: ${20 * MIB}`;
  for (const pieces of [
    [head(large)],
    [head(large, 'Authorization: Bearer sk_wrong'), 'x'.repeat(MIB)],
    [head(large, 'Expect: 100-continue')],
    [head('Transfer-Encoding: chunked'), `${MIB.toString(16)}\r\n`, 'x'.repeat(MIB)],
    [head('Content-Length: 0', `Authorization: Bearer ${api.token}`), head(large)],
  ]) assert.match(await (await send(...pieces)).closed, /HTTP\/1.1 401 [^]*\{"error":"unauthorized"\}\n$/);
  assert.match(await (await send(head(`Padding: ${'x'.repeat(100_000)}`).trimEnd())).closed, /^HTTP\/1.1 413/);

  await createTenant(t, { cors_origins: ['https://site.test'] });
  const fromPage = async (origin) => (await send(head(large, `Origin: ${origin}`))).closed;
  assert.match(await fromPage('https://site.test'), /^Access-Control-Allow-Origin: https:\/\/site\.test\r$/m);
  assert.doesNotMatch(await fromPage('https://other.test'), /Access-Control/);

  const body = Buffer.alloc(20 * MIB);
  const viaGateway = await request(process.env.EDGE_BUILTIN, '/v1/auth/login', { body, headers: { host: 'api.preview.localhost' } });
  assert.equal(viaGateway.status, 401);
});

describe('unfinished requests', { concurrency: true }, () => {
  test("a stranger's has a deadline, and a tenant's may be slower", async () => {
    const body = JSON.stringify({ manifest: `# ${'x'.repeat(MIB)}` });
    const known = await send(head(`Content-Length: ${body.length}`, `Authorization: Bearer ${api.token}`, 'Connection: close'), body.slice(0, -1));
    const strangers = [await send('GET /healthz HTTP/1.1\r\nHo'), await send(head('Content-Length: 100'), '{')];
    assert.deepEqual(await Promise.all(strangers.map(({ closed }) => closed)), ['', '']);
    known.socket.write(body.slice(-1));
    assert.match(await known.closed, /^HTTP\/1.1 200/);
  });

  test("a tenant's share a budget", async (t) => {
    const { admin } = await createTenant(t);
    const body = Buffer.alloc(25 * MIB - 1);
    const uploads = [];
    for (let i = 0; i < 12; i++) uploads.push(await send(head(`Content-Length: ${25 * MIB}`, `Authorization: Bearer ${admin.token}`), body));
    assert.match(await Promise.race(uploads.map(({ closed }) => closed)), /^HTTP\/1.1 429/);
    await api.post('/v1/runtime/manifest/validate', { manifest: `# ${'x'.repeat(MIB)}` }, { expect: 200 });
  });
});

test("strangers' unfinished heads share a budget, from which the oldest are dropped", async () => {
  const unfinished = head(`Padding: ${'x'.repeat(60_000)}`, 'Connection: close').trimEnd();
  const strangers = [];
  for (let i = 0; i < 700; i++) strangers.push(await send(unfinished));
  await strangers[0].closed;
  strangers.at(-1).socket.write('\r\n\r\n');
  assert.match(await strangers.at(-1).closed, /^HTTP\/1.1 401/);
});

test("with every connection taken by strangers, the oldest make way and tenants' streams stay", async (t) => {
  const events = await api.stream('GET', '/v1/events');
  t.after(() => events.destroy());
  const oldest = await send();
  for (let batch = 0; batch < 101; batch++) await Promise.all(Array.from({ length: 100 }, () => send()));
  await oldest.closed;
  await anonymous.get('/healthz', { expect: 200 });
  assert.equal((await usage({ admin: api })).streams, 1);
});
