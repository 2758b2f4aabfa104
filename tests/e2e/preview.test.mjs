// Previews of an app that is awake: routing, headers, streams, and apps that misbehave.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { SLEEPS, api, docker, eventually, hostTest, preview, previewHost, request, serverEvents } from '../lib/index.mjs';
import { EDGES, LOOPBACK_PORT, OPEN_PORT, act, echo, openPreview, openSocket, stateOf, testApp } from './preview/fixture.mjs';

const id = await testApp(null);
const patch = (fields) => api.patch(`/v1/sandboxes/${id}`, fields, { expect: 200 });
const MEBIBYTE = Buffer.alloc(1 << 20);

function* mebibytes(count) {
  while (count-- > 0) yield MEBIBYTE;
}

async function gatewayStatus() {
  const pid = await docker('inspect', '--format', '{{.State.Pid}}', process.env.GATEWAY_CONTAINER);
  return readFile(`/proc/${pid}/status`, 'utf8');
}

for (const [name, edge] of Object.entries(EDGES)) {
  test(`through ${name}, each port reaches its own server, on loopback or not`, async (t) => {
    for (const port of [LOOPBACK_PORT, OPEN_PORT]) {
      const headers = { host: previewHost(id, port).toUpperCase(), cookie: 'mine=1' };
      const { body } = await preview(id, '/a%2Fb?c=d', { edge, headers });
      assert.equal(body.port, port);
      assert.equal(body.url, '/a%2Fb?c=d');
      assert.equal(body.headers.host, `localhost:${port}`);
      assert.equal(body.headers['x-forwarded-host'], headers.host);
      assert.equal(body.headers.cookie, 'mine=1');
      assert.equal(body.headers.authorization, undefined);
      await echo(await openSocket(t, id, { edge, port }), 'hello');
    }
  });

  test(`through ${name}, redirects and cookies point at the preview, which can be framed`, async () => {
    const given = { location: 'http://localhost:3000/next', 'set-cookie': 'a=b; Domain=localhost; Path=/', 'x-frame-options': 'DENY' };
    const { headers } = await preview(id, `/headers?${new URLSearchParams(given)}`, { edge });
    assert.equal(headers.location, `http://${previewHost(id)}/next`);
    assert.deepEqual(headers['set-cookie'], ['a=b; Path=/']);
    assert.equal(headers['x-frame-options'], undefined);
  });

  test(`through ${name}, events arrive while their stream is open`, async () => {
    const response = await openPreview(id, '/events?count=2', { edge, headers: { 'accept-encoding': 'gzip' } });
    const seen = [];
    for await (const { data } of serverEvents(response)) if (seen.push(data) === 2) break;
    assert.deepEqual(seen, ['0', '1']);
  });

  test(`through ${name}, broken HTTP fails only its own request`, async () => {
    const heads = ['Content-Length: abc', 'Transfer-Encoding: gzip, chunked', 'Content-Length: 1\r\nContent-Length: 2'];
    for (const bytes of ['', 'garbage', ...heads.map((line) => `HTTP/1.1 200 OK\r\n${line}\r\n\r\n`)]) {
      const reply = await preview(id, `/raw?${new URLSearchParams({ bytes })}`, { edge });
      assert.equal(reply.status, 502, bytes);
      assert.match(reply.text, /not valid HTTP|without an answer/);
    }
    const bytes = 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut';
    await assert.rejects(preview(id, `/raw?${new URLSearchParams({ bytes })}`, { edge }));
    assert.equal((await preview(id, '/', { edge })).status, 200);
  });

  test(`through ${name}, the API answers at its own host`, async () => {
    const headers = { host: 'api.preview.localhost', authorization: `Bearer ${api.token}` };
    assert.equal((await request(edge, `/v1/sandboxes/${id}`, { headers })).body.id, id);
  });
}

test('an app that refuses an upload and hangs up is heard', async () => {
  for (const port of [LOOPBACK_PORT, OPEN_PORT]) {
    const body = Readable.from(mebibytes(256));
    assert.equal((await preview(id, '/refuse', { edge: process.env.EDGE_BUILTIN, port, body })).status, 413, `port ${port}`);
  }
});

hostTest('a gigabyte goes up and down in flat memory, beside peers that never read', async (t) => {
  const peakKib = async () => Number(/VmHWM:\s*(\d+)/.exec(await gatewayStatus())[1]);
  const before = await peakKib();
  const stuck = new AbortController();
  const options = { edge: process.env.EDGE_BUILTIN, signal: stuck.signal };
  t.after(() => stuck.abort());
  openPreview(id, '/stall', { ...options, body: Readable.from(mebibytes(1024)) }).catch(() => {});
  (await openPreview(id, '/download?mebibytes=1000000', options)).on('error', () => {});

  const upload = await preview(id, '/', { port: OPEN_PORT, body: Readable.from(mebibytes(1024)) });
  assert.equal(upload.body.size, 1 << 30);
  let downloaded = 0;
  for await (const chunk of await openPreview(id, '/download?mebibytes=1024')) downloaded += chunk.length;
  assert.equal(downloaded, 1 << 30);
  assert.ok((await peakKib()) - before < 32 * 1024, `the peak rose from ${before} to ${await peakKib()} KiB`);
});

hostTest('the gateway runs without privileges', async () => {
  assert.match(await gatewayStatus(), /^Uid:(\s+65534){4}$[^]*^CapEff:\s+0+$/m);
});

test('only exposed ports are reachable, and a change takes effect at once', async (t) => {
  const socket = await openSocket(t, id, { port: OPEN_PORT });
  const closed = once(socket, 'close');
  await patch({ ports: [LOOPBACK_PORT] });
  await closed;
  for (const port of [OPEN_PORT, 61000]) assert.equal((await preview(id, '/', { port })).status, 404);
  await patch({ ports: [LOOPBACK_PORT, OPEN_PORT] });
  assert.equal((await preview(id, '/', { port: OPEN_PORT })).status, 200);
});

test('an unknown sandbox is not found', async () => {
  const reply = await preview('01ARZ3NDEKTSV4RRFFQ69G5FAV');
  assert.equal(reply.status, 404);
  assert.equal(reply.headers['x-wake-error'], 'not_found');
});

test('a private preview is refused before any wake', async (t) => {
  await patch({ visibility: 'private' });
  await act(id, SLEEPS[0]);
  assert.equal((await preview(id)).status, 401);
  await assert.rejects(openSocket(t, id), /401/);
  assert.match(await stateOf(id), { pause: /paused/, stop: /stopped/ }[SLEEPS[0]]);
  await patch({ visibility: 'public' });
  assert.equal((await preview(id)).status, 200);
});

hostTest('without the control plane, an awake preview answers and a wake is held', async (t) => {
  const sleeper = await testApp(t);
  await act(sleeper, 'stop');
  await docker('stop', process.env.SANDBOXD_CONTAINER);
  const held = preview(sleeper, '/', { body: 'held' });
  try {
    for (const port of [LOOPBACK_PORT, OPEN_PORT]) assert.equal((await preview(id, '/', { port, body: 'x' })).status, 200);
  } finally {
    await docker('start', process.env.SANDBOXD_CONTAINER);
    await eventually(() => api.get('/readyz', { expect: 200 }));
  }
  const reply = await held;
  assert.equal(reply.body.size, 4, reply.text);
});
