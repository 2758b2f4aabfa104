// Runs groups of benchmarks. A group's default export takes `{row, after}`: `row` reports a result (see report.mjs),
// and `after` registers clean-up.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { ON_CLUSTER } from '../lib/stack.mjs';
import { formatRow, writeReport } from './report.mjs';

const ALL = readdirSync(new URL('groups', import.meta.url)).map((file) => file.replace('.mjs', ''));
const ON_REQUEST = ['soak'];
const names = process.argv.slice(2).filter((name) => name !== '--write');
for (const name of names) assert.ok(ALL.includes(name), `there is no group '${name}'; the groups are: ${ALL.join(' ')}`);

const runsHere = (name) => name.startsWith('kubernetes') === ON_CLUSTER;

for (const name of (names.length > 0 ? names : ALL.filter((name) => !ON_REQUEST.includes(name)).sort((a, b) => a.localeCompare(b))).filter(runsHere)) {
  const rows = [];
  const cleanups = [];
  const row = (result) => {
    rows.push(formatRow(name, result));
    console.log(rows.at(-1));
  };
  try {
    await (await import(`./groups/${name}.mjs`)).default({ row, after: (cleanup) => cleanups.unshift(cleanup) });
    if (process.argv.includes('--write')) writeReport(name, rows);
  } catch (error) {
    console.error(`group ${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
