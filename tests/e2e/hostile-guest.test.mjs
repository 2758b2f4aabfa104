// A tenant can replace its guest. Here the stack's firewall sends a sandbox's guest port to a stand-in on loopback,
// which lies, stalls and floods.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { afterEach, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, containerOf, createSandbox, eventually, otherTenant, preview, run, sh, startTask } from '../lib/index.mjs';
import { act, BLANK, listSandboxes, networkOf, OK, readState } from './faults/world.mjs';

const GUEST_PORT = 61000;
const TABLE = ['ip', 'stand_in_guest'];
const HONEST = { web_port: 3000, preview: { status: 'ready' }, processes: [] };
const STALL = () => {};

let bystander;
before(async () => ({ id: bystander } = await createSandbox(null, BLANK, otherTenant)));

const assertOthersServed = async () => assert.equal(await sh(bystander, 'echo alive', {}, otherTenant), 'alive');
afterEach(assertOthersServed);

const line = (json) => `${JSON.stringify(json)}\n`;
const answer = (json) => (_, response) => response.end(line(json));
const listed = async (id) => (await listSandboxes()).find((sandbox) => sandbox.id === id);

/** A running sandbox with a stand-in guest. `routes` holds handlers by a path's first segment, and can be changed. */
async function createImpostor(t, overrides = {}) {
  const { id } = await createSandbox(t, BLANK);
  const { IPAddress } = await networkOf(id);
  const routes = { config: answer(HONEST), status: answer(HONEST), watch: STALL, other: answer({}), ...overrides };
  const server = http.createServer((request, response) => (routes[request.url.split(/[/?]/)[1]] ?? routes.other)(request.resume(), response));
  server.on('connection', (socket) => socket.on('error', () => {}));
  await act(id, 'stop');
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close().closeAllConnections();
    return run('nft', 'delete', 'table', ...TABLE);
  });
  const rule = `ip daddr ${IPAddress} tcp dport ${GUEST_PORT} dnat to 127.0.0.1:${server.address().port}`;
  await run('nft', `table ${TABLE.join(' ')} { chain output { type nat hook output priority -100; ${rule}; }; }`);
  await act(id, 'start');
  return { id, routes, path: `/v1/sandboxes/${id}` };
}

/** A handler that writes `text` again and again, as fast as it is taken; it counts the `bytes`. */
function flood(text, head = 'HTTP/1.1 200 OK\r\n\r\n') {
  const chunk = Buffer.from(text.repeat(Math.ceil(65536 / text.length)));
  function handler({ socket }) {
    const write = () => socket.write(chunk, (error) => !error && (handler.bytes += chunk.length) < 2 ** 30 && setImmediate(write));
    socket.write(head);
    write();
  }
  handler.bytes = 0;
  return handler;
}

const raw = (text) => ({ socket }) => socket.end(text, 'latin1');
const withBody = (status, body) => raw(`HTTP/1.1 ${status} X\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`);

const LIES = {
  'no HTTP': raw('\0\xff\r\n\r\n'),
  'a hang-up': raw(''),
  'a short body': raw('HTTP/1.1 500 X\r\nContent-Length: 99\r\n\r\n{'),
  'a negative length': raw('HTTP/1.1 200 OK\r\nContent-Length: -5\r\n\r\n['),
  'endless headers': flood('X-A: b\r\n', 'HTTP/1.1 200 OK\r\n'),
  'endless interim replies': flood('HTTP/1.1 103 Early Hints\r\n\r\n', ''),
  'an endless refusal': flood('x', 'HTTP/1.1 400 X\r\n\r\n'),
  'an unknown status': withBody(999, '{}'),
  'a demand to log in': withBody(401, line({ error: { code: 'unauthorized', message: 'log in again' } })),
  'deep JSON': withBody(404, '['.repeat(50_000)),
};

test('replies that make no sense become errors that blame the sandbox', async (t) => {
  const { id, routes, path } = await createImpostor(t);
  for (const [name, lie] of Object.entries(LIES)) {
    routes.status = routes.other = lie;
    assert.equal(await readState(id), 'running', name);
    const { status, body } = await api.post(`${path}/exec`, { cmd: ['true'] });
    assert.deepEqual([status, body.error.code], [502, 'sandbox_unavailable'], name);

    // A visitor is kept waiting for the app, and may leave.
    const leaving = new AbortController();
    routes.tunnel = (request) => {
      request.socket.on('close', () => leaving.abort());
      lie(request);
    };
    const visit = await preview(id, '/', { signal: leaving.signal }).catch((error) => error);
    assert.ok(visit.name === 'AbortError' || visit.status >= 500, name);
  }
});

