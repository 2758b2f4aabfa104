// Requests for a sleeping sandbox wake it and are answered by its app.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { SLEEPS, api, hostTest, openPage, preview, previewHost, restartStack } from '../lib/index.mjs';
import { EDGES, LOOPBACK_PORT, OPEN_PORT, act, echo, inApp, openSocket, sandboxRunning, testApp } from './preview/fixture.mjs';

const id = await testApp(null, 'while [ -e wait ]; do sleep 0.05; done');
const takeReceived = async () => (await inApp(id, 'cat received.log && rm received.log')).split('\n').sort();

async function assertPostsArriveOnce(count, edge) {
  const paths = Array.from({ length: count }, (_, index) => `/post-${index}`);
  await Promise.all(
    paths.map(async (path, index) => {
      const body = randomBytes(1 << 20);
      const reply = await preview(id, path, { edge, body, port: index % 2 ? OPEN_PORT : LOOPBACK_PORT });
      assert.equal(reply.status, 200, reply.text);
      assert.equal(reply.body.url, path);
      assert.equal(reply.body.sha256, createHash('sha256').update(body).digest('hex'));
    }),
  );
  assert.deepEqual(await takeReceived(), paths.sort());
}

for (const [name, edge] of Object.entries(EDGES)) {
  for (const action of SLEEPS) {
    test(`through ${name}, 20 POSTs of 1 MB and then a WebSocket each arrive after a ${action}`, async (t) => {
      await act(id, action);
      await assertPostsArriveOnce(20, edge);
      await act(id, action);
      await echo(await openSocket(t, id, { edge }), 'hello');
    });
  }
}

test('the first request to a new sandbox waits for its app', async (t) => {
  for (const edge of Object.values(EDGES)) {
    const { body } = await api.post('/sandbox', { ports: [3000] }, { expect: 201 });
    t.after(() => api.post(`/sandbox/${body.id}/purge`));
    const reply = await preview(body.id, '/', { edge });
    assert.equal(reply.status, 200, reply.text);
  }
});

test('requests that race with pauses and stops are neither lost nor repeated', async () => {
  const sent = [];
  let racing = true;
  const callers = [LOOPBACK_PORT, OPEN_PORT].flatMap((port) =>
    ['GET', 'POST'].map(async (method) => {
      for (let round = 0; racing; round++) {
        const path = `/${method}-${port}-${round}`;
        if (method === 'POST') sent.push(path);
        const reply = await preview(id, path, { method, port });
        assert.equal(reply.body.url, path, reply.text);
        await sleep(round % 17);
      }
    }),
  );
  const sleeper = async () => {
    const actions = Array.from({ length: 24 }, (_, index) => ((index + 1) % 8 ? 'pause' : 'stop'));
    for (const action of actions.filter((one) => SLEEPS.includes(one))) {
      await act(id, action);
      await preview(id);
    }
  };
  await Promise.all([sleeper(), ...callers].map((work) => work.finally(() => (racing = false))));
  assert.deepEqual(await takeReceived(), sent.sort());
});

test('a slow start shows a browser a progress page that turns into the app', async (t) => {
  const page = await openPage(t);
  await inApp(id, 'touch wait');
  await act(id, 'stop');
  const other = preview(id, '/other');
  assert.equal((await page.goto(`http://${previewHost(id)}/deep?link=1`)).status(), 503);
  await page.getByText('Starting the app').waitFor();
  await inApp(id, 'rm wait');
  await page.getByText('"url":"/deep?link=1"').waitFor();
  assert.equal((await other).status, 200);
});

test('an app that exits at start gives a 502 with the reason and none of its log', async (t) => {
  const broken = await sandboxRunning(t, 'echo private-words; exit 3');
  const reply = await preview(broken);
  assert.equal(reply.status, 502);
  assert.equal(reply.headers['x-wake-error'], 'app_failed');
  assert.match(reply.text, /exit.* 3/);
  assert.doesNotMatch(reply.text, /private-words/);

  const page = await openPage(t);
  await page.goto(`http://${previewHost(broken)}/`);
  await page.getByText(/exit.* 3/).waitFor();
});

hostTest('on the built-in edge, a POST wakes a stopped sandbox', async () => {
  await restartStack({ SANDBOXD_EDGE: 'builtin' });
  await act(id, 'stop');
  await assertPostsArriveOnce(1, process.env.EDGE);
});

hostTest('a caller waits no longer than the wake timeout', async (t) => {
  const silent = await sandboxRunning(t, 'sleep infinity');
  await restartStack({ SANDBOXD_WAKE_TIMEOUT_SECONDS: 2 });
  const reply = await preview(silent);
  assert.equal(reply.status, 503);
  assert.equal(reply.headers['x-wake-error'], 'timeout');
  assert.ok(reply.headers['retry-after']);
});
