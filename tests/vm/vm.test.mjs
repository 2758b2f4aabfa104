// An installation under systemd, cgroup v2, AppArmor and a current Docker, through a reboot. The tests build on each other.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, changeEnvironment, eventually, exec, preview, run, sh, takeSnapshot, writeFiles } from '../lib/index.mjs';

const { STATE, TOKEN, INTERNET_ADDRESS, LAN_ADDRESS } = process.env;
const SSH = ['BatchMode yes', 'StrictHostKeyChecking no', 'UserKnownHostsFile /dev/null', 'LogLevel error', 'ConnectTimeout 60',
  'ControlMaster auto', `ControlPath ${STATE}/ssh`, 'ControlPersist yes', `IdentityFile ${STATE}/key`].flatMap((option) => ['-o', option]);
const MIB = 1 << 20;

const onHost = (line) => run('ssh', ...SSH, 'root@127.0.0.1', `set -e; cd /opt/sandboxd; export IMAGE_PULL=never; ${line}`);
const patiently = (check) => eventually(check, { timeout: 900_000, interval: 2000 });
const create = async (fields = {}) => (await api.post('/v1/sandboxes', fields, { expect: 201 })).body.id;
const act = (id, action, fields = {}) => api.post(`/v1/sandboxes/${id}/${action}`, fields, { expect: 200 });
const limit = (id, limits, expect = 200) => api.patch(`/v1/sandboxes/${id}`, { limits }, { expect });
const stats = async (id) => (await api.get(`/v1/sandboxes/${id}/stats`, { expect: 200 })).body;
const control = (id, ...files) => sh(id, `cd /sys/fs/cgroup; echo $(cat ${files.join(' ')})`);
const assertServes = async (id) => assert.equal((await preview(id)).text, 'served\n');

const [id, neighbour, rooted] = ['A', 'B', 'C'].map((letter) => `01J${letter.repeat(23)}`);

async function assertIsolated(t) {
  const site = http.createServer((request, response) => response.end()).listen(8080);
  t.after(() => site.close());
  await once(site, 'listening');
  const reaches = async (from, address, port) => (await exec(from, `timeout 20 bash -c ': >/dev/tcp/${address}/${port}'`)).exit_code === 0;
  const [address, bridge] = (await sh(neighbour, `ip route | awk '/src/ { print $NF } /default/ { way = $3 } END { print way }'`)).split('\n');

  // The firewall knows a sandbox's frames by this.
  const mac = await sh(neighbour, 'cat /sys/class/net/eth0/address');
  assert.equal(mac.split(':').slice(2).map((byte) => parseInt(byte, 16)).join('.'), address);
  await assertServes(neighbour);
  assert.ok(await reaches(neighbour, address, 3000));
  assert.ok(await reaches(id, INTERNET_ADDRESS, 8080));
  assert.ok(await reaches(id, bridge, 9100));
  for (const target of [[address, 3000], [bridge, 22], [bridge, 9090], ['10.0.2.15', 22], [LAN_ADDRESS, 8080]]) {
    assert.equal(await reaches(id, ...target), false, target.join(':'));
  }
}

test('it installs, and the doctor finds nothing wrong', async (t) => {
  await patiently(() => onHost('systemctl is-active docker'));
  t.diagnostic(await onHost(`uname -r; systemctl --version | head -n 1; docker compose version; runc --version | head -n 1
    docker info --format 'Docker {{.ServerVersion}}, {{.Driver}}, cgroup {{.CgroupVersion}} by {{.CgroupDriver}}, {{.SecurityOptions}}'`));
  const settings = [`SANDBOXD_API_TOKENS=default=${TOKEN}`, 'SANDBOXD_API_BIND=0.0.0.0:9090', 'HTTP_BIND=0.0.0.0',
    `SANDBOXD_DNS=${INTERNET_ADDRESS}`, 'SANDBOXD_POOL=none'];
  await onHost(`ufw allow 22,9090/tcp; ufw --force enable; printf '%s\\n' ${settings.join(' ')} >.env; ./install.sh --zram`);
  assert.match(await onHost('sandboxd doctor'), /^ok +cgroups +version 2,[^]*^ok +swap /m);
});

test('a preview wakes a sandbox from a pause and from a stop', async () => {
  await create({ id, limits: { memory_mb: 128 } });
  await create({ id: neighbour });
  assert.match(await sh(id, 'cat /proc/self/attr/current'), /^docker-default \(enforce\)/);
  for (const action of ['start', 'pause', 'stop']) {
    await act(id, action);
    await assertServes(id);
  }
});

test('it reaches the internet, but not its neighbour or the host', assertIsolated);

test('paging out frees memory, and never takes more swap than the limit', async (t) => {
  for (const round of [1, 2, 3]) {
    await sh(id, `yes | head -c ${60 * MIB} >/tmp/held-${round}`);
    await act(id, 'pause', { page_out: true });
    const { memory_bytes, swap_bytes } = await stats(id);
    t.diagnostic(`${memory_bytes} bytes in memory, ${swap_bytes} in swap`);
    assert.ok(swap_bytes >= 60 * MIB && swap_bytes <= 128 * MIB && (round > 1 || memory_bytes < 16 * MIB));
  }
  await onHost(`systemctl daemon-reload; grep -q 'frozen 1' /sys/fs/cgroup/system.slice/docker-*/cgroup.events`);
  await assertServes(id);
  assert.equal(await control(id, 'memory.swap.max'), '0');
  await sh(id, 'rm /tmp/held-*');
});

