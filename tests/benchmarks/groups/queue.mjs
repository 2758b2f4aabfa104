// Twenty OpenCode tasks at once, with the agents' share of a 4 GB host.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { eventually } from '../../lib/eventually.mjs';
import { restartStack } from '../../lib/stack.mjs';
import { call, sandbox } from '../measure.mjs';

const TASKS = 20;

const availableMb = () => readFileSync('/proc/meminfo', 'utf8').match(/^MemAvailable: +(\d+)/m)[1] / 1024;

export default async function queue(bench) {
  await restartStack({ SANDBOXD_AGENT_MEMORY_MB: 2048 });
  bench.after(() => restartStack());
  const availableBefore = availableMb();
  const ids = [];
  while (ids.length < TASKS) ids.push(await sandbox(bench));

  const start = performance.now();
  const json = { prompt: 'build a todo app', agent: 'opencode' };
  const paths = await Promise.all(
    ids.map(async (id) => `/v1/sandboxes/${id}/tasks/${(await call('POST', `/v1/sandboxes/${id}/tasks`, { json })).body.id}`),
  );
  let peak = 0;
  const results = await eventually(
    async () => {
      peak = Math.max(peak, availableBefore - availableMb());
      const tasks = await Promise.all(paths.map(async (path) => (await call('GET', path)).body));
      return tasks.every(({ status }) => status !== 'running') && tasks;
    },
    { timeout: 900_000, interval: 500 },
  );
  for (const result of results) assert.ok(result.app_healthy, JSON.stringify(result));
  assert.ok(peak > 0, 'no memory use was seen');

  bench.row({ name: `${TASKS} tasks at once on Vite apps, until all are built`, unit: 's', ours: (performance.now() - start) / 1000 });
  bench.row({ name: 'Peak host memory that they and their sandboxes take', unit: 'MB', ours: peak, atMost: 4096 });
}
