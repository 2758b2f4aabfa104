// Mixed work for SOAK_MINUTES, in ten spells with a rest after each. The first two warm the caches up.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { open, request, serverEvents } from '../../lib/http.mjs';
import { call, change, create, memoryOf, pidOf, previewHost, remove, sandbox, shell, visit } from '../measure.mjs';

const { API, EDGE, EDGE_BUILTIN, GATEWAY_CONTAINER, SANDBOXD_CONTAINER, SOAK_MINUTES = 20, TOKEN } = process.env;
const SPELLS = 10;
const WARM_SPELLS = 2;
const BLANK = { runtime_preset: 'blank' };

const subscribe = (path) => open(new URL(API).host, path, { headers: { authorization: `Bearer ${TOKEN}` } });

async function runTask(id) {
  const { body } = await change(id, 'tasks', { agent: 'claude-code', checks: false, prompt: 'RUN: date > soaked' });
  for await (const { event, json } of serverEvents(await subscribe(body.events_url))) {
    if (event === 'done') return assert.equal(json.status, 'succeeded', JSON.stringify(json));
  }
  assert.fail("the task's stream ended early");
}

/** Each kind of work, with the ms that it waits between turns. */
async function prepare(bench) {
  const [app, sleeper, worker] = [await sandbox(bench), await sandbox(bench), await sandbox(bench, BLANK)];
  const file = `/v1/sandboxes/${worker}/files`;
  const refused = async (status, ...target) => assert.equal((await request(...target)).status, status);
  return [
    [5, () => visit(app).then(() => visit(app, EDGE_BUILTIN))],
    [20, () => shell(worker, ['true']).then(() => call('GET', '/v1/sandboxes'))],
    [100, () => call('PUT', `${file}?path=data`, { body: randomBytes(200_000) }).then(() => call('GET', `${file}/content?path=data`))],
    [100, () => refused(401, new URL(API).host, '/v1/sandboxes').then(() => refused(404, EDGE, '/', { headers: { host: previewHost('0'.repeat(26)) } }))],
    [200, () => subscribe(`/v1/sandboxes/${worker}/files/watch`).then((stream) => stream.destroy())],
    [200, () => change(sleeper, Math.random() < 0.9 ? 'pause' : 'stop').then(() => visit(sleeper))],
    [500, async () => remove(await create(BLANK))],
    [2000, async () => call('DELETE', `/v1/snapshots/${(await call('POST', '/v1/snapshots', { json: { source_sandbox_id: app, name: 'soak' } })).body.id}`)],
    [3000, () => runTask(worker)],
  ];
}

export default async function (bench) {
  assert.ok(SOAK_MINUTES > 0, `SOAK_MINUTES is '${SOAK_MINUTES}'; it must be a number above 0`);
  const work = await prepare(bench);
  const programs = { 'control plane': await pidOf(SANDBOXD_CONTAINER), gateway: await pidOf(GATEWAY_CONTAINER) };
  const samples = [];
  let turns = 0;

  for (let spell = 0; spell < SPELLS; spell++) {
    const end = Date.now() + (SOAK_MINUTES * 60_000) / SPELLS;
    await Promise.all(work.map(async ([waitMs, action]) => {
      for (; Date.now() < end; turns++) await action().then(() => sleep(Math.min(waitMs, Math.max(end - Date.now(), 0))));
    }));
    await sleep(1000);
    samples.push(Object.values(programs).map((pid) => ({ memory: memoryOf(pid, 'Anonymous'), descriptors: readdirSync(`/proc/${pid}/fd`).length })));
    console.error(`spell ${spell + 1}: ${JSON.stringify(samples.at(-1))}`);
  }

  bench.row({ name: `turns of mixed work in ${SOAK_MINUTES} min, none failed`, unit: 'turns', ours: turns });
  for (const [index, program] of Object.keys(programs).entries()) {
    // The most of a few samples, since one may fall just after free memory was given back.
    const most = (some, key) => Math.max(...some.map((sample) => sample[index][key]));
    const [baseline, ours] = [samples.slice(0, WARM_SPELLS), samples.slice(-WARM_SPELLS)].map((some) => ({
      memory: most(some, 'memory'),
      descriptors: most(some, 'descriptors'),
    }));
    const against = 'once warm';
    bench.row({ name: `${program}, memory at the end`, unit: 'MB', ours: ours.memory, baseline: baseline.memory, against, extra: 2 });
    bench.row({ name: `${program}, descriptors at the end`, unit: 'open', ours: ours.descriptors, baseline: baseline.descriptors, against, extra: 10 });
  }
}
