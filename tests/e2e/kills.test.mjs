// kill -9 of the control plane, the gateway or both, at seeded points in operations. KILLS and SEED choose the run.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { docker, run } from '../lib/index.mjs';
import { seededRandom } from '../lib/random.mjs';
import { attempt, OPERATIONS } from './faults/operations.mjs';
import { assertConsistent, startSentry, untilReady } from './faults/world.mjs';

const { DATA_DIR, GATEWAY_CONTAINER, SANDBOXD_CONTAINER, KILLS = 5, SEED = 1 } = process.env;
const OPERATIONS_PER_KILL = 3;
const VICTIMS = [[SANDBOXD_CONTAINER], [GATEWAY_CONTAINER], [SANDBOXD_CONTAINER], [SANDBOXD_CONTAINER, GATEWAY_CONTAINER]];

/** Makes the call, and notes how long the operation takes, with a margin. */
async function attemptTimed(operation, round) {
  const start = performance.now();
  const reply = await attempt(round.run);
  if (reply) operation.ms = Math.min(2 * operation.ms, 1.1 * (performance.now() - start));
  return reply;
}

/** Sets an operation up and runs it once undisturbed. */
async function rehearse([name, setUp]) {
  const operation = { name, prepare: await setUp(seededRandom(`${SEED} ${name}`)), ms: Infinity, cut: 0 };
  const round = await operation.prepare();
  const reply = await attemptTimed(operation, round);
  assert.ok(reply, `${name} fails with no fault`);
  await round.check(reply);
  return operation;
}

async function killDuring(operations, victims, random) {
  const rounds = await Promise.all(operations.map(({ prepare }) => prepare()));
  const pids = (await docker('inspect', '--format={{.State.Pid}}', ...victims)).split('\n').map(Number);
  assert.ok(pids.every((pid) => pid > 1), `${victims} must be running`);

  // Each starts so that the one kill falls at its own point, which is sometimes just after its reply.
  const leads = operations.map(({ ms }) => ms * random());
  const killAt = Math.max(...leads);
  const replies = Promise.all(rounds.map((round, index) => sleep(killAt - leads[index]).then(() => attemptTimed(operations[index], round))));
  replies.catch(() => {});
  await sleep(killAt);
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await docker('wait', ...victims);
  await docker('start', ...victims);
  await untilReady();

  await Promise.all((await replies).map((reply, index) => {
    if (!reply) operations[index].cut++;
    return rounds[index].check(reply);
  }));
}

test(`${KILLS} kills with seed ${SEED} lose nothing, leave nothing behind and open nothing`, async (t) => {
  const random = seededRandom(SEED);
  const sentry = await startSentry();
  const operations = await Promise.all(Object.entries(OPERATIONS).map(rehearse));
  await assertConsistent();

  for (let kill = 0; kill < KILLS; kill++) {
    const chosen = Array.from({ length: OPERATIONS_PER_KILL }, (_, n) => operations[(kill * OPERATIONS_PER_KILL + n) % operations.length]);
    const victims = VICTIMS[kill % VICTIMS.length];
    let passed = false;
    await t.test(`${victims.join(' and ')}, in ${chosen.map(({ name }) => name).join(', ')}`, async () => {
      await killDuring(chosen, victims, random);
      await Promise.all([assertConsistent(), sentry.assertIsolated()]);
      passed = true;
    });
    if (!passed) return;
  }
  t.diagnostic(`cut short: ${operations.map(({ name, cut }) => `${name} ${cut}`).join(', ')}`);

  const check = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], uri=True); print(*db.execute('PRAGMA integrity_check'), *db.execute('PRAGMA foreign_key_check'))";
  assert.equal(await run('python3', '-c', check, `file:${DATA_DIR}/db/sandboxd.db?mode=ro`), "('ok',)");
});