test('limits change live, but not to less than it holds, and running out is reported', async () => {
  await sh(id, `yes | head -c ${80 * MIB} >/tmp/held`);
  await limit(id, { memory_mb: 64 }, 409);
  await sh(id, 'rm /tmp/held');
  await limit(id, { memory_mb: 64, cpus: 0.9 });
  await onHost('systemctl daemon-reload');
  assert.equal(await control(id, 'memory.max', 'memory.swap.max', 'cpu.max'), `${64 * MIB} 0 90000 100000`);

  assert.equal((await exec(id, 'dd if=/dev/zero of=/dev/null bs=100M count=1')).exit_code, 137);
  await patiently(async () => Boolean((await api.get(`/v1/sandboxes/${id}`)).body.last_out_of_memory_at));
  const { oom_kills, cpu_usec, pids } = await stats(id);
  assert.ok(oom_kills === 1 && cpu_usec > 0 && pids > 1);
  await assertServes(id);
});

test('a busy sandbox gives way, and then has its weight again', async (t) => {
  const container = await onHost(`docker ps --quiet --no-trunc --filter label=sandboxd.id=${id}`);
  const state = () => onHost(`cd /sys/fs/cgroup/system.slice/docker-${container}.scope; echo $(cat cpu.idle cpu.weight)`);
  const weight = await onHost(`systemctl show --value --property CPUWeight docker-${container}.scope`);
  t.diagnostic(`the runtime's weight is ${weight}`);
  await sh(id, `touch /tmp/busy; setsid bash -c 'while [[ -e /tmp/busy ]]; do :; done' >/dev/null 2>&1 &`);
  await patiently(async () => (await state()).startsWith('1'));
  await limit(id, { memory_mb: 128 });
  await patiently(async () => (await state()).startsWith('1'));
  await sh(id, 'rm /tmp/busy');
  await eventually(async () => assert.equal(await state(), `0 ${weight}`), { interval: 2000 });
});

test('a running sandbox is copied, and its disk limit holds', async () => {
  await sh(id, 'echo first >~/note');
  const snapshot = await takeSnapshot(id);
  await sh(id, 'echo second >~/note');
  const fork = (await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 201 })).body.id;
  const copy = await create({ from_snapshot: snapshot.id, limits: { disk_mb: 64 } });
  assert.deepEqual([await sh(copy, 'cat ~/note'), await sh(fork, 'cat ~/note')], ['first', 'second']);
  assert.match((await exec(copy, 'dd if=/dev/zero of=big bs=1M count=100')).stderr, /quota exceeded/);
  for (const done of [copy, fork]) await api.delete(`/v1/sandboxes/${done}`, { expect: 204 });
});

test('a Dockerfile is built, and a writable root lasts', async () => {
  await create({ id: rooted });
  await writeFiles(rooted, { Dockerfile: 'FROM sandboxd-base:latest\nRUN echo built >/etc/built' });
  await changeEnvironment(rooted, { dockerfile: 'Dockerfile', profile: 'root' });
  await sh(rooted, 'sudo sh -c "echo kept >>/etc/built"');
  await act(rooted, 'stop');
  assert.equal(await sh(rooted, 'cat /etc/built'), 'built\nkept');
});

test('after a reboot all comes back, the volume and the firewall first', async (t) => {
  await api.patch(`/v1/sandboxes/${neighbour}`, { idle_policy: 'always_on' }, { expect: 200 });
  await act(id, 'pause');
  const bootId = () => onHost('cat /proc/sys/kernel/random/boot_id');
  const before = await bootId();
  await onHost('systemd-run --on-active=1 systemctl reboot');
  await patiently(async () => (await bootId()) !== before);
  await patiently(async () => (await api.get(`/v1/sandboxes/${neighbour}`)).body.status === 'running');
  await patiently(() => assertServes(id));
  assert.equal(await sh(id, 'cat ~/note'), 'second');
  assert.equal(await sh(rooted, 'cat /etc/built'), 'built\nkept');
  await assertIsolated(t);
  assert.equal(await onHost(`docker inspect --format '{{.RestartCount}}' sandboxd-sandboxd-1; systemctl --failed --quiet`), '0');
  assert.match(await onHost('sandboxd doctor'), /^ok +swap /m);
});

test('an upgrade loses no request', async (t) => {
  await onHost(`tag=sandboxd-server:$(source /opt/releases/scripts/all.sh; server_image_hash)
    docker create --name next sandboxd-server true; docker commit --change 'ENV RELEASE=next' next $tag; docker rm next`);
  const outcomes = [];
  let upgrading = true;
  const upgrade = onHost('./upgrade.sh 2>&1').finally(() => (upgrading = false));
  const visit = async () => {
    for (; upgrading; await sleep(1000)) outcomes.push(await preview(id).then(({ status }) => status, String));
  };
  assert.match((await Promise.all([upgrade, visit()]))[0], /Upgraded to \w+ The next release$/);
  t.diagnostic(`${outcomes.length} requests`);
  assert.deepEqual([...new Set(outcomes)], [200]);
  assert.equal(await onHost(`docker ps --all --quiet --filter name=gateway | xargs -I ID docker exec ID sh -c 'echo $RELEASE'`), 'next');
});

test('uninstall.sh --all leaves nothing', async () => {
  await onHost('./uninstall.sh --all --yes');
  assert.equal(await onHost('docker ps -aq; docker images -aq; docker volume ls -q; docker network ls -qf type=custom'), '');
  const traces = 'cat /etc/fstab /proc/swaps; findmnt; losetup; ip link; ufw status; ls /var/lib /usr/local/bin; systemctl list-units --all';
  assert.deepEqual((await onHost(traces)).split('\n').filter((line) => /sandboxd|sbx|zram0 +partition/.test(line)), []);
});
