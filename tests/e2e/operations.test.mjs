// What an operator leans on: metrics, signals, retention, and databases of other releases.
import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import {
  api, client, createSandbox, createToken, docker, eventually, exec, otherTenant, preview, restartStack, run, runTask, sh, startTask,
} from '../lib/index.mjs';

const { DATA_DIR, ENV_FILE, SANDBOXD_CONTAINER, TOKEN } = process.env;
const DATABASE = `${DATA_DIR}/db/sandboxd.db`;
const sql = (text) => run('sqlite3', '-cmd', '.timeout 30000', DATABASE, text);
const logs = () => run('sh', '-c', `docker logs ${SANDBOXD_CONTAINER} 2>&1`);
const untilReady = () => eventually(() => api.get('/readyz', { expect: 200 }));

async function whileStopped(change) {
  await docker('stop', SANDBOXD_CONTAINER);
  await change();
  await docker('start', SANDBOXD_CONTAINER);
}

const { id } = await createSandbox(null, { runtime_preset: 'static' });

test('metrics count creates, wakes, tasks and requests, for the operator alone', async () => {
  for (const action of ['pause', 'start', 'start', 'stop', 'start']) await api.post(`/v1/sandboxes/${id}/${action}`, {}, { expect: 200 });
  const task = await runTask(id, { agent: 'claude-code', prompt: 'hello', checks: false });
  await otherTenant.get('/metrics', { expect: 403 });

  const { text } = await api.get('/metrics', { expect: 200 });
  const lines = text.trimEnd().split('\n').filter((line) => !/^# (HELP|TYPE) sandboxd_\w+ \S/.test(line));
  assert.deepEqual(lines.filter((line) => !/^sandboxd_\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.]+$/.test(line)), []);
  const value = (name) => Number(lines.find((line) => line.startsWith(`sandboxd_${name} `))?.split(' ').at(-1));

  assert.equal(value('sandbox_create_duration_seconds_count{from="new",outcome="ok"}'), 1);
  assert.equal(value('sandbox_wake_duration_seconds_count{from="paused",outcome="ok"}'), 1);
  assert.equal(value('sandbox_wake_duration_seconds_bucket{from="stopped",outcome="ok",le="120"}'), 1);
  assert.ok(value('sandbox_wake_duration_seconds_sum{from="stopped",outcome="ok"}') > 0);
  assert.equal(value('task_duration_seconds_sum{status="succeeded"}'), task.duration_ms / 1000);
  assert.equal(value('api_request_duration_seconds_count{method="POST",route="/v1/sandboxes/{id}/start",status="2xx"}'), 3);
  assert.deepEqual([value('sandboxes{state="running"}'), value('engine_up')], [1, 1]);
  assert.ok(!text.includes(id));
});

test('SIGTERM lets a request finish, and the preview goes on', async () => {
  const slow = exec(id, 'touch public/begun 2>/dev/null || touch app/public/begun; sleep 2; echo finished');
  await eventually(async () => (await preview(id, '/begun')).status === 200);
  await docker('kill', '--signal', 'TERM', SANDBOXD_CONTAINER);
  assert.equal((await slow).stdout, 'finished\n');
  assert.equal(await docker('wait', SANDBOXD_CONTAINER), '0');
  assert.equal((await preview(id)).status, 200);
  await docker('start', SANDBOXD_CONTAINER);
  await untilReady();
});

test('SIGHUP takes tokens from the settings file, all or nothing', async (t) => {
  t.after(() => restartStack());
  const newcomer = client('sk_newcomer_2f6b1a7e9035');
  const reload = async (lines, outcome) => {
    const count = async () => (await logs()).split(outcome).length;
    const before = await count();
    appendFileSync(ENV_FILE, lines);
    await docker('kill', '--signal', 'HUP', SANDBOXD_CONTAINER);
    await eventually(async () => (await count()) > before);
  };
  const tokens = `export SANDBOXD_API_TOKENS="default=${TOKEN}, third=${newcomer.token}" # rotated\r\n`;
  const stream = await otherTenant.stream('GET', '/v1/events');
  const ended = new Promise((resolve) => stream.resume().on('error', () => {}).on('close', resolve));

  await reload(`${tokens}SANDBOXD_PREVIEW_TOKEN_SECRETS=bare\n`, 'SANDBOXD_PREVIEW_TOKEN_SECRETS: entry 1');
  await newcomer.get('/v1/sandboxes', { expect: 401 });
  await otherTenant.get('/v1/sandboxes', { expect: 200 });

  await api.patch(`/v1/sandboxes/${id}`, { visibility: 'private' }, { expect: 200 });
  await reload('SANDBOXD_PREVIEW_TOKEN_SECRETS=k=secret\nSANDBOXD_AUTH_REDIRECT_URL=https://shop.test/login\n', 'settings reloaded');
  await newcomer.get('/v1/sandboxes', { expect: 200 });
  await otherTenant.get('/v1/sandboxes', { expect: 401 });
  await ended;
  await eventually(async () => assert.match((await preview(id, '/', { headers: { accept: 'text/html' } })).headers.location, /^https:..shop.test/));

  const { body: theirs } = await newcomer.post('/v1/sandboxes', { template: 'blank' }, { expect: 201 });
  const minted = await createToken(newcomer, theirs.id);
  await reload(tokens, 'settings reloaded');
  await minted.get(`/v1/sandboxes/${theirs.id}`, { expect: 200 });
  await reload(tokens.replace('third=', 'fourth='), 'settings reloaded');
  await minted.get(`/v1/sandboxes/${theirs.id}`, { expect: 401 });
  await api.delete('/v1/tenants/third', { expect: 204 });

  // The container's environment still has the old token.
  await docker('restart', SANDBOXD_CONTAINER);
  await untilReady();
  await otherTenant.get('/v1/sandboxes', { expect: 401 });
});

