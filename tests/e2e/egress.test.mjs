// The egress modes and the proxy, from inside a sandbox. isolation.test.mjs has the firewall's own tests.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { api, containerOf, createSandbox, eventually, exec, otherTenant, restartStack, runTask, sh } from '../lib/index.mjs';

const { INTERNET_ADDRESS, HOST_PUBLIC_ADDRESS, LAN_ADDRESS, MODEL_URL, OUTSIDE_CA } = process.env;
const ALLOW = ['internet.test', '*.internet.test'];
const CA = '/tmp/ca.pem';
const env = { SSL_CERT_FILE: CA, GIT_SSL_CAINFO: CA, PIP_CERT: CA, NODE_EXTRA_CA_CERTS: CA, CURL_CA_BUNDLE: CA };

const { id } = await createSandbox(null, { egress: { mode: 'allowlist', allow: ALLOW } });
await sh(id, `cat > ${CA}`, { stdin: readFileSync(OUTSIDE_CA, 'utf8') });
const proxy = await sh(id, 'echo $HTTPS_PROXY');

const setEgress = (egress, expect = 200) => api.patch(`/v1/sandboxes/${id}`, { egress }, { expect });
const refusals = async () => (await api.get(`/v1/sandboxes/${id}/egress`, { expect: 200 })).body.refusals;
const refused = (host, reason) => eventually(async () => (await refusals()).find((r) => r.host === host && r.reason === reason) ?? false);
const curl = (args) => exec(id, `curl -sS --max-time 20 --fail-with-body ${args}`, { env });
const site = async (args) => JSON.parse(await sh(id, `curl -sS --max-time 20 ${args}`, { env }));

function withEgress(t, egress) {
  t.after(() => setEgress({ mode: 'allowlist', allow: ALLOW }));
  return setEgress(egress);
}

test('allowed names and wildcards are reached through the proxy', async () => {
  for (const url of ['http://internet.test/a?b', 'https://internet.test/a?b', 'https://API.internet.test./a?b', 'http://a.b.internet.test:8080/a?b']) {
    const seen = await site(`--proxy-user me:pass ${url}`);
    assert.deepEqual([seen.client, seen.url, seen.headers['proxy-authorization']], [HOST_PUBLIC_ADDRESS, '/a?b', undefined]);
  }
  assert.equal((await site('-d hello https://internet.test')).body, 'hello');
  assert.equal((await site('--proxytunnel -d hello http://internet.test:8080')).body, 'hello');
  assert.match((await curl('-v https://internet.test')).stderr, /issuer: O=testbed/);
});

test('git, npm, pip, Node and Python use the proxy unasked', async () => {
  const script = String.raw`
    set -e; cd "$(mktemp -d)"
    git clone -q https://me:pass@internet.test/git/${id} repo 2>/dev/null
    git -C repo commit -q --allow-empty -m first; git -C repo push -q origin HEAD:main
    git ls-remote https://me:pass@internet.test/git/${id} main | cut -f2

    mkdir -p package app tiny-1.dist-info
    echo '{"name":"tiny","version":"1.0.0"}' > package/package.json; echo 'console.log("npm")' > package/index.js
    tar -cz package | curl -sSf -T - https://internet.test/files/tiny.tgz
    (cd app; npm install --silent --no-audit https://internet.test/files/tiny.tgz; node -r tiny -e '')

    echo 'print("pip")' > tiny.py; touch tiny-1.dist-info/RECORD
    printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n' > tiny-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > tiny-1.dist-info/WHEEL
    zip -qr tiny.zip tiny.py tiny-1.dist-info; curl -sSf -T tiny.zip https://internet.test/files/tiny-1-py3-none-any.whl
    pip install -q --no-index --target lib https://internet.test/files/tiny-1-py3-none-any.whl; python lib/tiny.py

    node --input-type=module -e 'for (const s of ["http", "https"]) console.log((await (await fetch(s + "://internet.test")).json()).site)'
    python -c 'import urllib.request as u; print(u.urlopen("https://internet.test").status)'`;
  assert.equal(await sh(id, script, { env }), 'refs/heads/main\nnpm\npip\ninternet\ninternet\n200');
});

