// What keeps a sandbox awake and what does not.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox, eventually, openPage, preview, previewHost, restartStack, serverEvents } from '../lib/index.mjs';
import { act, echo, openPreview, openSocket, stateOf, testApp, untilState } from './preview/fixture.mjs';

const IDLE_S = 3;

await restartStack({ SANDBOXD_IDLE_THRESHOLD_SECONDS: IDLE_S, SANDBOXD_IDLE_REAP_INTERVAL_SECONDS: 1 });

async function assertStays(id, state, seconds) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(100)) assert.equal(await stateOf(id), state);
}

describe('with a short idle period', { concurrency: true }, () => {
  test('a stream that carries data outlasts three idle periods, and its comments keep nothing awake', async (t) => {
    const id = await testApp(t);
    const count = 3 * IDLE_S * 4;
    const events = serverEvents(await openPreview(id, `/events?count=${count}`));
    for (let sent = 0; sent < count; sent++) assert.equal((await events.next()).value.data, String(sent));
    await untilState(id, 'paused');
    await events.return();
  });

  test('a request that the app is working on keeps it awake', async (t) => {
    const id = await testApp(t);
    const caller = new AbortController();
    const stalled = assert.rejects(preview(id, '/stall', { signal: caller.signal }), { name: 'AbortError' });
    await assertStays(id, 'awake', 3 * IDLE_S);
    caller.abort();
    await stalled;
    await untilState(id, 'paused');
  });

  test('WebSocket heartbeats neither keep a sandbox awake nor wake it, and a message does', async (t) => {
    const id = await testApp(t);
    const socket = await openSocket(t, id);
    const beat = setInterval(() => {
      socket.ping();
      socket.send('{"type":"ping"}');
    }, 200);
    t.after(() => clearInterval(beat));
    await untilState(id, 'paused');
    await assertStays(id, 'paused', IDLE_S);
    await echo(socket, 'wake up');
  });

  test('hot-reload reconnections wake nothing, and resume after a real wake', async (t) => {
    const id = await testApp(t);
    await act(id, 'stop');
    await assert.rejects(openSocket(t, id, { protocol: 'vite-ping' }), /503/);
    assert.equal((await preview(id, '/', { headers: { accept: 'text/x-vite-ping' } })).status, 307);
    const closed = once(await openSocket(t, id, { path: '/_next/hmr?id=1' }), 'close');
    await assertStays(id, 'stopped', 1);
    await preview(id);
    await closed;
    await echo(await openSocket(t, id, { path: '/_next/hmr?id=1' }), 'from the app');
  });
});

for (const preset of ['react-vite', 'nextjs']) {
  test(`a forgotten ${preset} tab lets its sandbox sleep, with no wake or reload`, async (t) => {
    const page = await openPage(t);
    const { id } = await createSandbox(t, { runtime_preset: preset });
    let open = 0;
    let closed = 0;
    let loads = 0;
    page.on('websocket', (socket) => {
      open++;
      socket.on('close', () => closed++);
    });
    await page.goto(`http://${previewHost(id)}/`);
    await page.getByText('Your app is running').waitFor();
    await eventually(() => open > closed);
    await untilState(id, 'paused');

    page.on('request', (request) => (loads += request.isNavigationRequest()));
    const before = closed;
    await act(id, 'stop');
    await eventually(() => closed > before);
    await assertStays(id, 'stopped', IDLE_S);
    assert.equal(loads, 0);
    await preview(id);
    await eventually(() => loads > 0);
  });
}
