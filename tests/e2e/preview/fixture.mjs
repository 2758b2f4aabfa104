// What the preview suites share: the test app in a sandbox, and ways to watch a sandbox sleep.
import { on, once } from 'node:events';
import { readFile } from 'node:fs/promises';
import WebSocket from 'ws';
import { api, createSandbox, eventually, open, preview, previewHost, sh } from '../../lib/index.mjs';

export const EDGES = { Traefik: process.env.EDGE, 'the gateway': process.env.EDGE_BUILTIN };
export const LOOPBACK_PORT = 3000;
export const OPEN_PORT = 4000;

export const act = (id, action) => api.post(`/v1/sandboxes/${id}/${action}`, undefined, { expect: 200 });

/** `awake`, `paused` or `stopped`. */
export async function stateOf(id) {
  const { body } = await api.get(`/v1/sandboxes/${id}`, { expect: 200 });
  return body.status === 'running' ? 'awake' : body.sleep;
}

export const untilState = (id, state) => eventually(async () => (await stateOf(id)) === state);

export const inApp = (id, command, fields) => sh(id, `cd ~/workspace/app && ${command}`, fields);

export const writeFile = (id, path, stdin) => inApp(id, `mkdir -p $(dirname ${path}) && cat > ${path}`, { stdin });

/** A stopped sandbox that runs `command` at its next start. */
export async function sandboxRunning(t, command, files = {}) {
  const { id } = await createSandbox(t, { template: 'blank', ports: [LOOPBACK_PORT, OPEN_PORT] });
  const manifest = JSON.stringify({ version: 1, web: { command, port: LOOPBACK_PORT } });
  for (const [path, text] of Object.entries({ ...files, 'sandbox.yaml': manifest })) await writeFile(id, path, text);
  await act(id, 'stop');
  return id;
}

/** An awake sandbox that runs app.mjs, after the shell commands in `before`. */
export async function testApp(t, before = '') {
  const source = await readFile(new URL('app.mjs', import.meta.url), 'utf8');
  const id = await sandboxRunning(t, `${before}\nexec node app.mjs`, { 'app.mjs': source });
  await preview(id);
  return id;
}

/** Like `preview`, but resolves with the response stream. */
export function openPreview(id, path, { port, edge = process.env.EDGE, headers, ...options } = {}) {
  return open(edge, path, { ...options, headers: { host: previewHost(id, port), ...headers } });
}

/** An open WebSocket, which ends with the test `t`. */
export async function openSocket(t, id, { path = '/', protocol, port, edge = process.env.EDGE } = {}) {
  const socket = new WebSocket(`ws://${edge}${path}`, protocol, { headers: { host: previewHost(id, port) } });
  t.after(() => socket.terminate());
  socket.on('error', () => {});
  await once(socket, 'open');
  return socket;
}

export async function echo(socket, text) {
  socket.send(text);
  const messages = on(socket, 'message', { signal: AbortSignal.timeout(60_000) });
  for await (const [message] of messages) if (String(message) === text) return;
}
