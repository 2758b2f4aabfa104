import { addSwap } from '../../lib/swap.mjs';
import { viteBaseline } from '../baseline.mjs';
import { alternate, change, quiet, sandbox, timed, visit } from '../measure.mjs';

export default async function (bench) {
  bench.after((await addSwap()).remove);
  const vite = await viteBaseline(bench);
  const id = await sandbox(bench);
  await Promise.all([visit(id), vite.run()]);

  const after = (sleep, wake) => () => sleep().then(quiet).then(() => timed(wake));
  const wake = () => visit(id);
  const [baseline, stopped, paused, pagedOut] = await alternate(
    15,
    after(vite.stop, vite.start),
    after(() => change(id, 'stop'), wake),
    after(() => quiet().then(() => change(id, 'pause')), wake),
    after(() => change(id, 'pause', { page_out: true }), wake),
  );
  const against = { baseline, against: 'docker start' };
  bench.row({ name: 'wake until Vite answers, paused', ours: paused, ...against, faster: 20 });
  bench.row({ name: 'wake until Vite answers, paged out', ours: pagedOut, ...against, faster: 8 });
  bench.row({ name: 'wake until Vite answers, stopped', ours: stopped, ...against, within: 1.3 });
}
