import assert from 'node:assert/strict';
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { containerOf, docker, run } from '../../lib/stack.mjs';
import { alternate, call, quiet, sandbox, shell, timed } from '../measure.mjs';

const APP = '/home/sandbox/workspace/app';
const LARGE = 500e6;
const PART = 4e6;

export default async function (bench) {
  const id = await sandbox(bench, { runtime_preset: 'blank' });
  const { Id: container } = await containerOf(id);
  const files = `/v1/sandboxes/${id}/files`;
  const folder = `${process.env.WORKTREE_ROOT}/bench-files`;
  mkdirSync(folder, { recursive: true });
  bench.after(() => rmSync(folder, { recursive: true }));

  async function compare(name, count, faster, ours, from, to, prepare = () => {}) {
    const turn = (action) => async () => (await prepare(), timed(action));
    const [mine, baseline] = await alternate(count, turn(ours), turn(() => docker('cp', from, to)));
    bench.row({ name, ours: mine, baseline, against: 'docker cp', faster });
  }

  const small = Buffer.alloc(4000, 'small');
  writeFileSync(`${folder}/small`, small);
  await compare('write a 4 kB file', 50, 10, () => call('PUT', `${files}?path=small`, { body: small }), `${folder}/small`, `${container}:${APP}/theirs`);
  await compare('read a 4 kB file', 50, 10, () => call('GET', `${files}/content?path=small`), `${container}:${APP}/small`, `${folder}/copy`);

  // Both sides read from, and write to, a file on the host.
  const curl = (...args) => run('curl', '--silent', '--show-error', '--fail', '--header', `Authorization: Bearer ${process.env.TOKEN}`, ...args);
  await run('sh', '-c', `cd "$0" && head -c ${LARGE} /dev/urandom >large && split -a3 -d -b ${PART} large part`, folder);
  async function upload() {
    const url = `${files}/uploads/${(await call('POST', `${files}/uploads?path=large&size=${LARGE}`)).body.id}`;
    const parts = Array.from({ length: LARGE / PART }, (_, index) => [
      ...['--upload-file', `${folder}/part${String(index).padStart(3, '0')}`, `${process.env.API}${url}?offset=${index * PART}`],
    ]);
    await curl('--parallel', '--parallel-immediate', '--parallel-max', '4', ...parts.flat());
    await call('POST', `${url}/complete`);
  }
  const flush = () => run('sync').then(quiet);
  await compare('write a 500 MB file', 3, 1, upload, `${folder}/large`, `${container}:${APP}/large`, () => shell(id, 'rm -f app/large').then(flush));
  async function download() {
    await curl('--output', `${folder}/copy`, `${process.env.API}${files}/download?path=large`);
    assert.equal(statSync(`${folder}/copy`).size, LARGE);
  }
  await compare('read a 500 MB file', 3, 1, download, `${container}:${APP}/large`, `${folder}/copy`, () => run('rm', '-f', `${folder}/copy`).then(flush));

  const perFile = (count) => async () => {
    const list = () => call('GET', `${files}?path=tree${count}&recursive=true`);
    return (1000 * (await timed(list))) / count;
  };
  for (const count of [5000, 50000]) await shell(id, `mkdir app/tree${count} && cd app/tree${count} && seq ${count} | xargs touch`);
  await flush();
  const [ours, baseline] = await alternate(10, perFile(50000), perFile(5000));
  bench.row({ name: 'list 50,000 files, a file', unit: 'µs', ours, baseline, against: '5,000 files', within: 1.5 });
}
