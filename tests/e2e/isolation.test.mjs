// What a sandbox can and cannot do to the host and its neighbours. Every address here is a stand-in's.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { networkInterfaces } from 'node:os';
import { after, before, test } from 'node:test';
import { api, containerOf, createSandbox, docker, eventually, exec, request, run, sh } from '../lib/index.mjs';

const { DATA_DIR, HOST_LAN_ADDRESS, HOST_PUBLIC_ADDRESS, INTERNET_ADDRESS, LAN_ADDRESS, SANDBOXD_CONTAINER } = process.env;
const DISK_MB = 600;

// These tests flush the firewall, which must be the stack's own.
assert.ok(
  networkInterfaces().internet?.some(({ address }) => address === HOST_PUBLIC_ADDRESS),
  'run this through tests/stack run, or tests/run',
);

const hostListener = http.createServer((_, response) => response.end('host'));
let own;
let neighbour;

async function start(fields) {
  const { id } = await createSandbox(null, fields);
  const container = await containerOf(id);
  const { IPAddress: address, Gateway: bridge } = container.NetworkSettings.Networks.sandboxd_net;
  return { id, container, address, bridge };
}

before(async () => {
  await once(hostListener.listen(0, '0.0.0.0'), 'listening');
  [own, neighbour] = await Promise.all([start({ limits: { cpus: 1, memory_mb: 512, disk_mb: DISK_MB } }), start()]);
  await docker('exec', '--detach', neighbour.container.Id, 'python3', '-m', 'http.server', '8000');
  await eventually(() => request(`${neighbour.address}:8000`, '/'));
});
after(() => hostListener.close());

/** Those of the host:port targets that the sandbox can connect to. It needs no control plane. */
async function reachable(...targets) {
  const probe = 'for t; do (timeout 1 bash -c "exec 3<>/dev/tcp/${t/:/\\/}" && echo $t) 2>/dev/null & done; wait';
  return (await docker('exec', own.container.Id, 'bash', '-c', probe, 'probe', ...targets)).split('\n').filter(Boolean);
}

const reaches = async (target) => (await reachable(target)).length === 1;

async function assertIsolated() {
  const { port } = hostListener.address();
  const targets = [
    `${neighbour.address}:8000`,
    `${LAN_ADDRESS}:80`,
    ...[own.bridge, HOST_LAN_ADDRESS, HOST_PUBLIC_ADDRESS].map((address) => `${address}:${port}`),
  ];
  for (const target of targets) assert.equal((await request(target, '/')).status, 200, `${target} must be up`);
  await eventually(() => reaches(`${INTERNET_ADDRESS}:80`));
  assert.deepEqual(await reachable(...targets), []);
}

test('the container is locked', async () => {
  const status = await sh(own.id, 'cat /proc/self/status');
  assert.match(status, /^Uid:\t1000\t1000\t1000/m);
  assert.match(status, /^CapBnd:\t0+$/m);
  assert.match(status, /^NoNewPrivs:\t1$/m);
  assert.match(status, /^Seccomp_filters:\t2$/m);
  assert.equal(await sh(own.id, 'hostname'), `s-${own.id}`);
  assert.equal(await sh(own.id, "awk '$4 ~ /^ro/ && ($2 == \"/\" || $2 == \"/.sandboxd\")' /proc/mounts | wc -l"), '2');
  assert.notEqual((await exec(own.id, 'unshare --user true')).exit_code, 0, "the engine's own filter applies too");
  await sh(own.id, 'cp /bin/true /tmp/program && /tmp/program && touch ~/file /var/tmp/file');

  const { Memory, MemorySwap, CpuQuota, CpuPeriod, PidsLimit, RestartPolicy } = own.container.HostConfig;
  assert.deepEqual([Memory, MemorySwap, CpuQuota / CpuPeriod, PidsLimit], [512 << 20, (512 << 20) + 1, 1, 1024]);
  assert.equal(RestartPolicy.Name, 'no');
});

test("the host's own user 1000 cannot read a home", async () => {
  const home = `${DATA_DIR}/volumes/${own.id}`;
  assert.equal(statSync(home).uid, 1000);
  await assert.rejects(run('setpriv', '--reuid=1000', '--regid=1000', '--clear-groups', 'ls', home), /Permission denied/);
});

test('a sandbox reaches the internet, but not its neighbour, the host or the LAN', async () => {
  const seen = JSON.parse(await sh(own.id, 'curl -sS http://internet.test/'));
  assert.deepEqual([seen.site, seen.client], ['internet', HOST_PUBLIC_ADDRESS]);
  await assertIsolated();
});

test('a private address that the operator has opened is reachable', async () => {
  await eventually(() => reaches(new URL(process.env.MODEL_URL).host));
});

test('neighbours stay apart without br_netfilter', async (t) => {
  const setting = '/proc/sys/net/bridge/bridge-nf-call-iptables';
  const original = readFileSync(setting);
  t.after(() => writeFileSync(setting, original));
  writeFileSync(setting, '0');
  await assertIsolated();
});

test("reverse DNS does not give a neighbour's id away", async () => {
  const askDocker = `dns.setServers(['127.0.0.11']); dns.promises.reverse('${neighbour.address}').then(console.log)`;
  const names = await sh(own.id, ['node', '-e', askDocker]);
  assert.match(names, /sandbox-[0-9a-f]+/);
  assert.doesNotMatch(names, new RegExp(neighbour.id.slice(10), 'i'));
});

