import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { api, createApp, createSandbox, createTenant, eventually, otherTenant, preview, runTask, sh, startApp, timeline } from '../lib/index.mjs';

const BLANK = { template: 'blank' };

test('an app is created, changed and listed in pages', async (t) => {
  const { admin } = await createTenant(t);
  const first = await createApp(t, { name: ' Shop ', tags: ['a'], external_user_id: 'ann' }, admin);
  assert.deepEqual([first.name, first.description, first.tags, first.current_sandbox_id], ['Shop', '', ['a'], undefined]);
  const { body: changed } = await admin.patch(first.path, { description: "it's <b>", tags: [] }, { expect: 200 });
  assert.deepEqual([changed.name, changed.description, changed.tags], ['Shop', "it's <b>", []]);
  assert.deepEqual((await admin.get(first.path)).body, changed);

  for (const bad of [{ name: '' }, { name: ' ' }, { name: 3 }, { name: 'x', tags: [1] }]) {
    await admin.post('/v1/apps', bad, { expect: 400 });
    await admin.patch(first.path, bad, { expect: 400 });
  }
  await admin.post('/v1/apps', { name: 'x', runtime_preset: 'cobol' }, { expect: 400 });
  await otherTenant.get(first.path, { expect: 404 });

  const second = await createApp(t, {}, admin);
  const list = async (query) => (await admin.get(`/v1/apps?${query}`, { expect: 200 })).body;
  const page = await list('limit=1');
  assert.deepEqual(page.apps.map(({ id }) => id), [second.id]);
  assert.deepEqual(await list(`limit=1&cursor=${page.next_cursor}`), { apps: [changed] });
  assert.deepEqual(await list('external_user_id=ann'), { apps: [changed] });
});

test('a sandbox becomes an app, with its snapshots, its events and an attempt that was open', async (t) => {
  const { admin } = await createTenant(t);
  const { id } = await createSandbox(t, { ...BLANK, project: { id: 'shop', user_id: 'ann' } }, admin);
  const path = `/v1/sandboxes/${id}`;
  const bare = async () => (await admin.get('/v1/sandboxes?app=none', { expect: 200 })).body.sandboxes.map((sandbox) => sandbox.id);
  await admin.post('/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY, base_url: process.env.MODEL_URL }, { expect: 200 });
  await admin.post('/v1/snapshots', { source_sandbox_id: id, name: 'Early' }, { expect: 201 });
  await admin.get('/v1/sandboxes?app=some', { expect: 400 });
  for (const bad of [{}, { name: 'x', runtime_preset: 'static' }]) await admin.post(`${path}/app`, bad, { expect: 400 });
  assert.deepEqual([await bare(), (await admin.get('/v1/apps')).body.apps], [[id], []]);
  const { body: set } = await admin.post(`${path}/attempts`, { agent: 'claude-code', checks: false, prompts: ['SAY: hi'] }, { expect: 201 });
  const [{ sandbox_id: attempt }] = set.attempts;

  const { body: made } = await admin.post(`${path}/app`, { name: 'Shop' }, { expect: 201 });
  const app = { path: `/v1/apps/${made.id}` };
  assert.deepEqual([made.current_sandbox_id, made.external_user_id, await bare()], [id, 'ann', [attempt]]);
  await admin.post(`${path}/app`, { name: 'Again' }, { expect: 409 });
  assert.equal((await admin.get(`${app.path}/snapshots`)).body.snapshots[0].name, 'Early');
  assert.ok((await timeline(app, admin)).includes('sandbox.create.started'));
  await admin.post(`${app.path}/config`, { key: 'MODE', value: 'open', access_policy: 'both' }, { expect: 201 });
  assert.equal(await sh(id, 'echo $MODE', {}, admin), 'open');

  await eventually(() => admin.post(`${path}/attempts/${set.id}/keep`, { sandbox_id: attempt }, { expect: 200 }), { timeout: 60_000 });
  assert.equal((await admin.get(app.path)).body.current_sandbox_id, attempt);
  assert.equal(await sh(attempt, 'echo $MODE', {}, admin), 'open');
});

test('an app has one sandbox at a time, and takes it along when deleted', async (t) => {
  const app = await createApp(t, { runtime_preset: 'node-express', external_user_id: 'bob' });
  assert.deepEqual((await api.get(`${app.path}/runtime/manifest`)).body, { present: false, reason: 'no_workspace' });
  assert.deepEqual((await api.get(`${app.path}/runtime-inspect`)).body.suggestions, []);

  const replies = await Promise.all([1, 2].map(() => api.post(`${app.path}/sandbox`, {})));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 409]);
  const row = replies.find(({ status }) => status === 201).body;
  assert.deepEqual([row.app_id, row.external_user_id, row.ports], [app.id, 'bob', [3000]]);
  const [listed] = (await api.get('/v1/apps?external_user_id=bob')).body.apps;
  assert.deepEqual([listed.current_sandbox_id, listed.current_sandbox.template], [row.id, 'node-express-standard']);
  assert.equal((await api.get(`${app.path}/runtime/manifest`)).body.source, 'sandbox.yaml');
  assert.equal((await api.get(`${app.path}/runtime-inspect`)).body.existing_manifest.present, true);

  await api.delete(`/sandbox/${row.id}`, { expect: 204 });
  assert.equal((await api.get(app.path)).body.current_sandbox_id, undefined);
  await otherTenant.post('/v1/sandboxes', { app_id: app.id }, { expect: 404 });
  const { body: next } = await api.post('/sandbox', { app_id: app.id, ...BLANK }, { expect: 201 });
  assert.equal((await api.get(app.path)).body.current_sandbox_id, next.id);

  const homes = () => [row, next].map(({ workspace_mnt: home }) => existsSync(home));
  assert.deepEqual(homes(), [true, true]);
  await api.delete(app.path, { expect: 204 });
  assert.deepEqual(homes(), [false, false]);
  await api.get(app.path, { expect: 404 });
  await api.get(`/v1/sandboxes/${next.id}`, { expect: 404 });
});

