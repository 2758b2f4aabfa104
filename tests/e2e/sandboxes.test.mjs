// Creating, reading, changing and deleting sandboxes, in both route families.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { totalmem } from 'node:os';
import { test } from 'node:test';
import {
  anonymous, api, client, containerOf, createSandbox, docker, eventually, exec, otherTenant, preview, request, restartStack, sh,
} from '../lib/index.mjs';

const BLANK = { runtime_preset: 'blank' };
const UNKNOWN = '01ARZ3NDEKTSV4RRFFQ69G5FAV';
const get = async (id) => (await api.get(`/v1/sandboxes/${id}`, { expect: 200 })).body;
const inventory = async () => ({
  rows: (await api.get('/sandboxes')).body.length,
  containers: await docker('ps', '-aq', '--filter', 'label=sandboxd.managed=true'),
  homes: readdirSync(`${process.env.DATA_DIR}/volumes`).filter((name) => /^[0-9A-Z]{26}$/.test(name)),
});

test('health and version are open, the rest needs a token, and the API has a public host too', async () => {
  const health = await anonymous.get('/healthz', { expect: 200 });
  assert.equal(health.text, 'ok\n');
  assert.match(health.headers['x-request-id'], /^[0-9A-Z]{26}$/);
  assert.equal((await anonymous.get('/readyz')).text, 'ready\n');
  assert.match((await anonymous.get('/version')).body.version, /^\d+\.\d+/);
  for (const caller of [anonymous, client('wrong')]) {
    assert.equal((await caller.get('/v1/sandboxes', { expect: 401 })).text, '{"error":"unauthorized"}\n');
  }
  const address = new URL(process.env.API).host;
  assert.equal((await request(address, '/nothing')).status, 404);
  assert.equal((await request(address, '/sandboxes', { method: 'PUT' })).headers.allow, 'GET');
  assert.equal((await request(address, '/healthz', { method: 'HEAD' })).status, 200);
  for (const edge of [process.env.EDGE, process.env.EDGE_BUILTIN]) {
    const headers = { host: 'api.preview.localhost' };
    assert.equal((await request(edge, '/sandboxes', { headers })).status, 401);
    headers.authorization = `Bearer ${api.token}`;
    assert.equal((await request(edge, '/sandboxes', { headers })).status, 200);
  }
});

