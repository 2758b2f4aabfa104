// PostgreSQL and Redis from sandbox.yaml: in a sandbox, in its forks, and in the published app.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { changeEnvironment } from '../lib/images.mjs';
import { api, createApp, createSandbox, eventually, exec, preview, sh, startApp } from '../lib/index.mjs';
import { publish, statuses, underLoad, visit } from './publish/fixture.mjs';

// Counts its visits in both databases, and fails at its start if either is not there.
const SERVER = `
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
const run = (...words) => execFileSync(words[0], words.slice(1), { encoding: 'utf8' }).trim();
const sql = (text) => run('psql', process.env.DATABASE_URL, '-Atc', text);
const redis = (...words) => run('redis-cli', '-u', process.env.REDIS_URL, ...words);
sql('create table if not exists visits ()');
createServer(({ url }, response) => {
  if (url === '/add') sql('insert into visits default values'), redis('incr', 'visits');
  response.end(url === '/add' ? '' : [readFileSync('version', 'utf8').trim(), sql('select count(*) from visits'), +redis('get', 'visits')].join());
}).listen(process.env.PORT);`;

const MANIFEST = { web: { command: 'exec node server.mjs' }, services: ['PostgreSQL', 'redis'] };

const edit = (id, version, release) =>
  sh(id, 'cd app && cat > server.mjs && echo $V > version && echo "$M" > sandbox.yaml', {
    stdin: SERVER,
    env: { V: version, M: JSON.stringify({ ...MANIFEST, release }) },
  });
const shows = (id, text) => eventually(async () => assert.equal((await preview(id)).text, text));
const FIELDS = { template: 'blank', egress: { mode: 'none' } };

describe('services', { concurrency: 2 }, () => {
  test('data lasts through a pause, a stop and a crash, and a fork goes its own way', async (t) => {
    const { id } = await createSandbox(t, FIELDS);
    const S = `/v1/sandboxes/${id}`;
    await edit(id, 'dev');
    await shows(id, 'dev,0,0');
    await preview(id, '/add');
    const { processes } = (await api.get(`${S}/processes`)).body;
    assert.deepEqual(processes.map(({ name, kind, restarts }) => [name, kind, restarts]), [['web', 'web', 0], ['postgres', 'service', 0], ['redis', 'service', 0]]);
    assert.equal(await sh(id, 'psql $DATABASE_URL -Atc "select count(*) from visits"'), '1');

    for (const action of ['pause', 'stop']) {
      await api.post(`${S}/${action}`, {}, { expect: 200 });
      assert.equal((await preview(id)).text, 'dev,1,1');
    }
    await preview(id, '/add');
    await sh(id, 'kill -9 $(pidof postgres redis-server)');
    await shows(id, 'dev,2,2');

    const fork = (await api.post(`${S}/fork`, {}, { expect: 201 })).body.id;
    t.after(() => api.delete(`/v1/sandboxes/${fork}`));
    await preview(fork, '/add');
    assert.deepEqual([(await preview(id)).text, (await preview(fork)).text], ['dev,2,2', 'dev,3,3']);

    await sh(id, 'echo "workers: []" > app/sandbox.yaml');
    await eventually(async () => assert.equal((await exec(id, 'pidof postgres redis-server || echo "${DATABASE_URL:-none}"')).stdout, 'none\n'));
  });

  test('a published app has its own data, seeded once, and loses no request or row to a publish or a rollback', async (t) => {
    const app = await createApp(t);
    const id = await startApp(app, FIELDS);
    const refused = async (fields) => (await api.post(`${app.path}/publish`, fields, { expect: 422, timeout: 300_000 })).body.error.message;
    await edit(id, 'one', { migration: 'psql $DATABASE_URL -c "insert into visits default values" && false' });
    await shows(id, 'one,0,0');
    await preview(id, '/add');
    assert.match(await refused({ seed: true }), /the migration failed/);

    await edit(id, 'one');
    const { url, id: first } = await publish(app, { seed: true });
    await preview(id, '/add');
    assert.equal((await visit(url)).text, 'one,1,1');
    assert.match(await refused({ seed: true }), /only for the first publish/);

    const added = await underLoad(url, async () => {
      await edit(id, 'two', { migration: 'psql $DATABASE_URL -c "alter table visits add column at date"' });
      await publish(app);
      assert.match((await visit(url)).text, /^two,/);
      await edit(id, 'three', { migration: 'exit 1' });
      assert.match(await refused({}), /the migration failed/);
      assert.match((await visit(url)).text, /^two,/);
      await api.post(`${app.path}/rollback`, {}, { expect: 200, timeout: 300_000 });
    });
    assert.equal((await visit(url)).text, `one,${1 + added},${1 + added}`);
    assert.deepEqual(await statuses(app), ['failed', 'ready', 'failed', 'live', 'failed']);

    // An old release that is woken to be looked at must not take the data from the live one, asleep.
    await api.post(`/v1/sandboxes/${first}/stop`, {}, { expect: 200 });
    const old = (await api.get(`${app.path}/releases`)).body.releases[1].id;
    await eventually(async () => assert.equal((await api.get(`/v1/sandboxes/${old}`)).body.status, 'stopped'));
    assert.deepEqual((await api.get(`/v1/sandboxes/${old}/processes`)).body.processes, []);
    assert.equal((await visit(url)).text, `one,${1 + added},${1 + added}`);
  });

  test("a devcontainer's commands have the services, and the app waits for those commands", async (t) => {
    const { id } = await createSandbox(t, FIELDS);
    const commands = {
      postCreateCommand: `psql "$DATABASE_URL" -c 'insert into visits default values' && ! pidof node`,
      postStartCommand: 'redis-cli -u "$REDIS_URL" incr visits',
    };
    await edit(id, 'dev');
    await shows(id, 'dev,0,0');
    await sh(id, 'cat > app/.devcontainer.json', { stdin: JSON.stringify(commands) });
    await changeEnvironment(id, { devcontainer: true });
    await shows(id, 'dev,1,1');
    await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
    await shows(id, 'dev,1,2');
  });

  test('a bad list is refused with its line', async () => {
    const errors = async (manifest) => (await api.post('/v1/runtime/manifest/validate', { manifest })).body.errors;
    assert.deepEqual(await errors('services:\r\n  - "Redis"\r\n'), []);
    assert.deepEqual(await errors('version: 1\nservices: [mysql]'), ["line 2: a service is 'postgres' or 'redis', not 'mysql'"]);
    assert.deepEqual(await errors('services: redis'), ["line 1: 'services' must be a list, such as [postgres, redis]"]);
    assert.match((await errors('services: [redis]\nworkers: [{name: redis, command: x}]'))[0], /already has the name 'redis'/);
  });
});
