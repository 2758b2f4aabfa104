// Twenty OpenCode tasks at once, with the agents' share of a 4 GB host.
import assert from 'node:assert/strict';
import { eventually } from '../../lib/eventually.mjs';
import { docker, restartStack } from '../../lib/stack.mjs';
import { call, sandbox } from '../measure.mjs';

const TASKS = 20;
const MB_PER_UNIT = { B: 2 ** -20, KiB: 2 ** -10, MiB: 1, GiB: 2 ** 10 };

/** Of every container, the services' too. */
async function memoryInUse() {
  const usage = await docker('stats', '--no-stream', '--format', '{{.MemUsage}}');
  return [...usage.matchAll(/^([\d.]+)(\w+)/gm)].reduce((sum, [, amount, unit]) => sum + amount * MB_PER_UNIT[unit], 0);
}

export default async function queue(bench) {
  await restartStack({ SANDBOXD_AGENT_MEMORY_MB: 2048 });
  bench.after(() => restartStack());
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
      peak = Math.max(peak, await memoryInUse());
      const tasks = await Promise.all(paths.map(async (path) => (await call('GET', path)).body));
      return tasks.every(({ status }) => status !== 'running') && tasks;
    },
    { timeout: 900_000 },
  );
  for (const result of results) assert.ok(result.app_healthy, JSON.stringify(result));

  bench.row({ name: `${TASKS} tasks at once on Vite apps, until all are built`, unit: 's', ours: (performance.now() - start) / 1000 });
  bench.row({ name: 'Peak memory of all containers meanwhile', unit: 'MB', ours: peak, atMost: 4096 });
}
