// Faults of the host: of the engine, Traefik, the firewall and the disk, and a reboot. The host is the test stack's.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterEach, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, containerOf, createSandbox, docker, eventually, exec, preview, run, sh, stack } from '../lib/index.mjs';
import { seededRandom } from '../lib/random.mjs';
import { attempt, OPERATIONS } from './faults/operations.mjs';
import { act, assertConsistent, BLANK, networkOf, OK, readState, startSentry, TRAEFIK_CONTAINER, untilReady } from './faults/world.mjs';

const { DATA_DIR, GATEWAY_CONTAINER, SANDBOXD_CONTAINER, SEED = 1 } = process.env;
const ENGINE_STATE = `${DATA_DIR}/../exec`;
const SERVICES = [TRAEFIK_CONTAINER, GATEWAY_CONTAINER, SANDBOXD_CONTAINER];
const random = seededRandom(SEED);

let sentry;
let operations;

before(async () => {
  const setUp = [OPERATIONS.create, OPERATIONS.sleep, OPERATIONS.remove].map((operation) => operation(random));
  [sentry, ...operations] = await Promise.all([startSentry(), ...setUp]);
});

afterEach(async () => {
  await assertConsistent();
  await sentry.assertIsolated();
});

/** Has the fault strike while a create, a pause or stop, and a delete are under way, and checks them once it is over. */
async function duringOperations(fault, outcome) {
  const rounds = [];
  for (const prepare of operations) rounds.push(await prepare());
  const replies = Promise.all(rounds.map((round) => attempt(round.run)));
  replies.catch(() => {});
  await sleep(random() * 150);
  await fault();
  await untilReady();
  await Promise.all((await replies).map((reply, index) => rounds[index].check(reply, outcome)));
}

const serves = async (id) => (await preview(id)).status === 200;
const fetches = async (url) => (await exec(sentry.id, ['curl', '--silent', '--max-time', '1', url])).exit_code === 0;

function keepIptables(t) {
  const rules = execFileSync('iptables-save');
  t.after(() => execFileSync('iptables-restore', { input: rules }));
}

test('a restart of Docker and Traefik interrupts only a sandbox that it left half paused', async (t) => {
  t.after(() => stack('engine', 'start'));
  const { StartedAt } = (await containerOf(sentry.id)).State;
  const { id: halfPaused } = await createSandbox(t, BLANK);
  const { Id: container } = await containerOf(halfPaused);
  await act(sentry.neighbour, 'pause');
  await duringOperations(async () => {
    await stack('engine', 'stop');
    await run('ctr', '--address', `${ENGINE_STATE}/containerd.sock`, '--namespace=moby', 'task', 'pause', container);
    await stack('engine', 'start');
    await docker('restart', '--time=0', TRAEFIK_CONTAINER);
  });
  assert.ok(await serves(sentry.neighbour));
  assert.equal((await containerOf(sentry.id)).State.StartedAt, StartedAt);
  assert.equal(await sh(halfPaused, 'echo alive'), 'alive');
  await act(halfPaused, 'pause');
});

test('a hung engine fails its calls with the cause, while awake sandboxes go on', async (t) => {
  const { id } = await createSandbox(t, BLANK);
  const engine = Number(readFileSync(`${ENGINE_STATE}/docker.pid`, 'utf8'));
  assert.match(readFileSync(`/proc/${engine}/cmdline`, 'utf8'), new RegExp(`dockerd.*${process.env.DOCKER_HOST}`));

  await duringOperations(async () => {
    process.kill(engine, 'SIGSTOP');
    // Not in t.after, which runs only after the hooks that need Docker.
    try {
      const [pause, served, said] = await Promise.all([
        act(id, 'pause', { expect: 503 }),
        serves(sentry.neighbour),
        sh(sentry.id, 'echo alive'),
      ]);
      assert.match(pause.body.error.message, /Docker does not answer/);
      assert.deepEqual([served, said], [true, 'alive']);
    } finally {
      process.kill(engine, 'SIGCONT');
    }
  });
  await assertConsistent();
  assert.equal(await sh(id, 'echo alive'), 'alive');
});

test('containers removed by hand come back: an always-on one by itself, a paused one when it is visited', async () => {
  await act(sentry.neighbour, 'pause');
  const removed = await Promise.all([sentry.id, sentry.neighbour].map(async (id) => (await containerOf(id)).Id));
  await docker('rm', '--force', ...removed);
  assert.ok(await serves(sentry.neighbour));
  await eventually(async () => (await containerOf(sentry.id)).State.Running);
});

test('flushes of the firewall open nothing and fail nothing', async (t) => {
  keepIptables(t);
  await duringOperations(async () => {
    for (let flush = 0; flush < 10; flush++) await run('nft', 'flush', 'ruleset').then(() => sleep(random() * 100));
  });
  await eventually(() => fetches('http://internet.test/'));
});

