import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { restartStack } from '../../lib/stack.mjs';
import { alternate, call, change, create, pidOf, poolFull, quiet, remove, sandbox, timed, visit } from '../measure.mjs';

const FEW = 5;
const MANY = 1000;
const PAUSED = 100;
const REST_S = 35; // longer than the reapers' intervals
const FILLER = { runtime_preset: 'blank', external: { user_id: 'filler' } };

async function fill(count, action) {
  let left = count;
  const lane = async () => {
    while (left-- > 0) await change(await create(FILLER), action);
  };
  await Promise.all([lane(), lane(), lane(), lane()]);
}

async function measure(sleeper) {
  await restartStack({ SANDBOXD_POOL: 'react-vite=10' });
  await poolFull();
  await quiet();
  const [list] = await alternate(300, () => timed(() => call('GET', `/v1/sandboxes?limit=${FEW}`)));
  const [wake] = await alternate(20, () => change(sleeper, 'pause').then(quiet).then(() => timed(() => visit(sleeper))));
  const ids = [];
  const [pooled] = await alternate(9, () => sleep(200).then(() => timed(async () => visit(ids[ids.push(await create()) - 1]))));
  for (const id of ids) await remove(id);
  return { 'a page of the list': list, 'a create from the pool': pooled, 'a wake from paused': wake };
}

const cpuSeconds = (pid) => {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  return (Number(fields[13]) + Number(fields[14])) / 100;
};

export default async function (bench) {
  bench.after(() => restartStack());
  bench.after(() => call('POST', '/external-users/filler/purge', { timeout: 900_000 }));
  const sleeper = await sandbox(bench);
  await visit(sleeper);
  await fill(FEW - 1, 'stop');
  const few = await measure(sleeper);

  // The idle reaper removes all but the latest stopped containers; a short interval only does that sooner.
  await restartStack({ SANDBOXD_IDLE_REAP_INTERVAL_SECONDS: 2 });
  await fill(MANY - FEW - PAUSED, 'stop');
  await fill(PAUSED, 'pause');
  for (const [name, ours] of Object.entries(await measure(sleeper))) {
    bench.row({ name: `${name}, with 1,000 sandboxes`, ours, baseline: few[name], against: `with ${FEW}`, within: 1.5 });
  }

  await poolFull();
  const pids = await Promise.all([process.env.SANDBOXD_CONTAINER, process.env.GATEWAY_CONTAINER].map(pidOf));
  const used = () => pids.reduce((sum, pid) => sum + cpuSeconds(pid), 0);
  const before = used();
  await sleep(REST_S * 1000);
  bench.row({ name: 'CPU at rest, with 1,000 sandboxes', unit: '% of a core', ours: (100 * (used() - before)) / REST_S, atMost: 1 });
}
