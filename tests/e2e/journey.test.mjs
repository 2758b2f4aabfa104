// An app from its repositories to production and away again. It runs alone, since it compares the whole host.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, createApp, createGitCredential, createRepository, docker, run, runAttempts, startApp, takeSnapshot } from '../lib/index.mjs';
import { publish, underLoad, visit } from './publish/fixture.mjs';

const SERVER = `
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
const read = (name) => readFileSync(name, 'utf8').trim();
createServer((_, response) => response.end(read('title') + ' ' + read('theme/colour'))).listen(process.env.PORT);`;

const MANIFEST = { web: { command: 'exec node server.mjs' }, release: { command: 'exec node server.mjs' }, build: { command: 'node --check server.mjs' } };

const { DATA_DIR } = process.env;
const countRows = `
import sqlite3, sys
db = sqlite3.connect(f'file:{sys.argv[1]}?mode=ro', uri=True)
records = {'events', 'audit', 'usage', 'monthly_usage', 'history_sizes', 'used_ids', 'settings', 'gateways', 'sqlite_sequence'}
for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
    if name not in records: print(name, *db.execute(f'SELECT count(*) FROM {name}').fetchone())`;

const describeHost = async () => ({
  containers: await docker('ps', '--all', '--format', '{{.Names}}'),
  engineVolumes: await docker('volume', 'ls', '--quiet'),
  files: await run('find', `${DATA_DIR}/volumes`, `${DATA_DIR}/traefik`, '-maxdepth', '2'),
  rows: await run('python3', '-c', countRows, `${DATA_DIR}/db/sandboxd.db`),
  usage: (await api.get('/v1/tenants/default', { expect: 200 })).body.usage,
});

test('import, try three prompts, keep one, push, publish twice, roll back, and delete everything', async (t) => {
  const before = await describeHost();

  const site = await createRepository(t, { 'server.mjs': SERVER, title: 'Shop', 'sandbox.yaml': JSON.stringify(MANIFEST), '.gitignore': 'theme' });
  const theme = await createRepository(t, { colour: 'grey' });
  const credential_id = await createGitCredential(t);
  const app = await createApp(t, {
    git: [{ repo_url: site.repo_url, credential_id, path: '.' }, { repo_url: theme.repo_url, credential_id, path: 'theme' }],
  });
  const source = await startApp(app);
  await takeSnapshot(source);

  const prompts = ['RUN: echo red > theme/colour', 'RUN: echo green > theme/colour; echo Store > title', 'RUN: echo "(" >> server.mjs'];
  const set = await runAttempts(source, { agent: 'claude-code', model: 'claude-sonnet-4-5', prompts });
  const [red, green, broken] = set.attempts;
  assert.deepEqual(set.attempts.map(({ prompt, status, verdict }) => [prompt, status, verdict]), [
    [prompts[0], 'succeeded', 'passed'], [prompts[1], 'succeeded', 'passed'], [prompts[2], 'succeeded', 'failed'],
  ]);
  assert.deepEqual([(await visit(red.preview_url)).text, (await visit(green.preview_url)).text], ['Shop red', 'Store green']);
  assert.match((await api.get(green.diff_url, { expect: 200 })).body.diff, /^\+Store$/m);
  assert.deepEqual(broken.files_changed, ['server.mjs']);
  assert.ok(green.cost > 0 && set.cost > green.cost, JSON.stringify(set));

  const { body: kept } = await api.post(`${set.path}/keep`, { sandbox_id: green.sandbox_id }, { expect: 200 });
  assert.deepEqual((await api.get('/v1/sandboxes')).body.sandboxes.map(({ id }) => id), [green.sandbox_id]);
  assert.equal((await api.get(app.path)).body.current_sandbox_id, kept.id);

  for (const [remote, repo, file, text] of [[site, '', 'title', 'Store'], [theme, 'theme', 'colour', 'green']]) {
    await api.post(`${app.path}/git/commit?repo=${repo}`, { message: 'Go green' }, { expect: 200 });
    const { body: pushed } = await api.post(`${app.path}/git/push?repo=${repo}`, { branch: 'green' }, { expect: 200 });
    assert.ok(pushed.pushed, JSON.stringify(pushed));
    await remote.git('fetch', 'origin');
    assert.equal(await remote.git('show', `origin/green:${file}`), text);
  }

  const { url } = await publish(app);
  await api.call('PUT', `/v1/sandboxes/${kept.id}/files?path=title`, { body: 'Market', expect: 200 });
  assert.equal((await visit(url)).text, 'Store green');
  const visits = await underLoad(url, async () => {
    await publish(app);
    assert.equal((await visit(url)).text, 'Market green');
    await api.post(`${app.path}/rollback`, {}, { expect: 200 });
    assert.equal((await visit(url)).text, 'Store green');
  });
  assert.ok(visits >= 4);

  await api.delete(app.path, { expect: 204 });
  await api.delete(`/v1/git-credentials/${credential_id}`, { expect: 204 });
  assert.equal((await visit(url)).status, 404);
  assert.deepEqual(await describeHost(), before);
});