test('old events and audit entries go, and numbering carries on', async () => {
  const state = () => sql(`SELECT count(*), max(number) FROM events WHERE tenant_id = 'other';
    SELECT count(*) FROM events WHERE tenant_id = 'default' AND number <= 3;
    SELECT min(number) FROM audit WHERE tenant_id = 'default'`);
  const daysAgo = (days) => `(unixepoch() - ${days} * 86400) * 1000`;

  await whileStopped(() => sql(`
    INSERT INTO events (tenant_id, number, id, type, severity, message, created_at)
      SELECT 'other', value, value, 'old', 'info', 'old', ${daysAgo(91)} FROM generate_series(1, 1000);
    UPDATE events SET created_at = iif(number = 1, ${daysAgo(91)}, ${daysAgo(89)}) WHERE tenant_id = 'default' AND number <= 3;
    UPDATE audit SET entry_json = json_set(entry_json, '$.created_at', strftime('%Y-%m-%dT%H:%M:%SZ', 'now', iif(number = 1, '-366 days', '-364 days')))
      WHERE tenant_id = 'default' AND number <= 2`));
  // Before the server has the database open, closing it here would lock the server out.
  await untilReady();
  await eventually(async () => assert.equal(await state(), '1|1000\n2\n2'));
});

test('while a release is on trial, changes are put off and work inside sandboxes goes on', async (t) => {
  t.after(() => rmSync(`${DATA_DIR}/upgrade`, { recursive: true, force: true }));
  const task = await startTask(id, { agent: 'claude-code', prompt: 'RUN: touch /tmp/began; until [ -e /tmp/go ]; do sleep 0.1; done', checks: false });
  await eventually(() => sh(id, 'ls /tmp/began'));
  await whileStopped(() => mkdirSync(`${DATA_DIR}/upgrade/trial`, { recursive: true }));
  await untilReady();
  const { headers } = await api.post('/v1/apps', { name: 'Early' }, { expect: 503 });
  assert.equal(headers['retry-after'], '5');
  await otherTenant.post('/v1/apps', { name: 'Early' }, { expect: 503, headers: { 'x-sandboxd-trial': '1' } });
  assert.equal(await sh(id, 'echo working'), 'working');
  const calls = () => sql('SELECT sum(calls) FROM usage');
  const before = await calls();
  await sh(id, 'touch /tmp/go');
  await eventually(async () => assert.match(await sql('SELECT group_concat(data) FROM (SELECT data FROM task_events ORDER BY task DESC, n DESC LIMIT 3)'), /Done/));
  await sleep(500);
  assert.deepEqual([(await api.get(`/v1/sandboxes/${id}/tasks/${task.id}`)).body.status, await calls()], ['running', before]);

  rmSync(`${DATA_DIR}/upgrade`, { recursive: true });
  assert.equal((await task.result()).status, 'succeeded');
  await eventually(async () => (await calls()) > before);
  await api.post('/v1/apps', { name: 'Later' }, { expect: 201 });
});

test('a newer database is refused and left as it is', async () => {
  const version = await sql('PRAGMA user_version');
  await whileStopped(() => sql('PRAGMA user_version = 9999'));
  assert.equal(await docker('wait', SANDBOXD_CONTAINER), '1');
  assert.match(await logs(), /a newer sandboxd wrote it \(schema 9999/);
  assert.equal(await sql('PRAGMA user_version'), '9999');
  await whileStopped(() => sql(`PRAGMA user_version = ${version}`));
  await untilReady();
});

test('the database of schema 12 serves as it did, with its keys and secrets', async (t) => {
  const fixture = (ending) => fileURLToPath(new URL(`../fixtures/schemas/12.${ending}`, import.meta.url));
  const { token, replies } = JSON.parse(readFileSync(fixture('json')));
  const owner = client(token);
  let sandbox;

  await api.post(`/sandbox/${id}/purge`, {}, { expect: 200 });
  await whileStopped(async () => {
    for (const ending of ['', '-wal', '-shm']) rmSync(DATABASE + ending, { force: true });
    await sql(`.read ${fixture('sql')}`);
    copyFileSync(fixture('key'), `${DATA_DIR}/secrets.key`);
    sandbox = await sql('SELECT id FROM sandboxes WHERE app_id IS NULL');
    mkdirSync(`${DATA_DIR}/volumes/${sandbox}`);
    // The network has the label of the installation that made it.
    await docker('network', 'prune', '--force');
  });
  t.after(() => owner.post(`/sandbox/${sandbox}/purge`));
  await untilReady();

  // Later releases may add fields.
  const within = (actual, expected) =>
    expected && typeof expected === 'object' && actual
      ? Object.assign(Array.isArray(actual) ? [...actual] : {}, ...Object.keys(expected).map((key) => ({ [key]: within(actual[key], expected[key]) })))
      : actual;
  for (const [path, body] of Object.entries(replies)) {
    assert.deepEqual(within((await owner.get(path, { expect: 200 })).body, body), body, path);
  }
  assert.equal(await sh(sandbox, 'echo $STAGE', {}, owner), 'test');
  await eventually(() => runTask(sandbox, { agent: 'claude-code', prompt: 'hello', checks: false }, owner));
});
