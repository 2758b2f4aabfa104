// Runs on the test cluster, beside kubectl.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../lib/eventually.mjs';
import { kubectl, podOf, restartStack, run } from '../../lib/stack.mjs';
import { alternate, change, create, poolFull, remove, sandbox, shell, timed } from '../measure.mjs';

const BLANK = { runtime_preset: 'blank' };
const ROUNDS = 5;

/** A kubelet looks at its containers once a second, and each round would begin just after a look. This spreads them. */
function atEachPhase() {
  let round = 0;
  return async (action) => {
    await sleep(((round++ % ROUNDS) * 1000) / ROUNDS);
    return timed(action);
  };
}

/** A pod with the same image and confinement, and no volume or init container. */
function barePod({ spec: { securityContext, containers } }) {
  const container = { name: 'main', image: containers[0].image, securityContext: containers[0].securityContext, command: ['sleep', 'infinity'] };
  const manifest = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'bare' }, spec: { securityContext, containers: [container] } };
  const script = 'echo "$0" | kubectl create --validate=false --filename - && kubectl wait --for condition=Ready pod/bare';
  const time = atEachPhase();
  return async () => {
    const ms = await time(() => run('sh', '-c', script, JSON.stringify(manifest)));
    await kubectl('delete', 'pod', 'bare', '--now');
    return ms;
  };
}

export default async function (bench) {
  const id = await sandbox(bench, BLANK);
  const pod = await podOf(id);
  const [ours, baseline] = await alternate(
    50,
    () => timed(() => shell(id, ['true'])),
    () => timed(() => kubectl('exec', pod.metadata.name, '--container', 'main', '--', 'true')),
  );
  bench.row({ name: 'exec `true`, on a cluster', ours, baseline, against: 'kubectl exec', faster: 10 });

  const [timeStart, timeRestart] = [atEachPhase(), atEachPhase()];

  async function timeCreate() {
    let made;
    await poolFull();
    const ms = await timeStart(async () => shell((made = await create(BLANK)), ['true']));
    await remove(made);
    return ms;
  }

  async function timeWake() {
    await change(id, 'stop');
    await eventually(async () => !(await podOf(id)));
    return timeRestart(() => shell(id, ['true']));
  }

  const [bare, cold, wake] = await alternate(ROUNDS, barePod(pod), timeCreate, timeWake);
  await restartStack({ SANDBOXD_POOL: 'blank=1' });
  const [pooled] = await alternate(ROUNDS, timeCreate);
  const against = { baseline: bare, against: 'a bare pod' };
  bench.row({ name: 'create on a cluster, from the pool', ours: pooled, ...against });
  bench.row({ name: 'create on a cluster, pool empty', ours: cold, ...against });
  bench.row({ name: 'wake on a cluster', ours: wake, ...against });
}
