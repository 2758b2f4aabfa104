// Terminals over WebSocket.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import WebSocket from 'ws';
import { api, createSandbox, eventually, exec, hostTest, otherTenant, restartStack, sh } from '../lib/index.mjs';

const { id } = await createSandbox(null, { template: 'blank' });
const S = `/v1/sandboxes/${id}`;
const KEPT_CHARACTERS = 1 << 20;

/** Opens a terminal's socket. `screen` is the end of what it has received. */
async function connect(t, path, { query = {}, headers, token = api.token } = {}) {
  const url = `${process.env.API.replace('http', 'ws')}${S}${path}?${new URLSearchParams(query)}`;
  const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}`, ...headers } });
  let closure;
  socket.on('close', (code, reason) => (closure = { code, reason: `${reason}` }));
  const viewer = {
    socket,
    screen: '',
    received: 0,
    notices: [],
    closed: () => eventually(() => closure ?? false, { interval: 10 }),
    type: (keys) => socket.send(Buffer.from(keys, 'latin1')),
    control: (message) => socket.send(JSON.stringify(message)),
    sees: (pattern) => eventually(() => assert.match(viewer.screen.slice(-20_000), pattern), { interval: 10 }),
    exit: async () => JSON.parse((await viewer.closed()).reason),
  };
  socket.on('message', (data, isBinary) => {
    viewer.received += data.length;
    if (isBinary) viewer.screen += data.toString('latin1');
    else viewer.notices.push(`${data}`);
    if (viewer.screen.length > 2 * KEPT_CHARACTERS) viewer.screen = viewer.screen.slice(-KEPT_CHARACTERS);
  });
  await once(socket, 'open');
  t.after(() => socket.terminate());
  return viewer;
}

const open = (t, query) => connect(t, '/terminal', { query });
const isRunning = async (pattern) => (await exec(id, ['pgrep', '-fx', pattern])).exit_code === 0;

test('the default is a login shell on a real terminal, and its exit closes the socket', async (t) => {
  const viewer = await open(t);
  viewer.type('shopt -q login_shell && echo "$(whoami) $PWD $TERM $(tty)"; exit 7\r');
  assert.deepEqual(await viewer.exit(), { exit_code: 7 });
  assert.match(viewer.screen, /sandbox \/home\/sandbox\/workspace\/app xterm-256color \/dev\/pts\/\d/);
  assert.deepEqual(viewer.notices, []);
});

test('command, directory and size can be chosen, and other text frames are dropped', async (t) => {
  const viewer = await open(t, { cmd: 'pwd; stty size; read line; stty size; echo "<$line>"', cwd: '/tmp', cols: 100, rows: 30 });
  await viewer.sees(/\/tmp\r\n30 100/);
  for (const text of ['junk', '[]', '{"resize":{"cols":-1}}', '{"signal":"nope"}']) viewer.socket.send(text);
  viewer.control({ resize: { cols: 132, rows: 43 } });
  viewer.type('typed\r');
  await viewer.sees(/43 132\r\n<typed>/);
});

test('every byte passes both ways, in a large paste too', async (t) => {
  const bytes = Buffer.from(Array.from({ length: 256 * 1024 }, (_, i) => i % 256)).toString('latin1');
  const viewer = await open(t, { cmd: `stty raw -echo; printf ready; head -c ${bytes.length}` });
  await viewer.sees(/ready/);
  viewer.type(bytes);
  await viewer.closed();
  assert.ok(viewer.screen === `ready${bytes}`);
});

test('a signal reaches the job in the foreground', async (t) => {
  const shell = await open(t);
  shell.type('sleep 611; echo "status $?"\r');
  await eventually(() => isRunning('sleep 611'));
  shell.control({ signal: 'SIGTERM' });
  await shell.sees(/status 143/);
  shell.control({ signal: 9 });
  assert.deepEqual(await shell.exit(), { exit_code: 137, signal: 'SIGKILL' });
});

test('an unnamed terminal is hung up when its viewer leaves', async (t) => {
  const viewer = await open(t);
  viewer.type('sleep 612\r');
  await eventually(() => isRunning('sleep 612'));
  viewer.socket.terminate();
  await eventually(async () => !(await isRunning('sleep 612')));
});

test('a script edits a file in vim, and finds it as it was after reconnecting', async (t) => {
  const first = await open(t, { name: 'editor', cmd: 'vim -u NONE -N --cmd "set showmode" notes.txt' });
  await first.sees(/notes\.txt/);
  first.type('ialpha\rbeta');
  await first.sees(/INSERT[^]*beta/);
  first.socket.terminate();

  const second = await open(t, { name: 'editor' });
  await second.sees(/alpha[^]*beta/);
  second.type('\rgamma\x1bggdd:wq\r');
  assert.deepEqual(await second.exit(), { exit_code: 0 });
  assert.equal(await sh(id, 'cat app/notes.txt'), 'beta\ngamma');
});

hostTest('a named terminal outlives a disconnect, a pause and a restart of the control plane', async (t) => {
  const interruptions = [(viewer) => viewer.socket.close(), () => api.post(`${S}/pause`, {}, { expect: 200 }), () => restartStack()];
  let viewer = await open(t, { name: 'main' });
  for (const [round, interrupt] of interruptions.entries()) {
    viewer.type('echo "round $((++count))"\r');
    await viewer.sees(new RegExp(`round ${round + 1}`));
    await interrupt(viewer);
    viewer = await open(t, { name: 'main' });
  }
  viewer.type('echo "round $((++count))"\r');
  await viewer.sees(/round 1[^]*round 2[^]*round 3[^]*round 4/);
});

hostTest('a keystroke on an open socket wakes a paused sandbox', async (t) => {
  const viewer = await open(t, { cmd: 'echo ready; cat' });
  await viewer.sees(/ready/);
  await api.post(`${S}/pause`, {}, { expect: 200 });
  viewer.type('awake\r');
  await viewer.sees(/awake\r\nawake/);
});

test('a question to the terminal is not asked again on reconnecting', async (t) => {
  const first = await open(t, { name: 'asking' });
  first.type(String.raw`printf '\e[6n\e[c\e]11;?\a'; echo asked-$((1+1))` + '\r');
  await first.sees(/asked-2/);
  const second = await open(t, { name: 'asking' });
  await second.sees(/asked-2/);
  for (const question of ['\x1b[6n', '\x1b[c', '\x1b]11;?']) {
    assert.deepEqual([first.screen.includes(question), second.screen.includes(question)], [true, false]);
  }
});

test('viewers share a terminal, which is also managed over HTTP', async (t) => {
  const T = `${S}/terminals/shared`;
  await api.post(`${S}/terminals`, { name: 'shared', env: { WHO: 'everyone' }, cols: 90 }, { expect: 201 });
  await api.post(`${S}/terminals`, { name: 'shared' }, { expect: 409 });
  const viewers = [await connect(t, '/terminals/shared/socket'), await open(t, { name: 'shared' })];
  viewers[0].type('echo hello $WHO\r');
  await viewers[1].sees(/hello everyone/);
  await api.post(`${T}/resize`, { rows: 50 }, { expect: 204 });
  await api.call('POST', `${T}/input`, { body: 'stty size; setsid sleep 613 & sleep 614\r', expect: 204 });
  for (const viewer of viewers) await viewer.sees(/50 90/);

  const listed = (await api.get(`${S}/terminals`)).body.terminals.find(({ name }) => name === 'shared');
  assert.deepEqual([listed.status, listed.viewers, listed.rows], ['running', 2, 50]);
  await eventually(() => isRunning('sleep 614'));
  await api.post(`${T}/signal`, { signal: 'INT' }, { expect: 204 });
  await eventually(async () => !(await isRunning('sleep 614')));

  await api.delete(T, { expect: 204 });
  for (const viewer of viewers) assert.equal((await viewer.closed()).code, 1000);
  assert.equal(await isRunning('sleep 613'), false);
  await api.get(T, { expect: 404 });
});

test('a named terminal keeps its output and exit code after it ends', async (t) => {
  await api.post(`${S}/terminals`, { name: 'brief', cmd: ['sh', '-c', 'echo result; exit 4'] }, { expect: 201 });
  await eventually(async () => (await api.get(`${S}/terminals/brief`)).body.exit_code === 4);
  await api.call('POST', `${S}/terminals/brief/input`, { body: 'x', expect: 409 });
  const viewer = await connect(t, '/terminals/brief/socket');
  assert.deepEqual([await viewer.exit(), viewer.screen], [{ exit_code: 4 }, 'result\r\n']);
});

test('a flood waits for a viewer that does not read, and Ctrl-C still ends it', async (t) => {
  const viewer = await open(t, { name: 'flood' });
  viewer.type('yes flooding; echo after-$?\r');
  await eventually(() => viewer.received > 1_000_000);
  viewer.socket.pause();
  let written;
  await eventually(async () => {
    const before = written;
    written = await sh(id, 'grep wchar /proc/$(pgrep -fx "yes flooding")/io');
    return written === before;
  });
  assert.ok(Number(written.split(' ')[1]) - viewer.received < 16 << 20, written);

  viewer.type('\x03');
  await eventually(async () => !(await isRunning('yes flooding')));
  viewer.socket.resume();
  viewer.type('echo calm-$((1+1))\r');
  await viewer.sees(/calm-2/);
});

test('Ctrl-C overtakes input that the program does not read, and drops it', async (t) => {
  const viewer = await open(t, { name: 'deaf', cmd: 'stty -echo; trap : INT; for i in 1 2 3; do sleep 61$i; done; read line; echo "<$line>"' });
  const paste = (bytes) => viewer.type('unread\n'.repeat(bytes / 7));
  for (const [program, parts] of [['sleep 611', [0, 8000]], ['sleep 612', Array(4).fill(1e6)]]) {
    await eventually(() => isRunning(program));
    parts.forEach(paste);
    viewer.type('\x03');
  }

  await eventually(() => isRunning('sleep 613'));
  const input = (body) => api.call('POST', `${S}/terminals/deaf/input`, { body });
  Array(17).fill(1e6).forEach(paste);
  await eventually(async () => (await input('\n')).status === 429);
  assert.equal((await input('\x03fresh\n')).status, 204);
  await viewer.sees(/<fresh>/);
});

test('a viewer that does not read holds up no other, and catches up afterwards', async (t) => {
  const [stalled, reading] = [await open(t, { name: 'uneven' }), await open(t, { name: 'uneven' })];
  stalled.socket.pause();
  reading.type('head -c 24000000 /dev/zero | tr "\\0" x; echo end-$((1+1))\r');
  await reading.sees(/end-2/);
  stalled.socket.resume();
  await stalled.sees(/end-2/);
  assert.ok(reading.received > 24_000_000 && stalled.received < 20_000_000);
});

test('a failed start is reported in a text frame', async (t) => {
  const viewer = await open(t, { cwd: '/nowhere' });
  assert.equal((await viewer.closed()).code, 1011);
  assert.match(viewer.notices[0], /'cwd' \/nowhere/);
});

test('bad input and strangers are refused', async (t) => {
  await assert.rejects(open(t, { cols: 0 }), /400/);
  await assert.rejects(open(t, { name: '../x' }), /400/);
  await assert.rejects(connect(t, '/terminals/absent/socket'), /404/);
  await assert.rejects(connect(t, '/terminal', { headers: { origin: 'http://other.test' } }), /403/);
  await assert.rejects(connect(t, '/terminal', { token: otherTenant.token }), /404/);
  await assert.rejects(connect(t, '/terminal', { token: 'wrong' }), /401/);
  await api.get(`${S}/terminal`, { expect: 400 });
  for (const [body, cause] of [[{}, /'name'/], [{ name: 'a', rows: 'x' }, /'rows'/], [{ name: 'a', cmd: ['absent'] }, /'cmd'/]]) {
    assert.match((await api.post(`${S}/terminals`, body, { expect: 400 })).body.error.message, cause);
  }

  const viewer = await open(t);
  viewer.type('x'.repeat((1 << 20) + 1));
  assert.equal((await viewer.closed()).code, 1009);
});
