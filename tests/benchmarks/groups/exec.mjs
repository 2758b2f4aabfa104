import { containerOf, docker } from '../../lib/stack.mjs';
import { alternate, sandbox, shell, timed } from '../measure.mjs';

export default async function (bench) {
  const id = await sandbox(bench, { runtime_preset: 'blank' });
  const { Id: container } = await containerOf(id);
  const cases = [
    { name: 'exec `true`', cmd: ['true'], count: 200, faster: 15 },
    { name: 'exec with 2 MB of output', cmd: ['seq', '300000'], count: 30 },
  ];
  for (const { cmd, count, ...row } of cases) {
    const [ours, baseline] = await alternate(count, () => timed(() => shell(id, cmd)), () => timed(() => docker('exec', container, ...cmd)));
    bench.row({ ...row, ours, baseline, against: 'docker exec' });
  }
}
