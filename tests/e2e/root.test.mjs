// What lasts outside the home: the root profile, Nix and tools installed without root.
// stack: package proxy
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { after, before, test } from 'node:test';
import {
  api,
  changeEnvironment,
  containerOf,
  createApp,
  createSandbox,
  docker,
  eventually,
  exec,
  importBusybox,
  otherTenant,
  posixSh,
  restartStack,
  run,
  sh,
  startApp,
  startTask,
  writeFiles,
} from '../lib/index.mjs';
import { publish, visit } from './publish/fixture.mjs';

const { DATA_DIR, SANDBOX_IMAGE } = process.env;
const BUSYBOX = 'test-root-busybox:1';
const NEXT_IMAGE = 'test-root-next:1';
const BLANK = { template: 'blank' };

const MAKE_REPOSITORY = `set -e
  mkdir -p /tmp/p/DEBIAN /tmp/p/usr/bin ~/repository
  printf '%s\\n' 'Package: greeter' 'Version: 1' 'Architecture: all' 'Maintainer: test' 'Description: greets' >/tmp/p/DEBIAN/control
  printf '#!/bin/sh\\nuseradd --system greeter\\n' >/tmp/p/DEBIAN/postinst
  printf '#!/bin/sh\\necho hello from apt\\n' >/tmp/p/usr/bin/greeter
  chmod 755 /tmp/p/DEBIAN/postinst /tmp/p/usr/bin/greeter
  cd ~/repository
  dpkg-deb --root-owner-group --build /tmp/p greeter.deb
  { cat /tmp/p/DEBIAN/control; echo Filename: greeter.deb; echo Size: $(stat -c %s greeter.deb); echo SHA256: $(sha256sum <greeter.deb | cut -c1-64); } >Packages
  sudo rm -rf /etc/apt/sources.list.d
  echo "deb [trusted=yes] file:$PWD ./" | sudo tee /etc/apt/sources.list`;

const DERIVATION = `derivation { name = "greeting"; system = builtins.currentSystem; builder = "/bin/sh"; args = [ "-c" "/bin/mkdir -p $out/bin; echo echo hello from nix >$out/bin/greet; /bin/chmod +x $out/bin/greet" ]; }`;

const act = (id, action, owner = api) => owner.post(`/v1/sandboxes/${id}/${action}`, {}, { expect: 200 });
const grant = (value) => api.patch('/v1/tenants/other', { policy: { root_profile: value } }, { expect: 200 });

async function fork(t, id) {
  const { body } = await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 201 });
  t.after(() => api.delete(`/v1/sandboxes/${body.id}`));
  return body;
}

let rooted;
let locked;

before(async () => {
  await importBusybox(BUSYBOX);
  [rooted, locked] = await Promise.all([
    createSandbox(null, { ...BLANK, profile: 'root' }),
    createSandbox(null, { ...BLANK, nix: true }),
  ]);
});

after(() => docker('rmi', '--force', BUSYBOX, NEXT_IMAGE));

test('sudo and apt work, and what they did is there after a stop and in a fork', async (t) => {
  const { id } = rooted;
  assert.equal(rooted.profile, 'root');
  assert.equal(await sh(id, 'id -u; sudo id -u; sudo -u nobody id -u; sudo A=b sh -c "echo \\$A \\$HOME"'), '1000\n0\n65534\nb /root');
  assert.equal(await sh(id, ['bash', '-lc', 'sudo -i pwd']), '/root');
  await sh(id, MAKE_REPOSITORY);
  await sh(id, 'sudo apt-get update && sudo apt-get install -y greeter && sudo rm /usr/bin/tac');

  await act(id, 'stop');
  const copy = await fork(t, id);
  assert.equal(copy.profile, 'root');
  for (const each of [id, copy.id]) {
    assert.equal(await sh(each, 'greeter; id -nu greeter; stat -c %U /usr/bin/greeter; command -v tac || true'), 'hello from apt\ngreeter\nroot');
  }
  await sh(copy.id, 'sudo apt-get remove -y greeter && ! test -e /usr/bin/greeter');
  assert.equal(await sh(id, 'greeter'), 'hello from apt');
});

