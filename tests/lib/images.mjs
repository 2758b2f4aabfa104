// Small images for tests, and changes of a sandbox's environment.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { api } from './api.mjs';
import { sh } from './sandbox.mjs';
import { run } from './stack.mjs';

/** Imports an image of one static program, with neither glibc nor bash. `changes` are Dockerfile instructions. */
export async function importBusybox(name, ...changes) {
  const root = mkdtempSync(`${tmpdir()}/busybox-`);
  for (const folder of ['bin', 'etc', 'usr/local/bin', 'var/lib/old']) mkdirSync(`${root}/${folder}`, { recursive: true });
  writeFileSync(`${root}/etc/passwd`, 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n');
  writeFileSync(`${root}/etc/issue`, `${name}\n`);
  writeFileSync(`${root}/var/lib/old/file`, '');
  const script = `cd "$1" && shift && chmod 755 . && cp /bin/busybox bin/
    for applet in $(bin/busybox --list | grep -vx busybox); do ln -s busybox "bin/$applet"; done
    tar -c . | docker import "$@"`;
  await run('bash', '-eo', 'pipefail', '-c', script, '-', root, ...changes.map((change) => `--change=${change}`), '-', name);
  rmSync(root, { recursive: true });
}

/** Like `sh`, for an image that may have no bash. */
export const posixSh = (id, line, owner) => sh(id, ['sh', '-c', line], {}, owner);

/** Writes `{path: text}` to a sandbox's app directory. */
export async function writeFiles(id, files, owner = api) {
  for (const [path, stdin] of Object.entries(files)) {
    await sh(id, ['sh', '-c', 'mkdir -p "$(dirname "app/$0")" && cat >"app/$0"', path], { stdin }, owner);
  }
}

/** Changes an environment and follows its log to the end. Resolves with the environment and its `log`. */
export async function changeEnvironment(id, fields, { owner = api, status = 'ready' } = {}) {
  const path = `/v1/sandboxes/${id}/environment`;
  await owner.put(path, fields, { expect: 202 });
  const { text: log } = await owner.get(`${path}/log`, { expect: 200 });
  const { body } = await owner.get(path, { expect: 200 });
  assert.equal(body.status, status, `${body.error}\n${log}`);
  return { ...body, log };
}
