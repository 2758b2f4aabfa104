import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { containerOf, run } from '../../lib/stack.mjs';
import { alternate, remove } from '../measure.mjs';

// Node takes longer to start a process than sbx takes to run, so a shell starts and times both.
const STOPWATCH = 'start=$EPOCHREALTIME; "$@" >/dev/null && echo "$start $EPOCHREALTIME"';

export default async function (bench) {
  const cwd = mkdtempSync(`${process.env.WORKTREE_ROOT}/bench-`);
  const options = { cwd, env: { ...process.env, LC_ALL: 'C', XDG_STATE_HOME: `${cwd}/state` }, encoding: 'utf8' };
  const time = (...command) => () => {
    const [start, end] = execFileSync('bash', ['-c', STOPWATCH, 'bash', ...command], options).split(' ');
    return (end - start) * 1000;
  };

  await run('git', 'init', cwd);
  const id = execFileSync('sbx', ['run', 'hostname'], options).trim().slice('s-'.length);
  bench.after(() => remove(id).then(() => rmSync(cwd, { recursive: true })));
  const { Id: container } = await containerOf(id);

  const cases = [
    { name: '`sbx run -- true`, the whole process', command: ['true'], count: 150, faster: 4 },
    { name: '`sbx run` with 50 MB of output', command: ['head', '-c', '50000000', '/dev/zero'], count: 10 },
  ];
  for (const { command, count, ...row } of cases) {
    const [ours, baseline] = await alternate(count, time('sbx', 'run', '--', ...command), time('docker', 'exec', container, ...command));
    bench.row({ ...row, ours, baseline, against: 'docker exec' });
  }
}