test('root has no raw sockets, mounts or devices, and the locked profile no root', async () => {
  const bounding = BigInt(`0x${await sh(rooted.id, "sudo awk '/CapBnd/ { print $2 }' /proc/self/status")}`);
  for (const [name, bit] of Object.entries({ NET_ADMIN: 12n, NET_RAW: 13n, SYS_ADMIN: 21n, MKNOD: 27n })) {
    assert.equal((bounding >> bit) & 1n, 0n, name);
  }
  const refused = [
    'mount -t tmpfs none /mnt',
    'mknod /etc/zero c 1 5',
    "perl -MSocket -e 'socket(S, AF_INET, SOCK_RAW, 1) or die $!'",
    'touch /.sandboxd/file',
    'mv /home/sandbox/.sandboxd-system /home/sandbox/moved',
  ];
  for (const line of refused) assert.match((await exec(rooted.id, `sudo ${line}`)).stderr, /denied|not permitted|Read-only|busy/, line);
  assert.equal(await sh(rooted.id, 'sudo ls -A ~/.sandboxd-system'), '');
  assert.match((await exec(locked.id, '/.sandboxd/current/bin/sudo id')).stderr, /cannot become root/);
});

test('a timeout ends what root started', async () => {
  assert.equal((await exec(rooted.id, 'sudo sleep 613', { timeout_s: 0.5 })).timed_out, true);
  await eventually(async () => !(await exec(rooted.id, 'cat /proc/*/comm')).stdout.includes('sleep'));
});

test('the writable root counts against the disk limit', async (t) => {
  const { id } = await createSandbox(t, { image: BUSYBOX, profile: 'root', limits: { disk_mb: 32 } });
  assert.equal(await posixSh(id, 'whoami'), 'sandbox');
  assert.match((await exec(id, ['sh', '-c', 'sudo dd if=/dev/urandom of=/usr/big bs=1M count=64 conv=fsync'])).stderr, /quota exceeded/);
  assert.match((await exec(id, ['sudo', 'touch', '/big'])).stderr, /Read-only/);
});

test('a link where the writable root belongs is replaced, not followed', async (t) => {
  const { id } = await createSandbox(t, { image: BUSYBOX });
  const elsewhere = `${DATA_DIR}/volumes/${locked.id}/workspace`;
  const before = readdirSync(elsewhere);
  await posixSh(id, `mkdir ~/.sandboxd-system && for name in root nix image; do ln -s ${elsewhere} ~/.sandboxd-system/$name; done`);

  await changeEnvironment(id, { profile: 'root', nix: true });
  await posixSh(id, 'sudo touch /etc/mine /nix/mine');
  assert.deepEqual(readdirSync(elsewhere), before);
  assert.ok(existsSync(`${DATA_DIR}/volumes/${id}/.sandboxd-system/nix/mine`));
  // The layer brings its own C library.
  assert.equal(await posixSh(id, 'nix-instantiate --eval --expr "1 + 1"'), '2');
});

test('the operator grants root, and taking it back stops the sandbox', async (t) => {
  const fields = { ...BLANK, profile: 'root' };
  assert.match((await otherTenant.post('/v1/sandboxes', fields, { expect: 403 })).body.error.message, /root_profile/);
  await grant(true);
  const { id } = await createSandbox(t, fields, otherTenant);
  assert.equal(await sh(id, 'echo kept >~/note; sudo id -u', {}, otherTenant), '0');

  await grant(null);
  await eventually(async () => !(await containerOf(id)).State.Running);
  await otherTenant.post(`/v1/sandboxes/${id}/start`, {}, { expect: 403 });
  await changeEnvironment(id, { profile: 'locked' }, { owner: otherTenant });
  assert.equal(await sh(id, 'cat ~/note; grep CapEff /proc/self/status', {}, otherTenant), 'kept\nCapEff:\t0000000000000000');
});

test('a release has the image, the profile and the writable root of its sandbox', async (t) => {
  const app = await createApp(t);
  const id = await startApp(app, { image: BUSYBOX, profile: 'root' });
  await posixSh(id, 'sudo sh -c "echo installed >/etc/note"');
  const command = '(cat /etc/issue /etc/note; sudo id -u) >/tmp/index.html; exec httpd -f -p 3000 -h /tmp';
  await writeFiles(id, { 'sandbox.yaml': JSON.stringify({ web: { command, port: 3000 } }) });
  const release = await publish(app);

  await changeEnvironment(id, { profile: 'locked' });
  await act(release.id, 'stop');
  assert.equal((await visit(release.url)).text, `${BUSYBOX}\ninstalled\n0\n`);
});

