import { setTimeout as sleep } from 'node:timers/promises';
import { containerOf, restartStack } from '../../lib/stack.mjs';
import { addSwap } from '../../lib/swap.mjs';
import { call, change, memoryOf, pidOf, sandbox, shell, visit } from '../measure.mjs';

const MB = 1 << 20;

export default async function (bench) {
  await restartStack();
  await sleep(2000);
  const swap = await addSwap();
  bench.after(swap.remove);
  const id = await sandbox(bench);
  await visit(id);
  await shell(id, ['true']);
  await sleep(6000);

  const pids = await Promise.all([process.env.SANDBOXD_CONTAINER, process.env.GATEWAY_CONTAINER].map(pidOf));
  const server = pids.reduce((sum, pid) => sum + memoryOf(pid, 'Pss'), 0);
  bench.row({ name: 'control plane and gateway, idle, PSS', unit: 'MB', ours: server, atMost: 12 });

  // With a second guest, the program's own pages are shared, as on any host with more than one sandbox.
  await sandbox(bench, { runtime_preset: 'blank' });
  const guest = memoryOf((await containerOf(id)).State.Pid, 'Private_Clean', 'Private_Dirty');
  bench.row({ name: 'guest, private', unit: 'MB', ours: guest, atMost: 2 });

  const resident = async () => (await call('GET', `/v1/sandboxes/${id}/stats`)).body.memory_bytes;
  bench.row({ name: 'an awake Vite app', unit: 'MB', ours: (await resident()) / MB });
  await change(id, 'pause', { page_out: true });
  bench.row({ name: 'a paged-out Vite app, with its zram', unit: 'MB', ours: ((await resident()) + (await swap.usedBytes())) / MB, atMost: 50 });
}