test("a host firewall that drops by default needs only the installer's one rule", async (t) => {
  const { Gateway } = await networkOf(sentry.id);
  const allow = (...match) => run('iptables', '--append', 'INPUT', ...match, '--jump', 'ACCEPT');
  keepIptables(t);
  t.after(() => run('iptables', '--policy', 'INPUT', 'ACCEPT').then(() => run('iptables', '--flush', 'INPUT')));
  await allow('--in-interface', 'lo');
  await allow('--match', 'conntrack', '--ctstate', 'ESTABLISHED,RELATED');
  await duringOperations(() => run('iptables', '--policy', 'INPUT', 'DROP'));

  assert.ok(await serves(sentry.neighbour));
  assert.equal(await fetches(`http://${Gateway}:9100/`), false);
  await allow('--in-interface', 'sbxd0', '--protocol', 'tcp', '--dport', '9100');
  await eventually(() => fetches(`http://${Gateway}:9100/`));
});

test('after a reboot an always-on sandbox starts behind the firewall, and the others wake', async (t) => {
  t.after(() => stack('engine', 'start'));
  await sh(sentry.neighbour, 'echo kept > app/note');
  await act(sentry.neighbour, 'pause');
  await duringOperations(async () => {
    await docker('kill', ...SERVICES);
    // The engine may still be starting or removing one.
    await eventually(async () => {
      const running = await docker('ps', '--quiet', '--filter=label=sandboxd.id');
      if (running) await docker('kill', ...running.split('\n'));
      return !running;
    });
    await stack('engine', 'stop');
    await run('nft', 'flush', 'ruleset');
    await run('ip', 'link', 'delete', 'sbxd0');
    await stack('engine', 'start');
    await docker('start', ...SERVICES);
  }, { rebooted: true });
  await eventually(async () => (await readState(sentry.id)) === 'running');
  assert.equal(await readState(sentry.neighbour), 'stopped');
  assert.equal((await preview(sentry.neighbour, '/note')).text, 'kept\n');
  await eventually(() => fetches('http://internet.test/'));
});

/** Takes all free room of the file system with a file, and resolves with a function that gives it back. */
async function fill(t, file) {
  const release = () => rmSync(file, { force: true });
  t.after(release);
  await run('bash', '-c', 'at=0; for size in $((1 << 30)) $((1 << 24)) $((1 << 18)) 4096; do while fallocate -o $at -l $size "$0"; do at=$((at + size)); done; done', file);
  return release;
}

test('on a full volume writes fail with the cause, and work again once there is room', async (t) => {
  const [{ id }, { id: doomed }] = await Promise.all([createSandbox(t, BLANK), createSandbox(t, BLANK)]);
  const write = (options) => api.call('PUT', `/v1/sandboxes/${id}/files?path=big`, { body: Buffer.alloc(20 << 20, 1), ...options });
  // Only the stack's own file system may be filled.
  await run('mountpoint', `${DATA_DIR}/volumes`);
  await api.call('PUT', `/v1/sandboxes/${id}/files?path=big`, { body: 'before', ...OK });

  const release = await fill(t, `${DATA_DIR}/volumes/.filler`);
  assert.match((await write({ expect: 507 })).body.error.message, /No space left/);
  assert.equal(await sh(id, 'cat app/big'), 'before');
  const creation = await operations[0]();
  const created = await attempt(creation.run);
  await api.delete(`/v1/sandboxes/${doomed}`, { expect: 204 });

  release();
  await eventually(() => write(OK));
  await creation.check(created);
});

test('a full database acknowledges no change, serves what runs, and catches up by itself', async (t) => {
  const folder = `${DATA_DIR}/db`;
  const aside = mkdtempSync(`${tmpdir()}/database-`);
  async function remount(...command) {
    await docker('kill', SANDBOXD_CONTAINER);
    await docker('wait', SANDBOXD_CONTAINER);
    rmSync(aside, { recursive: true });
    cpSync(folder, aside, { recursive: true });
    // An empty log has no room of its own to reuse.
    await run('python3', '-c', "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA wal_checkpoint(TRUNCATE)')", `${aside}/sandboxd.db`);
    await run(...command, folder);
    await run('find', folder, '-mindepth', '1', '-delete');
    cpSync(aside, folder, { recursive: true });
    await docker('start', SANDBOXD_CONTAINER);
    await untilReady();
  }
  const [{ id: kept }, { id: doomed }] = await Promise.all([createSandbox(null, BLANK), createSandbox(null, BLANK)]);
  const keepAlive = (options) => api.post(`/v1/sandboxes/${kept}/keepalive`, { until: Math.floor(Date.now() / 1000) + 600 }, options);
  const FULL = { expect: 507 };

  await remount('mount', '--types=tmpfs', '--options=size=32m,mode=700', 'tmpfs');
  try {
    const release = await fill(t, `${folder}/filler`);
    await api.patch(`/v1/sandboxes/${kept}`, { env: { NAME: 'value' } }, FULL);
    await keepAlive(FULL);
    assert.match((await api.post('/v1/sandboxes', BLANK, FULL)).body.error.message, /disk is full/);
    await api.delete(`/v1/sandboxes/${doomed}`, FULL);
    assert.ok(await serves(sentry.neighbour));
    assert.equal(await sh(kept, 'echo alive'), 'alive');

    release();
    await keepAlive(OK);
  } finally {
    await remount('umount', '--lazy');
    rmSync(aside, { recursive: true });
  }
  assert.ok((await api.get(`/v1/sandboxes/${kept}`, OK)).body.keepalive_until);
  await api.get(`/v1/sandboxes/${doomed}`, { expect: 404 });
});
