// The desktop, through the API, the agents' tools and the console.
// stack: package proxy
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { look, openConsole } from '../lib/console.mjs';
import { api, createApp, eventually, modelRequests, preview, runTask, sh, startApp } from '../lib/index.mjs';

// A page that is one large text field, and a server that keeps what the page tells it.
const SERVER = `
import { createServer } from 'node:http';
const told = [];
createServer(({ url }, response) => {
  if (url.startsWith('/tell?')) told.push(decodeURIComponent(url.slice(6)));
  response.setHeader('content-type', 'text/html; charset=utf-8').end(url === '/told' ? JSON.stringify(told) : \`
    <script>const tell = (text) => fetch('/tell?' + encodeURIComponent(text)); onload = () => tell('loaded ' + location.pathname)</script>
    <input style="position: fixed; inset: 0; width: 100%; height: 100%" onclick="tell('click ' + event.screenX + ',' + event.screenY)"
      onwheel="tell('wheel')" onkeydown="event.key === 'Enter' && tell('typed ' + value)">\`);
}).listen(3000);`;

test('the desktop', async (t) => {
  const app = await createApp(t);
  const id = await startApp(app, { template: 'blank', egress: { mode: 'none' } });
  const D = `/v1/sandboxes/${id}/desktop`;
  const told = async () => JSON.parse((await preview(id, '/told')).text);
  const hears = (text) => eventually(async () => assert.ok((await told()).includes(text), `'${text}' in ${await told()}`));
  const act = (action, fields, expect = 204) => api.post(`${D}/${action}`, fields, { expect });
  const processes = () => sh(id, 'pgrep -c "Xtigervnc|jwm|chrom" || true');
  await sh(id, 'cd app && cat > server.mjs && echo "web: {command: node server.mjs}" > sandbox.yaml', { stdin: SERVER });
  await eventually(async () => assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.preview.status, 'ready'));

  await t.test('starts on demand with the app in its browser, and takes clicks and keys', async () => {
    assert.equal((await api.get(D)).body.status, 'not_installed');
    await act('click', { x: 1, y: 1 }, 409);
    const started = await api.post(D, { width: 1000, height: 700 }, { expect: 200, timeout: 600_000 });
    assert.deepEqual(started.body, { status: 'running', width: 1000, height: 700 });
    await hears('loaded /');

    // A page takes no input before its first paint.
    await eventually(async () => (await act('click', { x: 500, y: 400 }), (await told()).includes('click 500,400')));
    await act('type', { text: '--a "$HOME" b' });
    await act('key', { keys: 'Return' });
    await hears('typed --a "$HOME" b');
    await act('scroll', { x: 500, y: 400 });
    await hears('wheel');
    await act('open', { url: 'http://localhost:3000/second' });
    await hears('loaded /second');

    const { bytes } = await api.get(`${D}/screenshot`, { expect: 200 });
    assert.deepEqual([bytes.toString('latin1', 1, 4), bytes.readUInt32BE(16), bytes.readUInt32BE(20)], ['PNG', 1000, 700]);
  });

  await t.test('names what is wrong with a call', async () => {
    const cases = [['click', { x: 1000, y: 0 }, /'x'/], ['click', { x: 1 }, /'y'/], ['key', { keys: 'Nokey' }, /no X key/], ['open', { url: '--flag' }, /scheme/]];
    for (const [action, fields, cause] of cases) assert.match((await act(action, fields, 400)).body.error.message, cause);
  });

  await t.test('shows in the console, where it is clicked and stopped', async (t) => {
    await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
    const page = await openConsole(t, { path: `/apps/${app.id}/desktop` });
    const canvas = page.locator('canvas[width="1000"]');
    await canvas.waitFor();
    const before = (await told()).length;
    await eventually(async () => (await canvas.click(), (await told()).slice(before).some((text) => /^click (49|50)\d,(34|35)\d$/.test(text))));
    await page.keyboard.type('by vnc\n');
    await hears('typed by vnc');
    await look(page, 'desktop');

    await page.getByRole('button', { name: 'Stop', exact: true }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Stop' }).click();
    await page.getByRole('button', { name: 'Start the desktop' }).waitFor();
    await look(page, 'desktop-stopped');
    await eventually(async () => (await processes()) === '0');
  });

  await t.test('is among the tools of every agent, and starts when one is called', async () => {
    const run = (agent, lines) => runTask(id, { agent, prompt: `${agent} at the desktop of ${id}\n${lines}`, checks: false });
    const sent = async (agent) => JSON.stringify(await modelRequests(`${agent} at the desktop of ${id}`));
    await run('codex', 'FIND: desktop screenshot');
    assert.match(await sent('codex'), /Shows the screen of the sandbox's desktop/);
    assert.equal(await processes(), '0');

    await run('opencode', 'TOOL: desktop_open {"url":"http://localhost:3000/agent"}');
    await hears('loaded /agent');
    await run('claude-code', 'FIND: select:mcp__desktop__screenshot\nTOOL: mcp__desktop__screenshot {}');
    assert.ok(/image\/(png|jpeg)/.test(await sent('claude-code')), 'the model is sent the picture');
  });
});
