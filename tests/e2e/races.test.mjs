// Pauses, stops and wakes racing with requests through Traefik.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, createSandbox, preview, sh } from '../lib/index.mjs';
import { seededRandom } from '../lib/random.mjs';

const ROUNDS = 500;
const LANES = 4;

const APP = `
const fs = require('fs');
require('http').createServer(async (request, response) => {
  let body = '';
  for await (const chunk of request) body += chunk;
  fs.appendFileSync('../received', body + '\\n');
  response.end(process.env.LANE + ' ' + body);
}).listen(3000, process.env.LANE % 2 ? '127.0.0.1' : '0.0.0.0');`;
const MANIFEST = 'version: 1\nweb:\n  command: exec node app.cjs\n  port: 3000\n';

async function runLane(t, lane) {
  const random = seededRandom(lane + 1);
  const { id } = await createSandbox(t, { runtime_preset: 'blank', env: { LANE: `${lane}` } });
  await sh(id, 'cat > app/app.cjs', { stdin: APP });
  await sh(id, 'cat > manifest && mv manifest app/sandbox.yaml', { stdin: MANIFEST });
  const sent = [];

  const send = async (body) => {
    sent.push(body);
    const reply = await preview(id, '/', { body });
    assert.deepEqual([reply.status, reply.text], [200, `${lane} ${body}`]);
  };
  const change = (action) => api.post(`/v1/sandboxes/${id}/${action}`, undefined, { expect: 200 });

  await api.post(`/v1/sandboxes/${id}/stop`);
  await send('first');
  for (let round = 0; round < ROUNDS / LANES; round++) {
    const moves = [0, 1, 2].map((n) => () => send(`round-${round}-${n}`));
    for (let n = 0; n < 2; n++) {
      const roll = random();
      moves.push(() => change(roll < 0.05 ? 'stop' : roll < 0.75 ? 'pause' : 'start'));
    }
    await Promise.all(moves.map((move) => sleep(random() * 25).then(move)));
  }
  const received = (await sh(id, 'cat received')).split('\n').filter(Boolean);
  assert.deepEqual(received.sort(), sent.sort());
}

test(`${ROUNDS} seeded rounds lose, repeat and misdeliver no request`, async (t) => {
  await Promise.all(Array.from({ length: LANES }, (_, lane) => runLane(t, lane)));
});
