import { restartStack } from '../../lib/stack.mjs';
import { viteBaseline } from '../baseline.mjs';
import { alternate, create, poolFull, quiet, remove, timed, visit } from '../measure.mjs';

export default async function (bench) {
  const vite = await viteBaseline(bench);
  bench.after(() => restartStack());

  const baseline = (run) => async () => {
    await quiet();
    const ms = await timed(run);
    await vite.reset();
    return ms;
  };

  async function ours() {
    let id;
    await poolFull().then(quiet);
    const ms = await timed(async () => visit((id = await create())));
    await remove(id);
    return ms;
  }

  await restartStack({ SANDBOXD_POOL: 'react-vite=0' });
  const [cold, fresh, filled] = await alternate(11, ours, baseline(vite.runFresh), baseline(vite.run));
  await restartStack({ SANDBOXD_POOL: 'react-vite=1' });
  const [pooled] = await alternate(9, ours);

  const name = 'create until Vite answers';
  bench.row({ name: `${name}, from the pool`, ours: pooled, baseline: fresh, against: 'docker run', faster: 20 });
  bench.row({ name: `${name}, pool empty`, ours: cold, baseline: fresh, against: 'docker run', faster: 1 });
  bench.row({ name: 'the same, beside a home filled in advance', ours: cold, baseline: filled, against: 'docker run', faster: 1 });
}
