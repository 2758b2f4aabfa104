// The life of an installation on a host that starts with no Docker. The tests build on each other.
// INSTALL_COLD=1 gives the host no cached image.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { before, test } from 'node:test';
import { makeCertificate, requestOverTls } from '../lib/certificates.mjs';
import { client, eventually, openPage, previewHost, request, sh } from '../lib/index.mjs';
import { asRoot, asUser, inClone, loadCachedImages, prepareHost } from './host.mjs';
import { testUpgradesAndBackups } from './upgrades.mjs';

const { MODEL_URL, MODEL_KEY, HOST_PID, INSTALL_COLD } = process.env;
const MODEL_ADDRESS = new URL(MODEL_URL).hostname;
const install = (options = '', expected) => inClone(`./install.sh ${options}`, expected);
const configure = (...lines) => inClone(`printf '%s\\n' '${lines.join("' '")}' >>.env`);
const listeners = () => asRoot(`ss -Hltn | awk '{ print $4 }'`).then((output) => output.split('\n'));
const traces = () => asRoot('cat /etc/fstab; ufw status; find /etc /usr/local/bin /usr/local/lib /var/lib -maxdepth 3 "(" -name "*sandboxd*" -o -name sbx ")" ! -path "/var/lib/docker/*"');

let tracesBefore, api, id;

before(async () => {
  await prepareHost();
  tracesBefore = await traces();
});

test('piped in, it clones, installs and starts Docker, and names a taken port before it builds', async (t) => {
  const squatter = net.createServer().listen(80, '0.0.0.0');
  t.after(() => squatter.close());
  await once(squatter, 'listening');

  assert.match(await asUser('cat /repo/install.sh | SANDBOXD_REPO_URL=/repo bash', { status: 1 }), /port 80 is taken.*--port/);
  assert.equal(await asRoot('docker images --quiet'), '');
  assert.match(await asUser('cat /repo/install.sh | SANDBOXD_REF=v9 bash', { status: 1 }), /is not at v9/);
  assert.equal(await inClone('stat -c "%a %U" .env'), '600 admin');
});

test('bad options, and data written by something else, are refused', async () => {
  assert.match(await install('--prot 81', { status: 1 }), /unknown option '--prot'/);
  assert.match(await install('--port=http', { status: 1 }), /--port takes a number/);
  assert.match(await install('--domain https://example.test', { status: 1 }), /bare name/);

  await asRoot('mkdir -p /var/lib/sandboxd/workspaces');
  assert.match(await install('', { status: 1 }), /did not write/);
  assert.match(await inClone('./uninstall.sh --data --yes', { status: 1 }), /nothing was removed/);
  await asRoot('rmdir /var/lib/sandboxd/workspaces /var/lib/sandboxd');
});

