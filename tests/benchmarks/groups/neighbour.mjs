import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startHog } from '../../lib/hog.mjs';
import { alternate, call, quiet, sandbox, shell, timed, visit } from '../measure.mjs';

const ROUNDS = 3;
const CALLS = 300;
const HOG_SECONDS = 60;

export default async function (bench) {
  const { TOKEN2: token } = process.env;
  const asOffender = (method, path, options) => call(method, path, { ...options, token });
  const [id, offender] = [await sandbox(bench), await sandbox(bench, { runtime_preset: 'blank' }, token)];
  const actions = { exec: () => shell(id, ['true']), preview: () => visit(id) };
  // The gaps let the hog take both cores, so that every call must win one back.
  const measure = () => alternate(CALLS, ...Object.values(actions).map((action) => () => sleep(2).then(() => timed(action))));
  const alone = [];
  const beside = [];

  await measure();
  for (let round = 0; round < ROUNDS; round++) {
    await quiet();
    alone.push(await measure());
    const command = await startHog(asOffender, offender, HOG_SECONDS);
    beside.push(await measure());
    assert.equal((await asOffender('GET', command)).body.status, 'running');
    await asOffender('DELETE', command);
  }
  for (const [index, name] of Object.keys(actions).entries()) {
    const [ours, baseline] = [beside, alone].map((rounds) => rounds.flatMap((samples) => samples[index]));
    bench.row({ name: `${name} beside a CPU hog and a fork loop, at p99`, ours, baseline, against: 'alone', at: 0.99, within: 3 });
  }
}
