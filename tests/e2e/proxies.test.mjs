// A client behind a reverse proxy cannot choose the address that apps, the audit log and the login limits see.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { api, createSandbox, eventually, previewHost, restartStack } from '../lib/index.mjs';
import { read } from '../lib/http.mjs';

const { API, EDGE, HOST_LAN_ADDRESS: REMOTE_PROXY, HOST_PUBLIC_ADDRESS: CLIENT, TOKEN } = process.env;
const LOCAL_PROXY = '127.0.0.1';
const FORGED = '192.0.2.66';
const FORGERIES = [
  {},
  { 'x-forwarded-for': FORGED },
  { 'x-forwarded-for': '127.0.0.1' },
  { 'x-forwarded-for': [FORGED, `${FORGED}, ${REMOTE_PROXY}, ::1`] },
  { 'x-real-ip': FORGED, forwarded: `for=${FORGED}`, x_forwarded_for: FORGED },
  { connection: 'close, X-Forwarded-For' },
];
const ECHO = 'Bun.serve({ port: 3000, fetch: (request) => Response.json(Object.fromEntries(request.headers)) })';

// Proxies add their peer to the list, or add a header line of their own.
const STYLES = {
  appending: (earlier, peer) => [...earlier, peer].join(', '),
  'adding a line': (earlier, peer) => [...earlier, peer],
};

/** Starts a proxy that calls `target` from the address `source`, and resolves with its host:port. */
async function startProxy(t, target, source, style) {
  const proxy = http.createServer((request, response) => {
    const forwarded = style(request.headersDistinct['x-forwarded-for'] ?? [], request.socket.remoteAddress);
    const options = { method: request.method, localAddress: source, agent: false, headers: { ...request.headers, 'x-forwarded-for': forwarded } };
    request.pipe(http.request(`http://${target}${request.url}`, options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close());
  return `127.0.0.1:${proxy.address().port}`;
}

async function send(address, method, path, headers) {
  const outgoing = http.request(`http://${address}${path}`, { method, headers, localAddress: CLIENT, agent: false });
  outgoing.end(method === 'PATCH' ? '{"idle_policy":"sleep"}' : undefined);
  const reply = await read((await once(outgoing, 'response'))[0]);
  assert.equal(reply.status, 200, reply.text);
  return reply.body;
}

async function assertAudited(id, address, expected) {
  for (const forgery of FORGERIES) {
    await send(address, 'PATCH', `/v1/sandboxes/${id}`, { ...forgery, host: 'api.preview.localhost', authorization: `Bearer ${TOKEN}` });
    const [entry] = (await api.get('/v1/audit?limit=1', { expect: 200 })).body.entries;
    assert.deepEqual([entry.path, entry.client_ip], [`/v1/sandboxes/${id}`, expected], JSON.stringify(forgery));
  }
}

async function assertSeen(id, address, expected) {
  await assertAudited(id, address, expected);
  for (const forgery of FORGERIES) {
    const seen = await send(address, 'GET', '/', { ...forgery, host: previewHost(id) });
    assert.equal(seen['x-forwarded-for'], expected, JSON.stringify(forgery));
    assert.ok(!JSON.stringify(seen).includes(FORGED), JSON.stringify(seen));
  }
}

async function startEcho(t, edge) {
  const { id } = await createSandbox(t, { template: 'blank' });
  await api.post(`/v1/sandboxes/${id}/commands`, { cmd: ['bun', '-e', ECHO] }, { expect: 201 });
  await eventually(() => send(edge, 'GET', '/', { host: previewHost(id) }));
  return id;
}

test('by default only a proxy on this host is believed, and only about its own peer', async (t) => {
  const id = await startEcho(t, EDGE);
  await assertSeen(id, EDGE, CLIENT);
  await assertAudited(id, new URL(API).host, CLIENT);
  for (const style of Object.values(STYLES)) {
    await assertSeen(id, await startProxy(t, EDGE, LOCAL_PROXY, style), CLIENT);
    await assertAudited(id, await startProxy(t, new URL(API).host, LOCAL_PROXY, style), CLIENT);
    await assertSeen(id, await startProxy(t, EDGE, REMOTE_PROXY, style), REMOTE_PROXY);
  }
});

for (const edge of ['traefik', 'builtin']) {
  test(`a listed proxy on another host is believed about its own peer, on the ${edge} edge`, async (t) => {
    const address = edge === 'traefik' ? EDGE : '127.0.0.1:8099';
    if (edge === 'builtin') t.after(() => restartStack());
    await restartStack({ SANDBOXD_TRUSTED_PROXIES: `127.0.0.0/8,${REMOTE_PROXY}`, SANDBOXD_EDGE: edge, HTTP_PORT: address.split(':')[1] });
    const id = await startEcho(null, address);
    await assertSeen(id, address, CLIENT);
    for (const style of Object.values(STYLES)) {
      const remote = await startProxy(t, address, REMOTE_PROXY, style);
      await assertSeen(id, remote, CLIENT);
      await assertSeen(id, await startProxy(t, remote, LOCAL_PROXY, style), CLIENT);
    }
  });
}
