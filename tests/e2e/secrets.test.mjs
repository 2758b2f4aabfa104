// Secrets bound to hosts: the host gets the value, and the sandbox never does.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { api, containerOf, createSandbox, eventually, exec, otherTenant, request, run, runTask, sh, stack, takeSnapshot } from '../lib/index.mjs';

const { DATA_DIR, INTERNET_ADDRESS, MODEL_KEY } = process.env;
const CORE = randomUUID();
const VALUE = `tok/${CORE}+"end`;
const BEARER = '-H "Authorization: Bearer $API_TOKEN"';
const basic = (login) => Buffer.from(login).toString('base64');

const { id } = await createSandbox(null);
const bind = (name, fields, expect = 200) => api.put(`/v1/sandboxes/${id}/secrets/${name}`, fields, { expect });
await bind('API_TOKEN', { value: `${VALUE}\n`, hosts: ['internet.test', '*.internet.test'] });
const placeholder = await sh(id, 'echo $API_TOKEN');

/** Runs a command with MARK replaced by a new word; resolves with its result and the last request with that word. */
async function sent(command, sandbox = id) {
  const mark = randomUUID();
  const result = await exec(sandbox, command.replaceAll('MARK', mark));
  assert.ok(!JSON.stringify(result).includes(CORE), `the sandbox saw the secret: ${result.stdout}`);
  return { ...result, ...(await request(`${INTERNET_ADDRESS}:80`, `/seen/${mark}`)).body.at(-1) };
}

test('curl, Node and Python put the real value on the wire', async () => {
  assert.match(placeholder, /^sandboxd_secret_/);
  for (const command of [
    `curl -sS ${BEARER} https://api.internet.test/MARK`,
    `node -e 'fetch("https://internet.test/MARK", { headers: { authorization: "Bearer " + process.env.API_TOKEN } }).then((r) => r.text()).then(console.log)'`,
    `python -c 'import os, urllib.request as u; print(u.urlopen(u.Request("https://internet.test/MARK", None, {"Authorization": "Bearer " + os.environ["API_TOKEN"]})).read().decode())'`,
  ]) {
    const { headers, stdout, stderr } = await sent(command);
    assert.equal(headers?.authorization, `Bearer ${VALUE}`, stderr);
    assert.match(JSON.parse(stdout).headers.authorization, /^Bearer \*+$/);
  }
});

test('git pushes and clones with it in Basic authentication', async () => {
  const { headers, stdout, stderr } = await sent(`
    set -e; cd "$(mktemp -d)"; url=https://x-token:$API_TOKEN@internet.test/git/MARK
    git init -q a; head -c 3000000 /dev/urandom > a/file; git -C a add file; git -C a commit -qm first
    git -C a push -q $url main; git clone -q $url b; cmp a/file b/file; echo same`);
  assert.equal(stdout, 'same\n', stderr);
  assert.equal(headers.authorization, `Basic ${basic(`x-token:${VALUE}`)}`);
});

test('an echoing host does not hand it back', async () => {
  for (const path of ['drip', 'gzip']) {
    const { stdout } = await sent(`curl -sS --compressed ${BEARER} https://internet.test/${path}`);
    assert.match(JSON.parse(stdout).headers.authorization, /^Bearer \*+$/);
  }
  assert.match((await sent(`curl -sS --compressed ${BEARER} https://internet.test/brotli`)).stdout, /Content-Encoding/);
  assert.match((await sent(`curl -sS -i ${BEARER} https://internet.test/mirror`)).stdout, /200 OK/);
  assert.match((await sent('curl -sS -u me:$API_TOKEN https://internet.test/')).stdout, /"Basic \*+=*"/);
  const batch = JSON.parse((await sent('curl -sS -u me:$API_TOKEN https://internet.test/lfs')).stdout);
  assert.equal(batch.headers.authorization, `Basic ${basic(`me:${placeholder}`)}`);

  await sent(`curl -sS ${BEARER} https://internet.test/kept-${id}`);
  assert.match((await sent(`curl -sS https://internet.test/seen/kept-${id}`)).stdout, /"Bearer \*+"/);

  const upgraded = await sent(`node -e '
    const headers = { connection: "upgrade", upgrade: "websocket", authorization: process.env.API_TOKEN };
    https.get("https://internet.test", { headers }).on("upgrade", (response, socket, first) => {
      let text = first.toString();
      socket.on("data", (bytes) => (text += bytes).endsWith("last t") && (console.log(text), process.exit())).write("last t");
    })'`);
  assert.match(upgraded.stdout, /"authorization":"\*+".*\nlast t/, upgraded.stderr);
});