test('a secret is never shown again', async (t) => {
  const app = await createApp(t);
  const config = `${app.path}/config`;
  const secret = 'the-value-of-the-secret';
  const { body: made } = await api.post(config, { key: 'B', value: secret, sensitive: true }, { expect: 201 });
  assert.deepEqual([made.value, made.value_set, made.access_policy], [undefined, true, 'control_plane_only']);
  await api.post(config, { key: 'A/1', value: 'plain' }, { expect: 201 });
  await api.post(config, { key: 'B' }, { expect: 409 });
  for (const bad of [{}, { key: 'A=B' }, { key: 'C', access_policy: 'all' }]) await api.post(config, bad, { expect: 400 });

  await api.patch(`${config}/B`, { sensitive: false }, { expect: 400 });
  assert.deepEqual((await api.get(config)).body.config.map(({ key, value }) => [key, value]), [['A/1', 'plain'], ['B', undefined]]);
  for (const path of [`${app.path}/events`, '/v1/audit']) assert.ok(!(await api.get(path)).text.includes(secret));
  assert.ok(!readFileSync(`${process.env.DATA_DIR}/db/sandboxd.db-wal`).includes(secret));

  assert.equal((await api.patch(`${config}/B`, { sensitive: false, value: 'new' }, { expect: 200 })).body.value, 'new');
  await api.delete(`${config}/A%2F1`, { expect: 204 });
  await api.delete(`${config}/A%2F1`, { expect: 404 });
  assert.deepEqual(await timeline(app), ['app.created', 'config.created', 'config.created', 'config.updated', 'config.deleted']);
});

test('config reaches the app and the agent by its policy, and tasks reach the timeline', async (t) => {
  const app = await createApp(t, { runtime_preset: 'node-express' });
  const policies = { NONE: 'control_plane_only', AGENT: 'agent_access', RUNTIME: 'runtime_access', BOTH: 'both' };
  for (const [name, policy] of Object.entries(policies)) {
    await api.post(`${app.path}/config`, { key: `X_${name}_KEY`, value: name, sensitive: true, access_policy: policy }, { expect: 201 });
  }
  const id = await startApp(app);
  const SHOW = 'echo $X_NONE_KEY $X_AGENT_KEY $X_RUNTIME_KEY $X_BOTH_KEY $PEM';
  assert.equal(await sh(id, SHOW), 'RUNTIME BOTH');

  const server = "require('http').createServer((q, s) => s.end(process.env.PEM ?? 'unset')).listen(3000)";
  await api.call('PUT', `/v1/sandboxes/${id}/files?path=server.js`, { body: `import('node:module').then((m) => { const require = m.createRequire('/'); ${server} })`, expect: 200 });
  await api.post(`${app.path}/config`, { key: 'PEM', value: 'two\nlines', access_policy: 'runtime_access' }, { expect: 201 });
  await eventually(async () => assert.equal((await preview(id)).text, 'two\nlines'));

  const ask = () => runTask(id, { agent: 'claude-code', prompt: `go\nRUN: ${SHOW} > /tmp/seen` });
  await ask();
  assert.equal(await sh(id, 'cat /tmp/seen'), 'AGENT BOTH');
  await api.delete(`${app.path}/config/X_AGENT_KEY`, { expect: 204 });
  const task = await ask();
  assert.equal(await sh(id, 'cat /tmp/seen'), 'BOTH');

  const { body: own } = await api.get(`/v1/tasks/${task.id}/events`, { expect: 200 });
  assert.deepEqual(own.events.map((event) => [event.type, event.app_id]), [['task.completed', app.id], ['task.started', app.id]]);
  await otherTenant.get(`/v1/tasks/${task.id}/events`, { expect: 404 });

  await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
  const types = [];
  for (let before = ''; before !== undefined; ) {
    const { body } = await api.get(`${app.path}/events?limit=4&before=${before}`, { expect: 200 });
    types.unshift(...body.events.map(({ type }) => type).reverse());
    before = body.next_before;
  }
  assert.deepEqual(types, await timeline(app));
  assert.ok(types.includes('sandbox.started'));
});

test("a deleted tenant's apps are gone, also for a new tenant of that id", async (t) => {
  const tenant = await createTenant(t);
  const app = await createApp(t, {}, tenant.admin);
  await startApp(app, BLANK, tenant.admin);
  await api.delete(tenant.path, { expect: 204 });
  await api.post('/v1/tenants', { id: tenant.id }, { expect: 201 });
  assert.deepEqual((await tenant.operator.get('/v1/apps')).body, { apps: [] });
});
