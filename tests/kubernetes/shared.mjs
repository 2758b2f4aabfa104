// The end-to-end files for one host, on the cluster. They run side by side, as they mostly wait for pods.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const FILES = ['preview-wake', 'job', 'commands', 'files', 'terminal', 'preview'];
// Without it, a file would report to this test runner in its private format.
const env = { ...process.env, NODE_TEST_CONTEXT: undefined };

async function runFile(t, name) {
  const file = fileURLToPath(new URL(`../e2e/${name}.test.mjs`, import.meta.url));
  const child = spawn(process.execPath, ['--test-reporter=spec', file], { env, stdio: ['ignore', 'pipe', 'inherit'], signal: t.signal });
  const [report, [status]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  assert.equal(status, 0, report.replace(/^(.{1000}).+/gm, '$1…'));
  t.diagnostic(report.match(/pass [1-9]\d*$/m)[0]);
}

/** A test's body for each, by its name. */
export const SHARED = Object.fromEntries(FILES.map((name) => [`tests/e2e/${name}`, (t) => runFile(t, name)]));