test('a large compressed reply arrives whole, and a bomb is cut off', async () => {
  await sh(id, 'curl -sS https://internet.test/numbers | (sleep 0.2; cmp - <(seq 1000000))');
  const bomb = await exec(id, 'curl -sS https://internet.test/zeros | wc -c');
  assert.match(bomb.stderr, /curl: \((18|52|56)\)/);
  assert.ok(Number(bomb.stdout) < 2e6);
});

test('it goes nowhere but to its hosts, in headers, over TLS', async () => {
  const other = await sent(`curl -sSv ${BEARER} https://other.test/MARK`);
  assert.equal(other.headers.authorization, `Bearer ${placeholder}`);
  assert.match(other.stderr, /issuer: O=testbed/);
  assert.equal((await sent('curl -sS -d $API_TOKEN https://internet.test/MARK')).body, placeholder);

  for (const [args, cause] of [
    [`${BEARER} http://internet.test/MARK`, /only over HTTPS/],
    [`${BEARER} --proxytunnel http://internet.test:443/MARK`, /only over HTTPS/],
    ['"https://internet.test/MARK?key=$API_TOKEN"', /only in headers/],
    [`${BEARER} -H 'Host: other.test' https://internet.test/MARK`, /not the name in the request's Host/],
    [`${BEARER} https://no.certificate.internet.test/MARK`, /TLS: hostname mismatch/],
  ]) {
    const { stdout, headers } = await sent(`curl -sS ${args}`);
    assert.match(stdout, cause);
    assert.equal(headers, undefined);
  }

  await bind('LAX', { value: VALUE, hosts: ['other.test'], allow_http: true, allow_url: true });
  const { url } = await sent('curl -sS "http://other.test/MARK?key=$LAX"');
  assert.equal(new URL(url, 'http://site').searchParams.get('key'), VALUE);
});

test('a placeholder works from its own sandbox only, and opens no host', async (t) => {
  const thief = await createSandbox(t);
  await api.put(`/v1/sandboxes/${thief.id}/secrets/API_TOKEN`, { value: 'its-own-value', hosts: ['internet.test'] }, { expect: 200 });
  const stolen = await sent(`curl -sS -H "Authorization: ${placeholder}" -H "X-Own: $API_TOKEN" https://internet.test/MARK`, thief.id);
  assert.deepEqual([stolen.headers.authorization, stolen.headers['x-own']], [placeholder, 'its-own-value']);

  await api.patch(`/v1/sandboxes/${thief.id}`, { egress: { mode: 'allowlist' } }, { expect: 200 });
  assert.match((await exec(thief.id, `curl -sS ${BEARER} https://internet.test`)).stderr, /403/);
});

test("a tenant's secret reaches all its sandboxes, is replaced live and can be revoked", async (t) => {
  const stranger = await createSandbox(t, {}, otherTenant);
  const put = (value) => api.put('/v1/secrets/SHARED', { value, hosts: ['internet.test'] }, { expect: 200 });
  t.after(() => api.delete('/v1/secrets/SHARED'));
  await put('first-value');
  const header = `-H "X-Key: ${await sh(id, 'echo $SHARED')}"`;
  assert.equal(await sh(stranger.id, 'echo "[$SHARED]"', {}, otherTenant), '[]');
  assert.deepEqual((await otherTenant.get('/v1/secrets')).body.secrets, []);

  await put('second-value');
  assert.equal((await sent(`curl -sS ${header} https://internet.test/MARK`)).headers['x-key'], 'second-value');

  const held = exec(id, `curl -sSN --max-time 50 ${header} https://internet.test/hold > /tmp/held`);
  await eventually(() => sh(id, 'test -s /tmp/held'));
  await api.delete('/v1/secrets/SHARED', { expect: 204 });
  assert.match((await held).stderr, /curl: \((18|56)\)/);
  assert.match((await sent(`curl -sS ${header} https://internet.test/MARK`)).headers['x-key'], /^sandboxd_secret_/);
  await api.delete('/v1/secrets/SHARED', { expect: 404 });
});

test('bad input is refused with its cause', async () => {
  const good = { value: 'long-enough', hosts: ['a.test'] };
  for (const [name, fields, cause] of [
    ['API_TOKEN', { hosts: ['other.test'] }, /'value'/],
    ['A', { ...good, value: 'short' }, /8 to 8192/],
    ['A', { ...good, value: 'one line\r\nX-Two: lines' }, /on one line/],
    ['A', { ...good, hosts: [] }, /at least one host/],
    ['A', { ...good, hosts: ['https://a.test'] }, /no scheme/],
    ['A-B', good, /that of a variable/],
    ['HTTPS_PROXY', good, /sets HTTPS_PROXY itself/],
  ]) {
    assert.match((await bind(name, fields, 400)).body.error.message, cause);
  }
});

test('an agent uses it, and no credential is in a container, log, event or stored file', async () => {
  const mark = randomUUID();
  const task = await runTask(id, { agent: 'claude-code', checks: false, prompt: `RUN: curl -sS ${BEARER} https://internet.test/${mark}; env` });
  assert.equal((await request(`${INTERNET_ADDRESS}:80`, `/seen/${mark}`)).body[0].headers.authorization, `Bearer ${VALUE}`);

  let events = '';
  for await (const event of await api.events('/v1/events?since=1')) {
    events += JSON.stringify(event);
    if (event.event === 'task.completed' && event.json.task_id === task.id) break;
  }
  const paths = ['', '/secrets', '/egress'].map((rest) => `/v1/sandboxes/${id}${rest}`);
  const replies = await Promise.all([...paths, `${task.path}/events`, '/v1/agents', '/v1/settings'].map((path) => api.get(path, { expect: 200 })));
  await sh(id, 'env > ~/env.txt');
  const snapshot = await takeSnapshot(id);
  const archive = gunzipSync((await api.get(`${snapshot.path}/export`, { expect: 200 })).bytes);
  const places = {
    snapshot: (await api.get(snapshot.path)).text,
    events,
    api: replies.map(({ text }) => text).join(),
    logs: await stack('logs'),
    container: JSON.stringify(await containerOf(id)),
    processes: await sh(id, 'cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null | tr "\\0" "\\n"; grep -rah "" /tmp /.sandboxd/*.pem | tr -cd "[:print:]"'),
  };
  assert.ok(places.api.includes(placeholder) && places.processes.includes(placeholder));
  const credentials = [CORE, MODEL_KEY, basic(`x-token:${VALUE}`), 'BEGIN PRIVATE KEY'];
  for (const [place, text] of Object.entries(places)) {
    for (const credential of credentials) assert.ok(!text.includes(credential), `${place} holds ${credential}`);
  }

  // The data directory has the database, the homes and their snapshots. Packages in homes mention private keys.
  const holding = (words, folder) => run('grep', '-rlF', '-D', 'skip', ...words.flatMap((word) => ['-e', word]), folder).catch((error) => error.stdout);
  assert.ok(archive.includes(placeholder));
  for (const credential of credentials.slice(0, -1)) assert.ok(!archive.includes(credential), `the snapshot's archive holds ${credential}`);
  assert.notEqual(await holding([placeholder], `${DATA_DIR}/volumes/snap-${snapshot.id}`), '');
  assert.equal(await holding(credentials.slice(0, -1), DATA_DIR), '');
  assert.equal(await holding(credentials, `${DATA_DIR}/db`), '');
  await api.delete(snapshot.path, { expect: 204 });
});