test('a script for the unversioned routes creates, runs, stops, wakes and purges', async () => {
  const created = await api.call('POST', '/sandbox', { body: '{"ports":[3000],"env":{"id":"x"}}', expect: 201 });
  const { id, workspace_mnt: home } = created.body;
  assert.equal(created.text.match(/"id":"/g).length, 1);
  assert.deepEqual([created.body.status, created.body.ports], ['running', [3000]]);
  assert.equal((await preview(id)).status, 200);
  assert.equal((await api.post(`/sandbox/${id}/exec`, { cmd: ['printenv', 'id'] })).body.stdout, 'x\n');

  const { body } = await api.get(`/sandbox/${id.toLowerCase()}`, { expect: 200 });
  assert.equal(body.live_state.State.Running, true);
  assert.equal(body.runtime.processes[0].name, 'web');
  await otherTenant.get(`/sandbox/${id}`, { expect: 404 });
  assert.deepEqual((await otherTenant.post(`/sandbox/${id}/purge`)).body, { purged: true, freed_bytes: 0 });
  assert.deepEqual((await otherTenant.get('/sandboxes')).body, []);

  for (let round = 0; round < 2; round++) {
    const stopped = (await api.post(`/v1/sandboxes/${id}/stop`, undefined, { expect: 200 })).body;
    assert.deepEqual([stopped.status, stopped.sleep, stopped.processes], ['stopped', 'stopped', null]);
  }
  assert.equal((await api.post(`/wake/${id}`, undefined, { expect: 200 })).body.status, 'running');
  assert.equal(await sh(id, 'printenv id'), 'x');
  assert.ok((await api.post(`/sandbox/${id}/purge`)).body.freed_bytes > 1e6);
  assert.ok(!existsSync(home));
  await assert.rejects(containerOf(id));
  await api.get(`/sandbox/${id}`, { expect: 404 });
  await api.delete(`/v1/sandboxes/${id}`, { expect: 204 });
});

test('the unversioned DELETE keeps the workspace for the same id, tenant and user', async () => {
  const fields = { ...BLANK, id: '01HZZZZZZZZZZZZZZZZZZZZZZ1', external: { user_id: 'u/1' } };
  const { id, workspace_mnt: home, ports } = (await api.post('/sandbox', fields, { expect: 201 })).body;
  assert.equal(ports, null);
  await api.post('/sandbox', fields, { expect: 409 });
  await sh(id, 'echo kept > note');
  await api.delete(`/sandbox/${id}`, { expect: 204 });
  await api.get(`/sandbox/${id}`, { expect: 404 });

  const mismatch = await api.post('/sandbox', { ...fields, external: { user_id: 'u2' } }, { expect: 409 });
  assert.deepEqual(mismatch.body, { error: 'workspace_owner_mismatch', expected_external_user_id: 'u/1' });
  assert.doesNotMatch((await otherTenant.post('/sandbox', fields, { expect: 409 })).text, /u\/1/);
  await api.post('/sandbox', fields, { expect: 201 });
  assert.equal(await sh(id, 'cat note'), 'kept');

  await api.delete(`/sandbox/${id}`, { expect: 204 });
  assert.equal((await otherTenant.post('/external-users/u%2F1/purge')).body.purged_count, 0);
  assert.equal((await api.post('/external-users/u%2F1/purge')).body.purged_count, 1);
  assert.ok(!existsSync(home));
  await otherTenant.post('/sandbox', fields, { expect: 409 });
});

test('a project has one sandbox, a key makes a create safe to repeat, and lists are paged', async () => {
  const project = { ...BLANK, project: { id: 'p1', user_id: 'u1' } };
  const replies = await Promise.all([1, 2].map(() => api.post('/v1/sandboxes', project)));
  assert.deepEqual(replies.map((reply) => reply.status).sort(), [200, 201]);
  assert.equal(replies[0].body.id, replies[1].body.id);

  const keyed = { ...BLANK, external: { user_id: 'u2', project_id: 'p1' } };
  const headers = { 'idempotency-key': 'once' };
  const repeats = await Promise.all([1, 2, 3].map(() => api.post('/v1/sandboxes', keyed, { headers, expect: 201 })));
  assert.deepEqual(repeats.map(({ body }) => [body.id, body.status]), Array(3).fill([repeats[0].body.id, 'running']));
  await api.post('/v1/sandboxes', BLANK, { headers, expect: 409 });

  const first = (await api.get('/v1/sandboxes?limit=1&external_project_id=p1')).body;
  const second = (await api.get(`/v1/sandboxes?limit=1&external_project_id=p1&cursor=${first.next_cursor}`)).body;
  assert.deepEqual([first.sandboxes[0].id, second.sandboxes[0].id], [repeats[0].body.id, replies[0].body.id]);
  assert.equal(second.next_cursor, undefined);
  assert.equal((await api.get('/sandboxes?external_user_id=u1')).body.length, 1);
  assert.equal((await api.post('/external-projects/p1/purge')).body.purged_count, 2);
});

test('bad input names its cause and leaves nothing behind', async () => {
  const before = await inventory();
  const cases = [
    ['{"ports":[3000]', /invalid JSON/],
    ['[]', /JSON object/],
    ['{"ports":[0]}', /'ports' holds 0/],
    ['{"ports":["3000"]}', /'ports' holds/],
    ['{"ports":[65536]}', /65535/],
    ['{"ports":[61000]}', /reserved/],
    ['{"ports":3000}', /'ports' must be an array/],
    ['{"id":"demo01"}', /ULID/],
    ['{"env":{"A=B":"c"}}', /A=B/],
    ['{"env":{"A":"b\\nc"}}', /env\.A/],
    ['{"env":{"A":"b\\u0000"}}', /NUL/],
    [Buffer.from('{"env":{"A":"\xff"}}', 'latin1'), /UTF-8/],
    ['{"visibility":"hidden"}', /public, private/],
    ['{"visibility":"private","visibility":"public"}', /twice/],
    ['{"runtime_preset":"rails"}', /react-vite/],
    ['{"template":"../etc"}', /'template'/],
    ['{"image":7}', /'image'/],
    ['{"limits":{"memory_mb":1}}', /memory_mb/],
    ['{"limits":{"memory":512}}', /unknown field 'memory'/],
    ['{"external":{"user_id":"a,b"}}', /user_id/],
    ['{"project":{"id":"p"}}', /user_id/],
  ];
  for (const [body, cause] of cases) {
    assert.match((await api.call('POST', '/sandbox', { body, expect: 400 })).body.error, cause);
    assert.match((await api.call('POST', '/v1/sandboxes', { body, expect: 400 })).body.error.message, cause);
  }
  assert.match((await api.post('/sandbox', { pad: 'x'.repeat(3 << 20) }, { expect: 413 })).body.error, /2 MiB/);
  assert.equal((await api.get(`/v1/sandboxes/${UNKNOWN}`, { expect: 404 })).body.error.code, 'not_found');
  assert.equal((await api.post(`/wake/${UNKNOWN}`, undefined, { expect: 404 })).body.error, 'not_found');
  await api.get('/v1/sandboxes?cursor=nonsense', { expect: 400 });
  await api.get('/v1/sandboxes?limit=%00', { expect: 400 });
  assert.deepEqual(await inventory(), before);
});

test('PATCH changes ports, env and limits live, and they outlast the container', async (t) => {
  const { id } = await createSandbox(t, { ...BLANK, ports: [], env: { KEEP: '1', DROP: '2' } });
  const patch = (fields, expect = 200) => api.patch(`/v1/sandboxes/${id}`, fields, { expect });
  await sh(id, 'setsid python3 -m http.server 8123 >/dev/null 2>&1 &');
  await eventually(async () => (await get(id)).listening_ports.includes(8123));
  assert.equal((await preview(id, '/', { port: 8123 })).status, 404);
  await patch({ ports: [8123, 8124] });
  assert.equal((await preview(id, '/', { port: 8123 })).status, 200);
  await patch({ ports: [8124] });
  assert.equal((await preview(id, '/', { port: 8123 })).status, 404);

  await sh(id, 'head -c 150M /dev/zero >/tmp/held');
  assert.match((await patch({ limits: { memory_mb: 128 } }, 409)).body.error.message, /holds \d+ MB of memory/);
  await sh(id, 'rm /tmp/held');

  const changed = await patch({ env: { DROP: null, NEW: 'hush-4f1c' }, limits: { memory_mb: 128, cpus: 0.5 } });
  assert.deepEqual(changed.body.env_names.sort(), ['KEEP', 'NEW']);
  assert.doesNotMatch(changed.text + JSON.stringify(await containerOf(id)), /hush-4f1c/);
  await patch({ env: { LOST: '1' }, ports: [0] }, 400);
  await patch({ visibilty: 'private' }, 400);

  const hog = await exec(id, ['python3', '-c', 'x = b"x" * (400 << 20)']);
  assert.equal(hog.exit_code, 137);
  await eventually(async () => Boolean((await get(id)).last_out_of_memory_at));
  const stats = (await api.get(`/v1/sandboxes/${id}/stats`, { expect: 200 })).body;
  assert.ok(stats.oom_kills >= 1 && stats.cpu_usec > 0 && stats.memory_bytes > 0 && stats.memory_bytes < 128 << 20);

  await api.post(`/v1/sandboxes/${id}/stop`);
  assert.equal((await api.get(`/v1/sandboxes/${id}/stats`, { expect: 200 })).body.memory_bytes, 0);
  await docker('rm', (await containerOf(id)).Id);
  assert.equal(await sh(id, 'echo "$KEEP,$DROP,$NEW,$LOST"'), '1,,hush-4f1c,');
  const { HostConfig: config } = await containerOf(id);
  assert.deepEqual([config.Memory, config.NanoCpus / 1e9 || config.CpuQuota / config.CpuPeriod], [128 << 20, 0.5]);
});

test('lifecycle events stream to their tenant, and resume', async (t) => {
  const until = async (events, type) => {
    const seen = [];
    for await (const event of events) {
      seen.push(event);
      if (event.event === type) break;
    }
    return seen;
  };
  const [mine, theirs] = await Promise.all([api.events('/v1/events'), otherTenant.events('/v1/events')]);
  const { id } = await createSandbox(t, BLANK);
  for (const action of ['pause', 'start', 'stop']) await api.post(`/v1/sandboxes/${id}/${action}`, undefined, { expect: 200 });
  await api.delete(`/v1/sandboxes/${id}`, { expect: 204 });

  const seen = (await until(mine, 'sandbox.deleted')).filter(({ event }) => event.startsWith('sandbox.'));
  assert.deepEqual(
    seen.map(({ json }) => `${json.sandbox_id} ${json.type}`),
    ['create.started', 'started', 'paused', 'started', 'stopped', 'deleted'].map((type) => `${id} sandbox.${type}`),
  );
  const resumed = await api.events(`/v1/events?sandbox_id=${id}`, { headers: { 'last-event-id': seen[3].id } });
  assert.deepEqual((await until(resumed, 'sandbox.deleted')).map(({ json }) => json), seen.slice(4).map(({ json }) => json));

  const other = await createSandbox(t, BLANK, otherTenant);
  assert.deepEqual((await until(theirs, 'sandbox.create.started')).map(({ json }) => json.sandbox_id), [other.id]);
});

test('a delete ends a create that is under way', async () => {
  const before = await inventory();
  const id = '01HZZZZZZZZZZZZZZZZZZZZZZ2';
  const creating = api.post('/v1/sandboxes', { id });
  await eventually(async () => (await api.get(`/v1/sandboxes/${id}`)).status === 200, { interval: 2 });
  await api.delete(`/v1/sandboxes/${id}`, { expect: 204 });
  assert.ok([201, 404].includes((await creating).status));
  await eventually(async () => assert.deepEqual(await inventory(), before));
});

test('settings are checked, belong to the operator, and outlast a restart; a failed create leaves nothing', async (t) => {
  const patch = (edits, expect, caller = api) => caller.patch('/v1/settings', edits, { expect });
  await patch({}, 400);
  assert.match((await patch({ lifecycle: { idle_threshold_seconds: 59 } }, 400)).text, /idle_threshold_seconds/);
  assert.match((await patch({ limits: { memory_mb: 300 }, networking: { preview_domain: 'x' } }, 400)).text, /preview_domain/);
  const halfTheHost = Math.floor(totalmem() / 2 ** 21);
  assert.equal((await api.get('/v1/settings')).body.limits.memory_mb, Math.min(halfTheHost, 10240));
  await patch({ limits: { memory_mb: 256 } }, 403, otherTenant);
  await patch({ limits: { memory_mb: 256 }, lifecycle: { keepalive_max_seconds: 100 } }, 200);

  const { id, limits } = await createSandbox(t, BLANK);
  assert.equal(limits.memory_mb, 256);
  await restartStack({ SANDBOXD_KEEPALIVE_MAX_SECONDS: 5000, SANDBOXD_IMAGE: 'sandboxd-missing:1' });
  const now = Math.floor(Date.now() / 1000);
  const kept = await api.post(`/sandbox/${id}/keepalive`, { until: now + 9999 }, { expect: 200 });
  assert.ok(kept.body.keepalive_until >= now + 100 && kept.body.keepalive_until < now + 200);
  await api.post(`/v1/sandboxes/${id}/keepalive`, { until: now - 1 }, { expect: 400 });

  const before = await inventory();
  assert.match((await api.post('/sandbox', {})).body.error, /sandboxd-missing:1/);
  await eventually(async () => assert.deepEqual(await inventory(), before));
});
