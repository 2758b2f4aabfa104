// What sleeping sandboxes cost the control plane and a gateway. They are copies of one row, and have no volumes.
import { readdirSync, statSync } from 'node:fs';
import { eventually } from '../../lib/eventually.mjs';
import { kubectl, restartStack, run } from '../../lib/stack.mjs';
import { alternate, call, change, create, shell, timed } from '../measure.mjs';

const BLANK = { runtime_preset: 'blank' };

async function memoryOf(component) {
  const status = await kubectl('exec', `deployment/sandboxd-${component}`, '--', 'cat', '/proc/1/status');
  return status.match(/^VmHWM:\s*(\d+)/m)[1] / 1024;
}

export default async function (bench) {
  const [awake, model] = [await create(BLANK), await create(BLANK)];
  await change(model, 'stop');
  const volumes = `${process.env.CLUSTER_DIR}/volumes`;
  const database = readdirSync(volumes).map((name) => `${volumes}/${name}/db/sandboxd.db`).find((path) => statSync(path, { throwIfNoEntry: false }));
  const columns = (await run('sqlite3', database, "select name from pragma_table_info('sandboxes')")).split('\n');
  const values = columns.map((name) => (name === 'id' ? "printf('01%024d', value)" : name));

  for (const count of [10_000, 100_000]) {
    const copy = `insert or ignore into sandboxes (${columns}) select ${values} from sandboxes, generate_series(1, ${count}) where id = '${model}'`;
    await run('sqlite3', '-cmd', '.timeout 10000', database, copy, 'pragma wal_checkpoint');
    await restartStack();
    const log = async () => (await kubectl('logs', 'deployment/sandboxd-control', '--timestamps')).split('\n');
    await eventually(async () => (await log()).filter((line) => line.includes('gateway joined')).length >= 2);
    await call('PATCH', `/v1/sandboxes/${awake}`, { json: {} });

    const [exec, update] = await alternate(
      100,
      () => timed(() => shell(awake, ['true'])),
      () => timed(() => call('PATCH', `/v1/sandboxes/${awake}`, { json: {} })),
    );
    const rows = {
      'peak memory of the control plane': { ours: await memoryOf('control'), unit: 'MB' },
      'peak memory of a gateway': { ours: await memoryOf('gateway'), unit: 'MB' },
      'the database': { ours: statSync(database).size / 2 ** 20, unit: 'MB' },
      'exec `true`': { ours: exec },
      'a PATCH, which checks the quota': { ours: update },
    };
    for (const [name, row] of Object.entries(rows)) bench.row({ name: `${name}, ${count.toLocaleString('en-US')} asleep`, ...row });
  }
}