test('another host is refused, listed and announced, and can be allowed', async (t) => {
  await withEgress(t, {});
  const events = await api.events(`/v1/events?sandbox_id=${id}`);
  assert.match((await curl('http://other.test')).stdout, /other\.test is not on this sandbox's allow-list/);
  for await (const { event, json } of events) {
    if (event !== 'egress.refused') continue;
    assert.equal(json.payload.refusals[0].host, 'other.test');
    break;
  }
  for (const host of ['other.test', 'notinternet.test', 'internet.test.other.test', INTERNET_ADDRESS]) {
    assert.match((await curl(`https://${host}`)).stderr, /403/);
  }
  await refused(INTERNET_ADDRESS, 'not_allowed');

  assert.deepEqual((await setEgress({ add: [' Other.Test ', 'internet.test'] })).body.egress.allow, [...ALLOW, 'other.test']);
  assert.equal((await site('https://other.test')).site, 'internet');
  assert.ok(!(await refusals()).some(({ host }) => host === 'other.test'));
  await api.delete(`/v1/sandboxes/${id}/egress/refusals`, { expect: 204 });
  assert.deepEqual(await refusals(), []);
});

test('there is no way round the proxy', async () => {
  assert.equal((await curl(`--noproxy '*' http://${INTERNET_ADDRESS}`)).exit_code, 7);
  assert.notEqual((await exec(id, 'getent hosts internet.test')).exit_code, 0);

  for (const args of ['', '--proxytunnel']) {
    assert.match((await curl(`${args} -H 'Host: other.test' http://internet.test:8080`)).stdout, /not the name in the request's Host/);
  }
  const second = await curl(`-p http://internet.test --next -p -H 'Host: other.test' http://internet.test`);
  assert.match(second.stdout, /"site":"internet".*not the name in the request's Host/);

  assert.equal((await curl('--connect-to other.test:443:sni.internet.test:443 https://other.test')).exit_code, 35);
  assert.equal((await curl(`-k --connect-to ${INTERNET_ADDRESS}:443:internet.test:443 https://${INTERNET_ADDRESS}`)).exit_code, 35);
  await refused('sni.internet.test', 'name_mismatch');
});

test('an allowed name does not open the LAN, the host or a neighbour', async (t) => {
  const server = http.createServer((request, response) => response.end('{}')).listen(0);
  t.after(() => server.close());
  const [network] = Object.values((await containerOf((await createSandbox(t, {}, otherTenant)).id)).NetworkSettings.Networks);
  const { port } = server.address();
  const places = [['lan.test', 80], [LAN_ADDRESS, 80], ['host.test', port], ['localhost', port], [network.IPAddress, 3000]];

  for (const mode of ['allowlist', 'public']) {
    await withEgress(t, { mode, allow: places.map(([host]) => host) });
    for (const place of places) {
      const url = `--proxy ${proxy} --noproxy '' http://${place.join(':')}`;
      assert.match((await curl(url)).stdout, /has an address that is closed to sandboxes/, url);
      assert.match((await curl(`-p ${url}`)).stderr, /403/, url);
    }
  }
  await refused('host.test', 'private_address');

  const provider = { api_key: 'key', api: 'openai', base_url: `http://host.test:${port}` };
  assert.match((await otherTenant.post('/v1/agents/codex/api-key', provider, { expect: 400 })).text, /not a public address/);
});

test('removing a host closes its connections and no others', async (t) => {
  await withEgress(t, { add: ['other.test'] });
  const hold = (url, name) => exec(id, `curl -sSN --max-time 50 ${url}/hold > /tmp/${name}`, { env });
  const [tunnel, plain, kept] = [hold('https://other.test', 'a'), hold('http://other.test', 'b'), hold('https://internet.test', 'c')];
  await eventually(() => sh(id, 'test -s /tmp/a -a -s /tmp/b -a -s /tmp/c'));

  await setEgress({ allow: ALLOW });
  for (const cut of await Promise.all([tunnel, plain])) assert.match(cut.stderr, /curl: \((18|56)\)/);
  assert.equal(await sh(id, 'pgrep -cx curl'), '1');
  await setEgress({ mode: 'none' });
  assert.match((await kept).stderr, /curl: \((18|56)\)/);
  assert.match((await curl('http://internet.test')).stdout, /egress mode is 'none'/);

  await setEgress({ mode: 'public' });
  assert.equal(await sh(id, 'echo "[$HTTPS_PROXY]"'), '[]');
  assert.equal((await site('https://other.test')).site, 'internet');
});

test("an agent's next task follows a change of mode", async (t) => {
  const task = (prompt) => runTask(id, { agent: 'claude-code', checks: false, prompt });
  await withEgress(t, { mode: 'public' });
  await task('hello');
  await setEgress({ mode: 'allowlist' });
  await task('RUN: curl -sS http://internet.test > /tmp/fetched 2>&1');
  assert.match(await sh(id, 'cat /tmp/fetched'), /"site":"internet"/);
});

test('bad lists and bad proxy requests are refused with their cause', async () => {
  for (const host of ['*', '*.', 'a.*.test', 'https://a.test', 'a.test:443', 'a.test/x', '*.33.2', '0x7f.1', '']) {
    assert.match((await setEgress({ allow: [host] }, 400)).body.error.message, /takes hosts such as/);
  }
  for (const target of ['ftp://internet.test/', 'http://me@internet.test/', 'http://internet.test:0/']) {
    assert.match((await curl(`--request-target '${target}' http://internet.test`)).stderr, /400/, target);
  }
  assert.match((await curl('http://missing.internet.test:81')).stdout, /port 81 failed: Connection refused/);
});

test("the operator's cap binds new and existing sandboxes", async (t) => {
  const cap = (mode) => api.patch('/v1/tenants/other', { policy: { max_egress_mode: mode } }, { expect: 200 });
  const before = await createSandbox(t, {}, otherTenant);
  t.after(() => cap(null));
  await cap('allowlist');

  const path = `/v1/sandboxes/${before.id}`;
  await eventually(async () => (await otherTenant.get(`${path}/egress`)).body.mode === 'allowlist');
  assert.equal((await exec(before.id, `curl --noproxy '*' http://${INTERNET_ADDRESS}`, {}, otherTenant)).exit_code, 7);
  await otherTenant.patch(path, { egress: { mode: 'public' } }, { expect: 403 });
  await otherTenant.post('/v1/sandboxes', { egress: { mode: 'public' } }, { expect: 403 });
  assert.equal((await createSandbox(t, {}, otherTenant)).egress.mode, 'allowlist');
  await api.patch('/v1/tenants/other', { policy: { max_egress_mode: 'open' } }, { expect: 400 });
});

test('named private ranges open the LAN, and still not the host or a neighbour', async (t) => {
  const server = http.createServer((request, response) => response.end('{}')).listen(0);
  t.after(() => server.close());
  const [network] = Object.values((await containerOf((await createSandbox(t)).id)).NetworkSettings.Networks);
  const ranges = [new URL(MODEL_URL).hostname, '10.77.0.0/24', '127.0.0.1', `${network.IPAddress}/16`];
  await restartStack({ SANDBOXD_PRIVATE_ALLOW: ranges.join(',') });
  t.after(() => restartStack());

  const closed = [`${process.env.HOST_LAN_ADDRESS}:${server.address().port}`, `127.0.0.1:${server.address().port}`, `${network.IPAddress}:3000`];
  await setEgress({ add: ['lan.test', ...closed.map((place) => place.split(':')[0])] });
  assert.equal((await site('https://lan.test')).site, 'lan');
  for (const place of closed) assert.match((await curl(`--noproxy '' http://${place}`)).stdout, /closed to sandboxes/);
});
