// The server against Docker and Traefik: outages, meddling by hand, restarts and label routes.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { before, test } from 'node:test';
import {
  api,
  containerOf,
  createSandbox,
  docker,
  eventually,
  preview,
  previewHost,
  restartStack,
  sh,
  stack,
} from '../lib/index.mjs';

const { DATA_DIR, SANDBOX_IMAGE, SANDBOXD_CONTAINER } = process.env;
const TRAEFIK_CONTAINER = 'sandboxd-traefik-1';
const UNKNOWN_ID = '01HZX3K9ABCDEFGHJKMNPQRSTV';

let id;
const act = (action, sandbox = id) => api.post(`/v1/sandboxes/${sandbox}/${action}`, undefined, { expect: 200 });
const read = async (sandbox = id) => (await api.get(`/v1/sandboxes/${sandbox}`, { expect: 200 })).body;
const untilReady = () => eventually(() => api.get('/readyz', { expect: 200 }));
const addressOf = (container) => container.NetworkSettings.Networks.sandboxd_net.IPAddress;

before(async () => {
  ({ id } = await createSandbox(null));
  await sh(id, 'echo kept >~/note');
});

test('with Docker down calls give 503, and the server recovers by itself', async (t) => {
  const { StartedAt } = (await containerOf(id)).State;
  t.after(() => stack('engine', 'start'));
  await stack('engine', 'stop');
  await eventually(() => api.get('/readyz', { expect: 503 }));

  for (const path of ['/v1/sandboxes', `/v1/sandboxes/${id}/stop`]) {
    const { body } = await api.post(path, {}, { expect: 503 });
    assert.match(body.error.message, /Docker/);
  }
  await api.get('/healthz', { expect: 200 });
  assert.equal((await preview(id)).status, 200);

  await stack('engine', 'start');
  await untilReady();
  assert.equal(await sh((await createSandbox(t)).id, 'echo new'), 'new');
  assert.equal((await containerOf(id)).State.StartedAt, StartedAt);
});

// After the engine's restart, so Traefik must have found its new socket.
test('the label route alone serves a preview, and wakes it from a pause and a stop', async (t) => {
  const since = new Date().toISOString();
  const file = `${DATA_DIR}/traefik/gateway.yml`;
  // Traefik's own 404, as against the gateway's.
  const isUnrouted = async (sandbox) => (await preview(sandbox)).text === '404 page not found\n';

  assert.equal(await isUnrouted(UNKNOWN_ID), false);
  const routes = readFileSync(file, 'utf8');
  const replace = (text) => {
    writeFileSync(`${file}.new`, text);
    renameSync(`${file}.new`, file);
  };
  replace(routes.replace(/^ {4}sandboxd-catch-all:\n( {6}.*\n)+/m, ''));
  t.after(() => replace(routes));
  await eventually(() => isUnrouted(UNKNOWN_ID));
  await eventually(async () => !(await isUnrouted(id)));
  assert.equal((await preview(id)).status, 200);

  for (const action of ['pause', 'stop']) {
    await act(action);
    // A new container makes Traefik look at all of them again.
    const later = await createSandbox(t);
    await eventually(async () => !(await isUnrouted(later.id)));
    assert.equal((await read()).status, 'stopped');
    assert.equal((await preview(id)).status, 200, `${previewHost(id)} after a ${action}`);
  }
  assert.doesNotMatch(await docker('logs', '--since', since, TRAEFIK_CONTAINER), /ERR|WRN/);
});

test('a container removed by hand is noticed, and made again with its home and address', async () => {
  const removed = await containerOf(id);
  await docker('rm', '--force', removed.Id);
  await eventually(async () => (await read()).status === 'stopped');

  assert.equal(await sh(id, 'cat ~/note'), 'kept');
  assert.equal(addressOf(await containerOf(id)), addressOf(removed));
});

test('a restarted control plane adopts what it finds, and touches only its own containers', async (t) => {
  const [killed, paused] = await Promise.all([createSandbox(t), createSandbox(t)]);
  const running = await containerOf(id);
  const labels = ['managed=true', 'installation=another', `id=${UNKNOWN_ID}`].map((label) => `--label=sandboxd.${label}`);
  const foreign = await docker('create', ...labels, SANDBOX_IMAGE, 'true');
  t.after(() => docker('rm', foreign));

  await docker('kill', SANDBOXD_CONTAINER);
  await docker('kill', (await containerOf(killed.id)).Id);
  await docker('pause', (await containerOf(paused.id)).Id);
  await docker('start', SANDBOXD_CONTAINER);
  await untilReady();

  assert.equal((await read(killed.id)).sleep, 'stopped');
  assert.equal((await read(paused.id)).sleep, 'paused');
  assert.equal((await read()).status, 'running');
  for (const sandbox of [id, killed.id, paused.id]) assert.equal(await sh(sandbox, 'echo alive'), 'alive');
  assert.equal((await containerOf(id)).State.StartedAt, running.State.StartedAt);
  assert.equal(await docker('inspect', '--format', '{{.State.Status}}', foreign), 'created');
});

test('a stopped container is reused until its configuration is out of date', async (t) => {
  const first = await containerOf(id);
  await act('stop');
  await act('start');
  assert.equal((await containerOf(id)).Id, first.Id);

  await act('stop');
  t.after(() => restartStack());
  await restartStack({ SANDBOXD_DNS: process.env.INTERNET_OTHER_ADDRESS });
  assert.equal(await sh(id, 'cat ~/note'), 'kept');
  assert.deepEqual((await containerOf(id)).HostConfig.Dns, [process.env.INTERNET_OTHER_ADDRESS]);
  assert.equal(await sh(id, 'cat /etc/resolv.conf'), `nameserver ${process.env.INTERNET_OTHER_ADDRESS}`);
});

test('a missing image is named, and leaves nothing behind', async (t) => {
  t.after(() => restartStack());
  await restartStack({ SANDBOXD_IMAGE: 'no-such-image:1' });
  const volumes = () => readdirSync(`${DATA_DIR}/volumes`);
  const known = volumes();

  const { body } = await api.post('/v1/sandboxes', {}, { expect: 400 });
  assert.match(body.error.message, /the image 'no-such-image:1' is not on this host/);
  await eventually(() => volumes().every((name) => known.includes(name)));
});
