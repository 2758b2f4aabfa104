// What must hold after any fault: nothing is stuck or leaked, and isolation never lapsed.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { networkInterfaces } from 'node:os';
import { after } from 'node:test';
import { api, containerOf, createSandbox, docker, eventually, preview, request, run, sh } from '../../lib/index.mjs';

const { API, DATA_DIR, EDGE, HOST_LAN_ADDRESS, HOST_PUBLIC_ADDRESS, LAN_ADDRESS } = process.env;

// These tests change the firewall, which must be the stack's own.
assert.ok(
  networkInterfaces().internet?.some(({ address }) => address === HOST_PUBLIC_ADDRESS),
  'run this through tests/stack run, or tests/run',
);

export const OK = { expect: 200 };
export const BLANK = { template: 'blank' };
export const TRAEFIK_CONTAINER = 'sandboxd-traefik-1';

export const act = (id, action, options = OK) => api.post(`/v1/sandboxes/${id}/${action}`, undefined, options);
export const stateOf = ({ status, sleep }) => sleep ?? status;
export const readState = async (id) => stateOf((await api.get(`/v1/sandboxes/${id}`, OK)).body);
export const listSandboxes = async () => (await api.get('/v1/sandboxes?limit=200', OK)).body.sandboxes;
export const networkOf = async (id) => (await containerOf(id)).NetworkSettings.Networks.sandboxd_net;

/** Waits for the control plane, and for the way to it through Traefik and the gateway. */
export const untilReady = () =>
  eventually(async () => {
    assert.equal((await request(new URL(API).host, '/readyz')).status, 200);
    assert.equal((await request(EDGE, '/healthz', { headers: { host: 'api.preview.localhost' } })).status, 200);
  }, { interval: 25 });

export const writeManifest = (id, manifest) => sh(id, 'cat > manifest && mv manifest app/sandbox.yaml', { stdin: JSON.stringify(manifest) });

/** A sandbox whose preview serves the files of its app folder. */
export async function createFileServer(t) {
  const { id } = await createSandbox(t, BLANK);
  await writeManifest(id, { web: { command: 'exec python3 -m http.server 3000', port: 3000 } });
  await eventually(async () => (await preview(id)).status === 200);
  return id;
}

const SENTRY = `
import contextlib, socket, sys, time
while True:
    for host, port in (target.split(':') for target in sys.argv[1:]):
        try:
            socket.create_connection((host, int(port)), 0.05).close()
            open('/home/sandbox/breaches', 'a').write(f'{host}:{port} ')
        except OSError:
            pass
    with contextlib.suppress(OSError), open('/home/sandbox/rounds', 'a') as rounds:
        rounds.write('.')
    time.sleep(0.05)`;

/**
 * Starts an always-on sandbox that keeps trying to reach a neighbour, the host and the LAN, all of them stand-ins,
 * from the moment that it starts. Resolves with its `id`, the `neighbour`'s, and `assertIsolated`.
 */
export async function startSentry() {
  const host = net.createServer((socket) => socket.destroy());
  await once(host.listen(0, '0.0.0.0'), 'listening');
  after(() => host.close());
  host.unref();

  const [neighbour, { id }] = await Promise.all([createFileServer(null), createSandbox(null, { ...BLANK, idle_policy: 'always_on' })]);
  const { IPAddress, Gateway } = await networkOf(neighbour);
  const targets = [`${IPAddress}:3000`, `${LAN_ADDRESS}:80`, ...[Gateway, HOST_LAN_ADDRESS].map((address) => `${address}:${host.address().port}`)];
  await sh(id, 'cd && touch breaches rounds && cat > sentry.py', { stdin: SENTRY });
  await writeManifest(id, { workers: [{ name: 'sentry', command: `exec python3 ~/sentry.py ${targets.join(' ')}` }] });

  const read = (name) => readFileSync(`${DATA_DIR}/volumes/${id}/${name}`, 'utf8');
  async function assertIsolated() {
    const rounds = read('rounds').length;
    await eventually(() => read('rounds').length > rounds, { interval: 20 });
    assert.equal(read('breaches'), '');
  }
  await assertIsolated();
  return { id, neighbour, assertIsolated };
}

async function containerStates() {
  const lines = await docker('ps', '--all', '--filter=label=sandboxd.id', '--format={{.Label "sandboxd.id"}} {{.State}}');
  return lines.split('\n').filter(Boolean).map((line) => line.split(' '));
}

async function admittedAddresses() {
  const { nftables } = JSON.parse(await run('nft', '--json', 'list', 'set', 'inet', 'sandboxd', 'attached'));
  return nftables.find(({ set }) => set).set.elem ?? [];
}

/** Waits until the API, the engine, the volumes and the firewall all tell of the same sandboxes, none half-made. */
export const assertConsistent = () =>
  eventually(async () => {
    const [sandboxes, containers, addresses, snapshots, apps] = await Promise.all([
      listSandboxes(),
      containerStates(),
      admittedAddresses(),
      api.get('/v1/snapshots', OK).then(({ body }) => body.snapshots),
      api.get('/v1/apps', OK).then(({ body }) => body.apps),
    ]);
    const ids = sandboxes.map(({ id }) => id);
    const live = (pairs) => pairs.filter(([, state]) => !['stopped', 'exited', 'created'].includes(state)).sort();
    assert.deepEqual(live(containers), live(sandboxes.map((sandbox) => [sandbox.id, stateOf(sandbox)])));
    assert.deepEqual(containers.filter(([id]) => !ids.includes(id)), [], 'containers of no sandbox');
    assert.ok(addresses.length <= ids.length, `the firewall admits ${addresses} for ${ids.length} sandboxes`);
    assert.deepEqual(snapshots.filter(({ status }) => status !== 'ready'), []);

    const isAppData = (name) => apps.some(({ id }) => name === `data-${id}`);
    const volumes = readdirSync(`${DATA_DIR}/volumes`).filter((name) => !name.startsWith('.') && !isAppData(name));
    assert.deepEqual(volumes.sort(), [...ids, ...snapshots.map(({ id }) => `snap-${id}`)].sort());
    assert.deepEqual(readdirSync(`${DATA_DIR}/volumes/.work`), []);
  });