test('it installs, and nothing listens for other hosts', async (t) => {
  if (!INSTALL_COLD) await loadCachedImages();
  await configure(
    `SANDBOXD_DNS=${MODEL_ADDRESS}`,
    `SANDBOXD_PRIVATE_ALLOW=${MODEL_ADDRESS}`,
    `SANDBOXD_ANTHROPIC_BASE_URL=${MODEL_URL}`,
  );
  const output = await install();
  t.diagnostic(output);

  const [, password, key] = (await inClone('./console-login.sh')).match(/password (\w+)[^]*(sk_[\w-]{43})/);
  assert.ok(output.includes(key) && output.includes(password));
  assert.equal(await inClone('cat .console-login'), `console_url=http://console.localhost\napi_key=${key}\npassword=${password}`);
  await client().post('/v1/auth/login', { password }, { expect: 204 });
  api = client(key);

  const bridge = await asRoot(`docker network inspect --format '{{(index .IPAM.Config 0).Gateway}}' sandboxd_net`);
  const expected = ['127.0.0.1', MODEL_ADDRESS, bridge];
  assert.deepEqual((await listeners()).filter((address) => !expected.includes(address.split(':')[0])), []);
  assert.deepEqual((await asRoot('cat /proc/sys/fs/inotify/* /proc/sys/fs/epoll/*')).split('\n'), Array(3).fill('2147483647'));
  assert.match(await asRoot('findmnt --fstab /var/lib/sandboxd/volumes && findmnt /var/lib/sandboxd/volumes'), /btrfs[^]*btrfs/);

  await t.test('the lines that it printed lead from a prompt to an app', async (t) => {
    const lines = output.match(/^ {2}API=[^]*?echo "open .*$/m)[0].replace('YOUR_ANTHROPIC_KEY', MODEL_KEY);
    const [, url, sandbox] = (await asUser(lines)).match(/open (http:\/\/s-(\w+)-\S+)/);
    id = sandbox;
    await eventually(async () => assert.match(await sh(id, 'cat ~/workspace/app/src/App.tsx', {}, api), /What needs doing/));

    const page = await openPage(t);
    await page.goto(url);
    await page.getByPlaceholder('What needs doing?').fill('Water the plants');
    await page.keyboard.press('Enter');
    await page.getByRole('listitem').getByText('Water the plants').waitFor();
  });
});

test('sbx is installed for every user', async () => {
  await asUser(`echo ${api.token} | sbx login`);
  assert.equal(await asUser(`sbx exec ${id} -- pwd`), '/home/sandbox/workspace/app');
});

test('a bad setting is named, and the running services are left alone', async () => {
  await configure('SANDBOXD_IDLE_THRESHOLD_SECONDS=soon');
  assert.match(await install('', { status: 1 }), /SANDBOXD_IDLE_THRESHOLD_SECONDS/);
  await inClone(`sed -i '$d' .env`);
  await api.get('/readyz', { expect: 200 });
});

test('the doctor finds nothing wrong, and then a stopped gateway and the program on its port', async (t) => {
  const findings = await asUser('sandboxd doctor');
  for (const topic of ['engine', 'services', 'ports', 'firewall', 'cgroups', 'watches', 'DNS', 'certificate']) assert.match(findings, new RegExp(`^ok +${topic} `, 'm'));
  assert.match(findings, /^\w+ +swap [^]*^\w+ +disk /m);

  const gateway = await asRoot('docker stop $(docker ps -qf name=gateway)');
  const squatter = net.createServer((socket) => socket.destroy()).listen(9091, '127.0.0.1');
  await once(squatter, 'listening');
  t.after(() => squatter.close() && asRoot(`docker start ${gateway}`));
  assert.match(await asUser('sandboxd doctor', { status: 1 }), /^FAIL +services +gateway is not running\n +Fix: [^]*^FAIL +ports +port 9091 is taken/m);
});

test('it is upgraded, backed up and restored', (t) => testUpgradesAndBackups(t, api));

test('run again over SSH with no Traefik to be had, it moves to the built-in edge and prints a tunnel', async (t) => {
  const traefik = await asRoot(`docker inspect --format '{{.Config.Image}}' $(docker ps -qf name=traefik)`);
  await asRoot(`docker tag ${traefik} hidden; docker rmi ${traefik}`);
  t.after(() => asRoot(`docker tag hidden ${traefik}; docker rmi hidden`));

  // That PATH has no micromamba, and sudo drops SSH_CONNECTION.
  const output = await inClone(
    'export SSH_CONNECTION="10.77.0.9 50000 10.77.0.3 2222"; sudo env PATH=/usr/bin IMAGE_PULL=never ./install.sh --port 8080',
  );
  assert.match(output, /built-in edge/);
  assert.match(output, /ssh -N -L 8080:127.0.0.1:8080 -L 9090:127.0.0.1:9090 -p 2222 admin@10.77.0.3/);
  assert.doesNotMatch(await asRoot('docker ps --all'), /traefik/);
  const reply = await request('127.0.0.1:8080', '/src/App.tsx', { headers: { host: `${previewHost(id)}:8080` } });
  assert.match(reply.text, /What needs doing/);
});

test('uninstalling keeps the data, and --domain brings it back for other hosts', async () => {
  await inClone('./uninstall.sh');
  assert.equal(await asRoot('docker ps --all --quiet'), '');

  await configure('SANDBOXD_EDGE="traefik"\r');
  const output = await inClone('SANDBOXD_LOG_LEVEL=debug ./install.sh --domain Example.test');
  assert.match(output, /http:\/\/console\.example\.test$/m);
  assert.equal(await inClone('grep ^SANDBOXD_LOG_LEVEL .env'), 'SANDBOXD_LOG_LEVEL=debug');
  assert.match(await asRoot('ufw status'), /^80\/tcp +ALLOW/m);
  const reply = await request(`${MODEL_ADDRESS}:80`, '/src/App.tsx', { headers: { host: `s-${id}-3000.preview.example.test` } });
  assert.match(reply.text, /What needs doing/);
});

test("with the operator's certificate it serves https, and `reload` takes a renewed one and new tokens", async () => {
  const certify = (names, days) => makeCertificate(`/proc/${HOST_PID}/root/tmp/own`, names, days);
  const names = ['*.preview.example.test', 'console.example.test'];
  const visit = (ca) => requestOverTls(`https://s-${id}-3000.preview.example.test/src/App.tsx`, ca, { address: MODEL_ADDRESS });

  await certify(['*.example.test']);
  await configure('PREVIEW_TLS=true', 'SANDBOXD_TLS_CERT=/tmp/own.crt', 'SANDBOXD_TLS_KEY=/tmp/own.key');
  assert.match(await install('', { status: 1 }), /does not cover \*\.preview\.example\.test/);

  const expiring = await certify(names, 5);
  assert.match(await install(), /https:\/\/console\.example\.test/);
  assert.match(await asRoot('ufw status'), /^443\/tcp +ALLOW/m);
  await eventually(async () => assert.match((await visit(expiring)).text, /What needs doing/));
  const findings = await asUser('SSL_CERT_FILE=/tmp/own.crt sandboxd doctor', { status: 1 });
  assert.match(findings, /^FAIL +DNS +\*\.preview\.example\.test has no address[^]*^warn +certificate .* expires in 4 days/m);

  const renewed = await certify(names);
  await inClone(`sed -i 's/^SANDBOXD_API_TOKENS=/&late=sk_late_5b1e7c0a9d3f4e62,/' .env; sandboxd reload`);
  await client('sk_late_5b1e7c0a9d3f4e62').get('/v1/sandboxes', { expect: 200 });
  await eventually(() => visit(renewed));
});

test('uninstall.sh --all asks first, then leaves nothing', async () => {
  await inClone('echo y | ./uninstall.sh --all', { status: 1 });
  await api.get('/readyz', { expect: 200 });

  await inClone('echo yes | ./uninstall.sh --all');
  assert.equal(await asRoot('docker ps -aq; docker images -aq; docker volume ls -q; docker network ls -qf type=custom'), '');
  assert.match(await asRoot('docker system df'), /Build Cache +0 /);
  assert.equal(await inClone('git status --short --ignored'), '');
  assert.equal(await traces(), tracesBefore);
  assert.doesNotMatch(await asRoot('findmnt; ip link'), /\/var\/lib\/sandboxd|sbxd0/);
  await asRoot('apt-get -qq install --no-install-recommends nftables');
  assert.doesNotMatch(await asRoot('nft list tables'), /sandboxd/);
});
