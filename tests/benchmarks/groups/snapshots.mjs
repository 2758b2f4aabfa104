import assert from 'node:assert/strict';
import { statfsSync } from 'node:fs';
import { restartStack, run } from '../../lib/stack.mjs';
import { alternate, call, change, create, poolFull, quiet, remove, sandbox, shell, timed, visit } from '../measure.mjs';

const VOLUMES = `${process.env.DATA_DIR}/volumes`;
const COPY = `${VOLUMES}/.work/benchmark`;

// Reads the clock every millisecond until told to stop, and prints the longest gap.
const CLOCK = `
import os, time
longest, last = 0, time.monotonic()
open('/tmp/ticking', 'w').close()
while os.path.exists('/tmp/ticking'):
    time.sleep(0.001)
    longest, last = max(longest, time.monotonic() - last), time.monotonic()
print(longest * 1000)`;

const take = async (id) => (await call('POST', '/v1/snapshots', { json: { source_sandbox_id: id, name: 'benchmark' } })).body;
const drop = ({ id }) => call('DELETE', `/v1/snapshots/${id}`);
const settle = () => run('sync', '--file-system', VOLUMES);

async function usedBytes() {
  await settle();
  const { blocks, bfree, bsize } = statfsSync(VOLUMES);
  return (blocks - bfree) * bsize;
}

const snapshotOf = (id) => async () => {
  let snapshot;
  await settle().then(quiet);
  const ms = await timed(async () => (snapshot = await take(id)));
  await drop(snapshot);
  return ms;
};

const untilViteAnswers = (make) => async () => {
  let id;
  await poolFull().then(quiet);
  const ms = await timed(async () => visit((id = await make())));
  await remove(id);
  return ms;
};

export default async function (bench) {
  bench.after(() => restartStack());
  await restartStack({ SANDBOXD_POOL: 'react-vite=0' });
  const [id, large] = [await sandbox(bench), await sandbox(bench)];
  await Promise.all([visit(id), visit(large)]);
  await shell(large, 'for i in $(seq 9); do cp -a app ~/copy$i; done');

  async function copy() {
    await settle().then(quiet);
    const ms = await timed(() => run('cp', '-a', `${VOLUMES}/${id}`, COPY));
    await run('rm', '-r', COPY);
    return ms;
  }

  async function frozen() {
    const gap = shell(id, ['python3', '-c', CLOCK]);
    await shell(id, 'until [ -e /tmp/ticking ]; do sleep 0.01; done; head -c 1M /dev/urandom > ~/unwritten');
    const snapshot = await take(id);
    await shell(id, 'rm /tmp/ticking');
    await drop(snapshot);
    return Number(await gap);
  }

  const before = await usedBytes();
  const kept = await take(id);
  const growth = Math.max((await usedBytes()) - before, 0);
  assert.ok(kept.size_bytes > 10 << 20, 'the starter has its packages');
  await drop(kept);

  const [ours, copied, tenfold] = await alternate(7, snapshotOf(id), copy, snapshotOf(large));
  const [gaps] = await alternate(5, frozen);
  const [forked, cold] = await alternate(5, untilViteAnswers(async () => (await change(id, 'fork', {})).body.id), untilViteAnswers(create));

  bench.row({ name: 'snapshot of the running Vite starter', ours, baseline: copied, against: '`cp -a`', faster: 5 });
  bench.row({ name: 'the same with 10x the files', ours: tenfold, baseline: ours, against: 'the starter', faster: 1 });
  bench.row({ name: "disk that a snapshot adds, of its source's", unit: '%', ours: (100 * growth) / kept.size_bytes, atMost: 5 });
  bench.row({ name: 'the source stands still, at worst', ours: gaps, at: 1, atMost: 100 });
  bench.row({ name: 'fork until Vite answers', ours: forked, baseline: cold, against: 'create, pool empty', faster: 1 });
}
