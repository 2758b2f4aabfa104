// The idle reaper, the warm pool, the pressure reaper and admission.
import assert from 'node:assert/strict';
import { readdir } from 'node:fs/promises';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, containerOf, createSandbox, docker, eventually, otherTenant, preview, restartStack, sh } from '../lib/index.mjs';
import { addSwap } from '../lib/swap.mjs';

const STATIC = { runtime_preset: 'static' };
const get = async (id) => (await api.get(`/v1/sandboxes/${id}`, { expect: 200 })).body;
const asleep = (id, depth) => eventually(async () => (await get(id)).sleep === depth);
const containers = async (...filters) =>
  (await docker('ps', '-aq', '--no-trunc', '--filter', 'label=sandboxd.managed=true', ...filters)).split('\n').filter(Boolean);
const poolReady = (count) =>
  eventually(async () => (await api.get('/v1/settings')).body.pool.static.ready === count, { timeout: 120_000 });
const history = async (id) => {
  const types = [];
  await api.patch(`/v1/sandboxes/${id}`, {}, { expect: 200 });
  for await (const { event } of await api.events(`/v1/events?since=0&sandbox_id=${id}`)) {
    if (event === 'sandbox.updated') return types;
    types.push(event);
  }
};

test('what nobody uses is paused, then stopped, then loses its container; use of any kind prevents that', async (t) => {
  await restartStack({ SANDBOXD_IDLE_THRESHOLD_SECONDS: 3, SANDBOXD_STOP_AFTER_SECONDS: 3, SANDBOXD_REMOVE_AFTER_SECONDS: 1, SANDBOXD_IDLE_REAP_INTERVAL_SECONDS: 1 });
  const always = await createSandbox(t, { ...STATIC, idle_policy: 'always_on' });
  const kept = await createSandbox(t, STATIC);
  const until = Math.floor(Date.now() / 1000) + 3600;
  await api.post(`/sandbox/${kept.id}/keepalive`, { until }, { expect: 200 });
  const working = await createSandbox(t, STATIC);
  const command = sh(working.id, 'until [ -e done ]; do sleep 0.1; done; echo finished');
  const visited = await createSandbox(t, STATIC);
  let visiting = true;
  const visits = (async () => {
    for (; visiting; await sleep(200)) assert.equal((await preview(visited.id)).status, 200);
  })();

  const idle = await createSandbox(t, STATIC);
  assert.deepEqual(idle.awake.reasons, ['activity']);
  assert.ok(Math.abs(Date.parse(idle.awake.sleeps_at) - Date.parse(idle.last_active_at) - 3000) <= 1000);
  await sh(idle.id, 'echo kept > note');
  await asleep(idle.id, 'stopped');
  await eventually(() => assert.rejects(containerOf(idle.id)));
  assert.deepEqual((await history(idle.id)).filter((type) => /paused|stopped/.test(type)), ['sandbox.paused', 'sandbox.stopped']);

  assert.deepEqual((await get(always.id)).awake, { reasons: ['always_on'] });
  assert.deepEqual((await get(kept.id)).awake, { reasons: ['keepalive'], sleeps_at: new Date(until * 1000).toISOString().replace('.000', '') });
  assert.deepEqual((await get(working.id)).awake, { reasons: ['command'] });
  assert.ok(!(await history(visited.id)).includes('sandbox.paused'));
  await api.post(`/v1/sandboxes/${working.id}/pause`, undefined, { expect: 409 });
  await sh(working.id, 'touch done');
  assert.equal(await command, 'finished');
  visiting = false;
  await visits;

  assert.equal((await preview(idle.id)).status, 200);
  assert.equal(await sh(idle.id, 'cat note'), 'kept');
});

test('a create takes a pool member, makes it its own, and the pool refills', async (t) => {
  await restartStack({ SANDBOXD_POOL: 'static=2' });
  await poolReady(2);
  const members = await containers('--filter', 'status=paused');
  assert.equal(members.length, 2);
  assert.deepEqual((await api.get('/sandboxes')).body, []);
  const memberId = JSON.parse(await docker('inspect', members[0]))[0].Config.Labels['sandboxd.id'];
  assert.equal((await preview(memberId)).status, 404);

  const plain = await createSandbox(t, STATIC);
  assert.equal(plain.preview.status, 'ready');
  const fields = { env: { MINE: 'yes' }, limits: { memory_mb: 200 }, egress: { mode: 'none' }, ports: [3000, 4000] };
  const custom = await createSandbox(t, { ...STATIC, ...fields }, otherTenant);
  const taken = await Promise.all([plain, custom].map(({ id }) => containerOf(id)));
  assert.deepEqual(taken.map(({ Id }) => Id).sort(), members.sort());
  assert.equal(taken[1].HostConfig.Memory, 200 << 20);
  assert.equal((await preview(custom.id)).status, 200);
  await api.get(`/v1/sandboxes/${custom.id}`, { expect: 404 });

  const { pid } = (await otherTenant.get(`/v1/sandboxes/${custom.id}`)).body.processes[0];
  assert.match(await sh(custom.id, `cat /proc/${pid}/environ`, {}, otherTenant), /MINE=yes/);
  const reach = 'curl -sf --noproxy "*" -o /dev/null -m 3 "http://$0" && echo reached || echo refused';
  assert.equal(await sh(custom.id, ['bash', '-c', reach, process.env.INTERNET_ADDRESS], {}, otherTenant), 'refused');
  assert.equal(await sh(plain.id, ['bash', '-c', reach, process.env.INTERNET_ADDRESS]), 'reached');

  // With the pool empty, a home is a copy of the prepared one, and shares nothing with its siblings.
  await sh(plain.id, 'echo private > app/note');
  const cold = await createSandbox(t, { ...STATIC, id: '01HZZZZZZZZZZZZZZZZZZZZZZ3' });
  assert.equal((await preview(cold.id)).status, 200);
  assert.equal(await sh(cold.id, 'ls app'), await sh(custom.id, 'ls app', {}, otherTenant));

  await poolReady(2);
  await api.delete(`/v1/sandboxes/${plain.id}`, { expect: 204 });
  assert.ok(!(await containers()).includes(taken[0].Id));

  const starters = async () => (await readdir(`${process.env.DATA_DIR}/volumes`)).filter((name) => name.startsWith('starter-'));
  assert.equal((await starters()).length, 1);
  await restartStack({ SANDBOXD_POOL: 'none' });
  await eventually(async () => (await starters()).length === 0);
});