test('a change of environment that a crash cuts short is finished', async (t) => {
  const { id } = await createSandbox(t, { ...BLANK, profile: 'root' });
  const path = `/v1/sandboxes/${id}/environment`;
  // The change waits for its build, a task begins meanwhile, and the restart then waits for that.
  await writeFiles(id, { Dockerfile: `FROM ${BUSYBOX}\nRUN : ${id}; until test -e /go; do sleep 0.1; done` });
  await api.put(path, { profile: 'locked', dockerfile: 'Dockerfile' }, { expect: 202 });
  const task = await startTask(id, { agent: 'claude-code', checks: false, prompt: 'WAIT: 600' });
  await task.until(({ data }) => data.phase !== 'queued');
  const builder = await eventually(async () => (await docker('ps', '--no-trunc', '--format={{.ID}} {{.Command}}')).match(/^(\w+) .*until test -e \/go/m)[1]);
  await docker('exec', '--detach', builder, 'touch', '/go');
  await eventually(async () => (await api.get(`/v1/sandboxes/${id}`)).body.profile === 'locked');

  await docker('kill', process.env.SANDBOXD_CONTAINER);
  await docker('start', process.env.SANDBOXD_CONTAINER);
  await eventually(() => api.get('/readyz', { expect: 200 }));
  assert.equal((await api.get(path)).body.status, 'building');
  await task.cancel();
  await eventually(async () => assert.equal((await api.get(path)).body.status, 'ready'));
  assert.equal(await posixSh(id, 'cat /etc/issue; grep CapEff /proc/self/status'), `${BUSYBOX}\nCapEff:\t0000000000000000`);

  // With no task to wait for, the restart is due before the engine has answered.
  await docker('stop', process.env.SANDBOXD_CONTAINER);
  await run('sqlite3', `${DATA_DIR}/db/sandboxd.db`, `UPDATE sandboxes SET former_environment_json = '{"root":true}' WHERE id = '${id}'`);
  await docker('start', process.env.SANDBOXD_CONTAINER);
  await eventually(async () => assert.equal((await api.get(path)).body.status, 'ready'));
  assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.profile, 'locked');
});

test('apt, Nix, npm and pip installs outlast a new default image', async (t) => {
  await sh(locked.id, 'nix-env --option substituters "" --install "$(nix-build --no-out-link --option substituters "" --expr "$D")"', { env: { D: DERIVATION } });
  await sh(locked.id, `set -e; mkdir /tmp/tool; cd /tmp/tool
    printf '#!/bin/sh\\necho hello from npm\\n' >run
    echo '{"name":"tool","version":"1.0.0","bin":{"tool":"run"}}' >package.json
    npm install --global --offline ./$(npm pack --silent)
    mkdir thing-1.dist-info
    echo 'print("hello from pip")' >thing.py
    printf 'Metadata-Version: 2.1\\nName: thing\\nVersion: 1\\n' >thing-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >thing-1.dist-info/WHEEL
    touch thing-1.dist-info/RECORD
    zip -qr thing-1-py3-none-any.whl thing.py thing-1.dist-info
    pip install --no-index thing-1-py3-none-any.whl`);

  const changed = await docker('run', '--detach', '--user=0', '--network=none', SANDBOX_IMAGE, 'sh', '-c', 'echo 2 >/etc/edition');
  await docker('wait', changed);
  await docker('commit', changed, NEXT_IMAGE);
  await docker('rm', changed);
  await Promise.all([act(rooted.id, 'stop'), act(locked.id, 'stop')]);
  await restartStack({ SANDBOXD_IMAGE: NEXT_IMAGE });

  assert.equal(await sh(rooted.id, 'cat /etc/edition; greeter; dpkg-query -Wf \'${Status}\' greeter'), '2\nhello from apt\ninstall ok installed');
  for (const id of [locked.id, (await fork(t, locked.id)).id]) {
    assert.equal(await sh(id, ['bash', '-lc', 'cat /etc/edition; greet; tool; python3 -m thing']), '2\nhello from nix\nhello from npm\nhello from pip');
  }
  assert.match(await sh(locked.id, 'realpath "$(command -v greet)"'), /^\/nix\/store\//);
  assert.equal(await sh(rooted.id, 'ls /nix 2>/dev/null || true'), '');
});

test('a layer is listed, and appears in a sandbox that did not ask for it', async () => {
  await api.post('/v1/layers/nix', {}, { expect: 204 });
  const { body } = await otherTenant.get('/v1/environments', { expect: 200 });
  assert.deepEqual(body.layers.find(({ name }) => name === 'nix'), { name: 'nix', status: 'ready' });
  assert.match(await sh(rooted.id, 'nix --version'), /^nix \(Nix\)/);
  assert.match((await api.post('/v1/layers/cobol', {}, { expect: 404 })).body.error.message, /the layers are: .*nix/);
});