test('a status of the wrong shape or size reaches no reply', async (t) => {
  const { id, routes, path } = await createImpostor(t);
  const statuses = [
    { web_port: GUEST_PORT, preview: [], processes: { a: 1 }, listening_ports: ['a', {}], manifest_error: 7, id: bystander, status: 'x' },
    { web_port: -1e300, preview: { status: 'hacked', error_message: {} }, busy_commands: 'many' },
    { ...HONEST, listening_ports: Array(100_000).fill(1) },
    { ...HONEST, manifest_error: 'x'.repeat(3 << 20) },
  ];
  for (const status of statuses) {
    routes.status = answer(status);
    const { body, text } = await api.get(path, OK);
    assert.deepEqual([body.id, body.status, body.ports], [id, 'running', [3000]]);
    assert.ok(text.length < 10_000 && !text.includes('hacked'), text.slice(0, 1000));
  }
});

test('a port that keeps changing is stored at a bounded rate, and the last one holds', async (t) => {
  let watch;
  const { id } = await createImpostor(t, { watch: (_, response) => (watch = response) });
  await eventually(() => watch !== undefined);
  const start = performance.now();
  const saves = new Set();
  for (let port = 4000; port < 4060; port++) {
    watch.write(line({ ...HONEST, web_port: port }));
    await sleep(30);
    saves.add((await listed(id)).ports.join());
  }
  // The first state, a burst of ten, and one every three seconds.
  assert.ok(saves.size <= 12 + (performance.now() - start) / 3000, `${saves.size} changes`);
  await eventually(async () => assert.deepEqual((await listed(id)).ports, [3000, 4059]));
});

test('floods are held back, and fill neither memory nor the feed', async (t) => {
  const flapping = flood(line(HONEST) + line({ ...HONEST, oom_kills: 1, preview: { status: 'error' } }));
  const { id, routes, path } = await createImpostor(t, { watch: flapping });
  routes.files = flood('x', 'HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n');
  routes.tasks = (request, response) => (request.url.includes('/journal') ? flood('x')(request) : response.end('{}'));

  const unread = await api.stream('GET', `${path}/files/content?path=a`);
  t.after(() => unread.destroy());
  const result = await (await startTask(id, { agent: 'claude-code', prompt: 'Hello' })).result();
  assert.deepEqual([result.status, result.error_message], ['failed', 'the sandbox sent an event that is too large']);
  await assertOthersServed();

  await eventually(async () => {
    const taken = routes.files.bytes;
    await sleep(300);
    return taken > 0 && taken === routes.files.bytes;
  });
  for (const { bytes } of [routes.files, flapping]) assert.ok(bytes > 0 && bytes < 100 << 20, `${bytes} bytes were taken`);
  await act(id, 'stop');
});

test('a silent guest holds up neither a read, a stop nor a delete, and its callers are told', async (t) => {
  const { id, routes, path } = await createImpostor(t);
  let waiting = 0;
  routes.status = routes.other = () => waiting++;
  const calls = Array.from({ length: 20 }, () => api.post(`${path}/exec`, { cmd: ['true'] }));
  await eventually(() => waiting === calls.length);
  await assertOthersServed();
  const [read] = await Promise.all([api.get(path, OK), act(id, 'stop')]);
  assert.equal(read.body.id, id);
  assert.deepEqual(new Set((await Promise.all(calls)).map(({ status }) => status)), new Set([502]));

  waiting = 0;
  routes.config = () => waiting++;
  const wake = act(id, 'start', { expect: 404 });
  await eventually(() => waiting > 0);
  await api.delete(path, { expect: 204 });
  await wake;
  await assert.rejects(containerOf(id), /has no container/);
});

test('a guest that refuses its configuration does not run as if asleep', async (t) => {
  const { id, routes } = await createImpostor(t);
  const refusal = withBody(400, line({ error: { code: 'invalid_request', message: 'no' } }));
  await act(id, 'stop');
  routes.config = refusal;
  await act(id, 'start', { expect: 503 });
  await eventually(() => assert.rejects(containerOf(id), /has no container/));
  assert.equal(await readState(id), 'stopped');
});