test('under pressure, sleepers are paged out and stopped before the awake, and admission refuses', async (t) => {
  await restartStack();
  await eventually(async () => (await containers()).length === 0);
  const swap = await addSwap();
  const sandboxes = [];
  for (let i = 0; i < 4; i++) sandboxes.push((await createSandbox(t, STATIC)).id);
  t.after(swap.remove);
  const [older, newer, awake, always] = sandboxes;
  await api.patch(`/v1/sandboxes/${always}`, { idle_policy: 'always_on' });
  for (const id of sandboxes) assert.equal((await preview(id)).status, 200);

  const { processes } = await get(older);
  assert.equal((await api.post(`/v1/sandboxes/${older}/pause`, { page_out: true }, { expect: 200 })).body.paged_out, true);
  const stats = (await api.get(`/v1/sandboxes/${older}/stats`)).body;
  assert.ok(stats.swap_bytes > stats.memory_bytes, JSON.stringify(stats));
  assert.equal((await preview(older)).status, 200);
  assert.deepEqual((await get(older)).processes, processes);
  for (const id of [older, newer]) {
    await sh(id, 'true');
    await api.post(`/v1/sandboxes/${id}/pause`, undefined, { expect: 200 });
  }

  // No host has all of its memory available, so these settings are pressure that never lets up.
  const pressure = { SANDBOXD_MEM_HEADROOM_PCT: 100, SANDBOXD_PRESSURE_INTERVAL_SECONDS: 1, SANDBOXD_WAKE_GRACE_SECONDS: 0 };
  await restartStack({ ...pressure, SANDBOXD_MEM_REFUSE_WAKES_PCT: 100 });
  const names = { [older]: 'older', [newer]: 'newer', [awake]: 'awake' };
  const order = [];
  for await (const { json } of await api.events('/v1/events?since=0')) {
    if (json.message.includes('short of memory')) order.push(`${names[json.sandbox_id]} ${json.type}`);
    if (json.sandbox_id === awake && json.type === 'sandbox.stopped') break;
  }
  assert.deepEqual(order, [
    'older sandbox.paged_out', 'newer sandbox.paged_out', 'older sandbox.stopped', 'newer sandbox.stopped',
    'awake sandbox.paused', 'awake sandbox.paged_out', 'awake sandbox.stopped',
  ]);

  const create = await api.post('/sandbox', {}, { expect: 503 });
  assert.equal(create.headers['retry-after'], '30');
  assert.match(create.body.error, /^(low_memory|wakes_refused)$/);
  assert.ok(create.body.mem_available_percent > 0);
  assert.equal((await api.post(`/v1/sandboxes/${older}/start`, undefined, { expect: 503 })).body.error.code, 'sandbox_capacity');
  const refused = await preview(older);
  assert.deepEqual([refused.status, refused.headers['retry-after']], [503, '30']);
  assert.equal((await api.get('/sandboxes')).body.length, 4);
  assert.equal((await get(always)).status, 'running');

  await restartStack({ ...pressure, SANDBOXD_MEM_EMERGENCY_PCT: 100 });
  await asleep(always, 'stopped');
});

test('a task that is stopped in an emergency says why', async (t) => {
  await restartStack();
  const { id } = await createSandbox(t, STATIC);
  // A process that ignores the signal gives the guest time to report its agent's death.
  await sh(id, 'setsid --fork bash -c \'trap "" TERM; sleep 600\' </dev/null &>/dev/null');
  const task = (await api.post(`/v1/sandboxes/${id}/tasks`, { prompt: 'RUN: touch ~/began; sleep 600', agent: 'claude-code' }, { expect: 202 })).body;
  await eventually(() => sh(id, 'ls ~/began'), { timeout: 120_000 });

  await restartStack({ SANDBOXD_MEM_HEADROOM_PCT: 100, SANDBOXD_MEM_EMERGENCY_PCT: 100, SANDBOXD_PRESSURE_INTERVAL_SECONDS: 1 });
  await asleep(id, 'stopped');
  const { body } = await api.get(`/v1/sandboxes/${id}/tasks/${task.id}`, { expect: 200 });
  assert.deepEqual([body.status, body.failure_reason], ['failed', 'sandbox_unavailable']);
  assert.match(body.error_message, /short of memory/);
});
