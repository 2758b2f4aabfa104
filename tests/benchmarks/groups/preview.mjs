import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { eventually } from '../../lib/eventually.mjs';
import { containerOf, docker, run } from '../../lib/stack.mjs';
import { alternate, call, previewHost, sandbox, visit } from '../measure.mjs';
import { percentile } from '../report.mjs';

const BASELINE_EDGE = '127.0.0.1:8081';
const BARE_EDGE = '127.0.0.1:8082';
const APP = `Bun.serve({ port: 3000, routes: { '/': new Response('x'.repeat(1000)), '/large': new Response('x'.repeat(1e6)) } })`;

/** Another Traefik, with a route straight to the app. */
async function startTraefik(bench, id, edge, ...options) {
  const name = `bench-traefik-${edge.split(':')[1]}`;
  const folder = `${process.env.WORKTREE_ROOT}/${name}`;
  const { IPAddress: address } = (await containerOf(id)).NetworkSettings.Networks.sandboxd_net;
  const routers = { app: { rule: `Host(\`${previewHost(id)}\`)`, service: 'app' } };
  const services = { app: { loadBalancer: { servers: [{ url: `http://${address}:3000` }] } } };
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/route.yml`, JSON.stringify({ http: { routers, services } }));
  await docker('rm', '--force', name);
  bench.after(() => docker('rm', '--force', name).then(() => rmSync(folder, { recursive: true })));
  await docker(
    ...['run', '--detach', '--name', name, '--network', 'host', '--volume', `${folder}:/bench`, process.env.STACK_TRAEFIK_IMAGE],
    // A watcher of that folder would slow it down at every line of the log.
    ...[`--entrypoints.web.address=${edge}`, '--providers.file.filename=/bench/route.yml', '--providers.file.watch=false', ...options],
  );
  await eventually(() => visit(id, edge));
}

export default async function (bench) {
  const id = await sandbox(bench, { runtime_preset: 'blank' });
  await call('POST', `/v1/sandboxes/${id}/commands`, { json: { cmd: ['bun', '-e', APP] } });
  await eventually(() => visit(id));
  await startTraefik(bench, id, BASELINE_EDGE, '--accesslog.format=json', '--accesslog.filepath=/bench/access.log');
  await startTraefik(bench, id, BARE_EDGE);

  const load = (edge, path, seconds) => async () => {
    const report = await run('wrk', '-t1', '-c64', `-d${seconds}s`, '-H', `Host: ${previewHost(id)}`, `http://${edge}${path}`);
    assert.doesNotMatch(report, /Non-2xx|Socket errors/);
    return Number(report.match(/Requests\/sec: +([\d.]+)/)[1]);
  };
  const cases = [
    { size: '1 kB', path: '/', seconds: 2, targets: [1.5, 2.5] },
    { size: '1 MB', path: '/large', seconds: 1, targets: [] },
  ];
  for (const { size, path, seconds, targets } of cases) {
    const edges = [BASELINE_EDGE, process.env.EDGE, process.env.EDGE_BUILTIN, BARE_EDGE];
    const [baseline, ...rates] = (await alternate(3, ...edges.map((edge) => load(edge, path, seconds)))).map((list) => percentile(list, 0.5));
    for (const [index, way] of ['through Traefik', 'on the built-in edge', 'ceiling: Traefik alone'].entries()) {
      const name = `preview requests, ${size}, ${way}`;
      bench.row({ name, unit: '/s', ours: rates[index], baseline, against: 'Traefik with a log', rate: true, faster: targets[index] });
    }
  }
}