test('closing egress cuts DNS and open connections, and leaves the gateway', async (t) => {
  const setMode = (mode) => api.patch(`/v1/sandboxes/${own.id}`, { egress: { mode } }, { expect: 200 });
  t.after(() => setMode('public'));
  const held = exec(
    own.id,
    `exec 3<>/dev/tcp/${INTERNET_ADDRESS}/80; touch /tmp/open; until [ -e /tmp/closed ]; do sleep 0.05; done
     printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; timeout 10 cat <&3`,
  );
  await eventually(() => sh(own.id, 'test -e /tmp/open'));
  await setMode('none');
  await sh(own.id, 'touch /tmp/closed');

  assert.match((await held).stderr, /reset by peer/);
  assert.notEqual((await exec(own.id, 'getent hosts other.test')).exit_code, 0);
  assert.equal(await reaches(`${INTERNET_ADDRESS}:80`), false);
  await eventually(() => reaches(`${own.bridge}:9100`));
});

test('a sandbox has a bounded number of connections', async (t) => {
  const { id } = await createSandbox(t);
  const count = `
import socket
held = []
try:
    while len(held) < 3000:
        held.append(socket.create_connection(("${INTERNET_ADDRESS}", 8080), 20))
except ConnectionRefusedError:
    print(len(held))`;
  const opened = Number(await sh(id, ['python3', '-c', count]));
  assert.ok(opened > 2000 && opened <= 2048, `${opened} connections`);
});

test("file watches count against the sandbox's own memory, which is all that limits them after an install", async () => {
  const measure = `
import ctypes, os, select
libc = ctypes.CDLL(None)
usage = next(path for path in ("/sys/fs/cgroup/memory/memory.kmem.usage_in_bytes", "/sys/fs/cgroup/memory.current") if os.path.exists(path))
def bytes_each(make, arguments):
    before = int(open(usage).read())
    assert all((make(*each) or 0) >= 0 for each in arguments)
    print((int(open(usage).read()) - before) // len(arguments))
files = [b"/tmp/watched-%d" % n for n in range(500)]
for path in files: open(path, "w").close()
instances = [libc.inotify_init() for _ in range(40)]
bytes_each(libc.inotify_add_watch, [(fd, path, 2) for fd in instances for path in files])
polls, pipes = [select.epoll() for _ in range(100)], [os.pipe()[0] for _ in range(200)]
bytes_each(select.epoll.register, [(poll, fd) for poll in polls for fd in pipes])`;
  const costs = (await sh(own.id, ['python3', '-c', measure])).split('\n').map(Number);
  assert.deepEqual(costs.map((bytes) => bytes >= 32), [true, true], `${costs} bytes for a watch of inotify and of epoll`);
});

test('a flushed rule set opens nothing, and is put back', async (t) => {
  const dockersRules = await run('iptables-save');
  t.after(() => execFileSync('iptables-restore', { input: `${dockersRules}\n` }));
  const tables = async () => (await run('nft', 'list', 'tables')).split('\n');

  await docker('pause', SANDBOXD_CONTAINER);
  try {
    await run('nft', 'flush', 'ruleset');
    assert.ok(!(await tables()).includes('table inet sandboxd'));
    await assertIsolated();
  } finally {
    await docker('unpause', SANDBOXD_CONTAINER);
  }
  await eventually(async () => (await tables()).includes('table inet sandboxd'));
  assert.ok((await run('nft', 'list', 'set', 'inet', 'sandboxd', 'public')).includes(own.address));
});

test('the rules hold while the control plane is dead', async (t) => {
  t.after(async () => {
    await docker('start', SANDBOXD_CONTAINER);
    await eventually(() => api.get('/readyz', { expect: 200 }));
  });
  await docker('kill', SANDBOXD_CONTAINER);
  await assertIsolated();
});

test('the disk limit holds against dd, fallocate and nested subvolumes', async () => {
  const createSubvolume = `
import fcntl, os
BTRFS_IOC_SUBVOL_CREATE = 0x5000940E
fcntl.ioctl(os.open(".", os.O_RDONLY), BTRFS_IOC_SUBVOL_CREATE, bytearray(8) + b"nested".ljust(4088, b"\\0"))`;
  assert.match((await exec(own.id, ['python3', '-c', createSubvolume])).stderr, /Operation not permitted/);
  await sh(own.id, 'echo data >~/one && cp --reflink=always ~/one ~/two');

  assert.match((await exec(own.id, `fallocate -l ${2 * DISK_MB}M ~/reserved`)).stderr, /quota exceeded/);
  await sh(own.id, 'rm -f ~/reserved');
  assert.match((await exec(own.id, `dd if=/dev/zero of=~/big bs=1M count=${2 * DISK_MB}`)).stderr, /quota exceeded/);
  assert.ok(Number(await sh(own.id, 'stat -c %s ~/big')) <= DISK_MB << 20);
  await sh(neighbour.id, 'dd if=/dev/zero of=~/small bs=1M count=5');

  const { body } = await api.post(`/sandbox/${own.id}/purge`, undefined, { expect: 200 });
  assert.ok(body.freed_bytes > (DISK_MB / 2) << 20, `${body.freed_bytes} bytes freed`);
  assert.equal(statSync(`${DATA_DIR}/volumes/${own.id}`, { throwIfNoEntry: false }), undefined);
});
