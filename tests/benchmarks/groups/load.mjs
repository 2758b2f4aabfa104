import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { alternate, call, memoryOf, pidOf, quiet, sandbox, timed, visit } from '../measure.mjs';

const { API, EDGE, EDGE_BUILTIN, GATEWAY_CONTAINER, SANDBOXD_CONTAINER } = process.env;
const CALLS = 500;
const CROWDS = [
  { kind: 'idle', count: 5000, name: '5,000 idle connections' },
  { kind: 'slow', count: 5000, name: '5,000 slow connections' },
  { kind: 'bodies', count: 200, name: '200 large bodies with no credential' },
];

/** Resolves, once all are connected, with a function that sends them away. */
async function gather(bench, { kind, count }, address) {
  const script = fileURLToPath(new URL('../crowd.mjs', import.meta.url));
  const crowd = spawn('prlimit', [`--nofile=${count + 100}`, process.execPath, script, kind, address.split(':')[1], count], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(crowd, 'exit');
  bench.after(() => crowd.kill());
  await once(crowd.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  return () => crowd.stdin.end() && exited;
}

export default async function (bench) {
  const id = await sandbox(bench);
  const [control, gateway, traefik] = await Promise.all([SANDBOXD_CONTAINER, GATEWAY_CONTAINER, 'sandboxd-traefik-1'].map(pidOf));
  const doors = [
    { door: 'the API', address: new URL(API).host, use: () => call('GET', '/v1/sandboxes'), pids: [control], capMb: 100 },
    { door: 'the built-in edge', address: EDGE_BUILTIN, use: () => visit(id, EDGE_BUILTIN), pids: [control, gateway], capMb: 128 },
    { door: 'Traefik', address: EDGE, use: () => visit(id), pids: [control, gateway, traefik], capMb: 400 },
  ];

  for (const { door, address, use, pids, capMb } of doors) {
    const measure = async () => (await alternate(CALLS, () => sleep(1).then(() => timed(use))))[0];
    const baseline = [];
    const beside = [];
    let peakMb = 0;
    await measure();
    for (const crowd of CROWDS) {
      await quiet();
      baseline.push(...(await measure()));
      const dismiss = await gather(bench, crowd, address);
      await sleep(300);
      beside.push([...(await measure()), ...(await measure())]);
      peakMb = Math.max(peakMb, pids.reduce((sum, pid) => sum + memoryOf(pid, 'Anonymous'), 0));
      await dismiss();
    }
    for (const [index, { name }] of CROWDS.entries()) {
      bench.row({ name: `${door} beside ${name}, at p99`, ours: beside[index], baseline, against: 'alone', at: 0.99, within: 2 });
    }
    bench.row({ name: `the most memory behind ${door} under those`, unit: 'MB', ours: peakMb, atMost: capMb });
  }
}
