import { restartStack } from '../../lib/stack.mjs';
import { viteBaseline } from '../baseline.mjs';
import { alternate, create, poolFull, quiet, remove, timed, visit } from '../measure.mjs';

export default async function (bench) {
  const vite = await viteBaseline(bench);
  bench.after(() => restartStack());

  async function baseline() {
    await quiet();
    const ms = await timed(vite.run);
    await vite.remove();
    return ms;
  }

  async function ours() {
    let id;
    await quiet();
    const ms = await timed(async () => visit((id = await create())));
    await remove(id);
    return ms;
  }

  await restartStack({ SANDBOXD_POOL: 'react-vite=0' });
  await poolFull();
  const [cold, run] = await alternate(15, ours, baseline);
  bench.row({ name: 'create until Vite answers, pool empty', ours: cold, baseline: run, against: 'docker run', faster: 1 });

  await restartStack({ SANDBOXD_POOL: 'react-vite=1' });
  const [pooled, runAgain] = await alternate(12, () => poolFull().then(ours), () => poolFull().then(baseline));
  bench.row({ name: 'create until Vite answers, from the pool', ours: pooled, baseline: runAgain, against: 'docker run', faster: 20 });
}
