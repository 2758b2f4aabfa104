// One tenant's CPU hog and fork loop. How little they slow a neighbour is measured by tests/bench.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { startHog } from '../lib/hog.mjs';
import { api, containerOf, createSandbox, eventually, otherTenant, preview, sh } from '../lib/index.mjs';
import { testApp } from './preview/fixture.mjs';

test("a CPU hog and a fork loop leave the neighbour and the offender's own guest working", async (t) => {
  const [neighbour, { id: offender }] = await Promise.all([testApp(t), createSandbox(t, { template: 'blank' }, otherTenant)]);
  const command = await startHog(otherTenant.call, offender, 60);

  assert.equal(await sh(neighbour, 'for i in $(seq 50); do echo $i & done | wc -l'), '50');
  assert.equal((await preview(neighbour, '/', { body: 'x' })).body.size, 1);
  await api.post(`/v1/sandboxes/${neighbour}/stop`, undefined, { expect: 200 });
  assert.equal((await preview(neighbour)).status, 200);

  const { Id } = await containerOf(offender);
  const group = [`cpu/docker/${Id}`, `docker/${Id}`].map((path) => `/sys/fs/cgroup/${path}`).find(existsSync);
  const givesWay = () => readFileSync(`${group}/cpu.idle`, 'utf8').trim() === '1';
  await eventually(givesWay, { interval: 5 });
  await otherTenant.patch(`/v1/sandboxes/${offender}`, { limits: { memory_mb: 1500 } }, { expect: 200 });

  assert.equal((await otherTenant.get(command, { expect: 200 })).body.status, 'running');
  await otherTenant.delete(command, { expect: 204 });
  await eventually(async () => (await otherTenant.get(`/v1/sandboxes/${offender}/stats`)).body.pids < 20, { timeout: 30_000 });
  await eventually(() => !givesWay());
  assert.equal(await sh(offender, 'echo well', {}, otherTenant), 'well');
});
