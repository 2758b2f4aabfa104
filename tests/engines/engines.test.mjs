// The server on other engines and OCI runtimes. Homes are plain folders here, not btrfs.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import {
  api,
  changeEnvironment,
  containerOf,
  createSandbox,
  eventually,
  exec,
  importBusybox,
  otherTenant,
  posixSh,
  preview,
  run,
  writeFiles,
} from '../lib/index.mjs';

const IMAGE = 'test-busybox:1';
const FIRST_REMAPPED_ID = 200000;
const SITE = { 'index.html': 'served', 'sandbox.yaml': 'version: 1\nweb:\n  command: httpd -f -p 3000\n  port: 3000\n' };

const host = (...args) => run(fileURLToPath(new URL('host', import.meta.url)), ...args);
const serve = (...settings) => host('serve', `SANDBOXD_IMAGE=${IMAGE}`, ...settings);
const act = (id, action, owner = api) => owner.post(`/v1/sandboxes/${id}/${action}`, {}, { expect: 200 });
const ownerOnHost = (id, path) => statSync(`${process.env.ENGINES_DIR}/data/volumes/${id}/${path}`).uid;
const isGvisor = async (id, owner) => /gVisor/.test((await exec(id, ['dmesg'], {}, owner)).stdout);

function withEngine(...command) {
  before(async () => {
    await host(...command);
    await importBusybox(IMAGE);
    await serve();
  });
  after(() => host('stop'));
}

/** Runs a command and a preview, which wakes the sandbox from a pause and from a stop. */
async function assertWorks(id, owner = api, visit = preview) {
  assert.equal(await posixSh(id, 'id -u', owner), '1000');
  await writeFiles(id, SITE, owner);
  await eventually(async () => (await preview(id)).text === 'served');
  for (const action of ['pause', 'stop']) {
    await act(id, action, owner);
    assert.equal((await visit(id)).text, 'served', `after a ${action}`);
  }
  assert.ok((await owner.get(`/v1/sandboxes/${id}/stats`, { expect: 200 })).body.memory_bytes > 0);
}

// Under Debian 12's gVisor, busybox's httpd hangs up on a request that comes some milliseconds after its connection.
const previewPastHangUps = (id) =>
  eventually(async () => {
    const reply = await preview(id);
    return !/^The app failed: it closed/.test(reply.text) && reply;
  });

describe('gVisor', () => {
  withEngine('docker');

  test('a tenant can be given it', async (t) => {
    await api.patch('/v1/tenants/other', { policy: { runtime: 'runsc', root_profile: true } }, { expect: 200 });
    const { id } = await createSandbox(t, {}, otherTenant);
    assert.equal(await isGvisor(id, otherTenant), true);
    await assertWorks(id, otherTenant, previewPastHangUps);
    assert.equal(await isGvisor((await createSandbox(t)).id), false);

    await changeEnvironment(id, { profile: 'root' }, { owner: otherTenant });
    await posixSh(id, 'sudo sh -c "echo kept >/etc/note"', otherTenant);
    await act(id, 'stop', otherTenant);
    assert.equal(await posixSh(id, 'cat /etc/note', otherTenant), 'kept');
  });

  test('a runtime that the engine lacks is named, and none takes its place', async () => {
    await api.patch('/v1/tenants/other', { policy: { runtime: 'kata' } }, { expect: 200 });
    assert.match((await otherTenant.post('/v1/sandboxes', {})).body.error.message, /kata/);
  });

  test('SANDBOXD_RUNTIME gives it to everyone', async (t) => {
    await serve('SANDBOXD_RUNTIME=runsc');
    assert.equal(await isGvisor((await createSandbox(t)).id), true);
  });
});

describe('Docker with userns-remap', () => {
  withEngine('docker', '--userns-remap=nobody:nogroup');

  test('sandboxes work, and keep the remapping', async (t) => {
    const { id } = await createSandbox(t);
    await assertWorks(id);
    assert.deepEqual((await posixSh(id, 'cat /proc/self/uid_map')).split(/\s+/), ['0', `${FIRST_REMAPPED_ID}`, '65536']);
    assert.equal(ownerOnHost(id, 'workspace/app/index.html'), FIRST_REMAPPED_ID + 1000);
  });

  test('a writable root is copied file by file, and outlasts a change of the remapping', async (t) => {
    const { id } = await createSandbox(t, { profile: 'root' });
    await posixSh(id, `sudo sh -c 'touch /etc/note ~sandbox/by-root; chown nobody /etc/note; rm -r /etc/issue /var/lib/old; mkdir /var/lib/old'`);
    assert.equal(ownerOnHost(id, 'by-root'), FIRST_REMAPPED_ID);
    const { body: copy } = await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 201 });
    const state = 'stat -c %U /etc/note /var/lib/old; ls /etc/issue /var/lib/old/* 2>/dev/null || true';
    assert.equal(await posixSh(copy.id, state), 'nobody\nroot');

    await act(copy.id, 'stop');
    await serve('SANDBOXD_USERNS=host');
    assert.equal(await posixSh(copy.id, state), 'nobody\nroot');
    assert.equal(ownerOnHost(copy.id, 'workspace'), 1000);
  });
});

describe('Podman', () => {
  withEngine('podman');

  test('sandboxes work, and cannot reach each other', async (t) => {
    const [first, second] = [await createSandbox(t), await createSandbox(t)];
    await assertWorks(first.id);
    const { IPAddress } = (await containerOf(first.id)).NetworkSettings.Networks.sandboxd_net;
    // The firewall knows a sandbox's frames by this.
    const mac = await posixSh(first.id, 'cat /sys/class/net/eth0/address');
    assert.equal(mac.split(':').slice(2).map((byte) => parseInt(byte, 16)).join('.'), IPAddress);
    const fetchPage = ['timeout', '2', 'wget', '-qO-', `http://${IPAddress}:3000/`];
    assert.equal((await exec(first.id, fetchPage)).stdout, 'served');
    assert.equal((await exec(second.id, fetchPage)).stdout, '');
    assert.match(await posixSh(second.id, 'grep -E "^(CapBnd|NoNewPrivs)" /proc/self/status'), /^CapBnd:\s+0+\nNoNewPrivs:\s+1$/);
    assert.match((await exec(second.id, ['touch', '/etc/note'])).stderr, /Read-only/);
  });

  test('limits change, and a restarted server adopts its sandboxes', async (t) => {
    const { id } = await createSandbox(t);
    const memory = () => posixSh(id, 'cat /sys/fs/cgroup/memory.max 2>/dev/null || cat /sys/fs/cgroup/memory/memory.limit_in_bytes');
    await api.patch(`/v1/sandboxes/${id}`, { limits: { memory_mb: 200 } }, { expect: 200 });
    assert.equal(await memory(), `${200 << 20}`);
    await posixSh(id, 'touch /tmp/alive');
    await serve();
    await posixSh(id, 'test -e /tmp/alive');
    await act(id, 'stop');
    assert.equal(await memory(), `${200 << 20}`);
  });

  test('a Dockerfile is built, and the root profile is refused', async (t) => {
    const { id } = await createSandbox(t);
    await writeFiles(id, { Dockerfile: `FROM ${IMAGE}\nCOPY Dockerfile /etc/recipe\nLABEL traefik.enable=true` });
    await changeEnvironment(id, { dockerfile: 'Dockerfile' });
    assert.match(await posixSh(id, 'cat /etc/recipe'), /^FROM/);
    assert.match((await api.post('/v1/sandboxes', { profile: 'root' }, { expect: 501 })).body.error.message, /Podman/);
  });
});
