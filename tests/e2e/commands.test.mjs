// Commands: exec, and those that run in the background.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { SLEEPS, api, createSandbox, eventually, exec, hostTest, otherTenant, restartStack, serverEvents, sh } from '../lib/index.mjs';

const { id } = await createSandbox(null, { template: 'blank', env: { GREETING: 'hello', KEPT: 'kept' } });
const S = `/v1/sandboxes/${id}`;

const start = async (cmd, fields) => (await api.post(`${S}/commands`, { cmd, ...fields }, { expect: 201 })).body;
const finished = async (command) => (await api.get(`${S}/commands/${command.id}?wait_s=60`, { expect: 200 })).body;
const isRunning = async (pattern) => (await exec(id, ['pgrep', '-fx', pattern])).exit_code === 0;
const collect = (events) => Readable.from(events).toArray();
const decode = (event) => Buffer.from(event.json.data, 'base64');
const outputOf = (events, name) => Buffer.concat(events.filter(({ event }) => event === name).map(decode));
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

test('exec gives both streams and the exit code, in both route families', async () => {
  const cmd = ['sh', '-c', 'pwd; id -u; echo oops >&2; exit 3'];
  const expected = { stdout: '/home/sandbox/workspace\n1000\n', stderr: 'oops\n', exit_code: 3, timed_out: false, truncated: false };
  assert.deepEqual((await api.post(`${S}/exec`, { cmd })).body, expected);
  assert.deepEqual((await api.post(`/sandbox/${id}/exec`, { cmd })).body, expected);
});

test('exec takes cwd, env and stdin, and arguments stay text', async () => {
  assert.equal(await sh(id, ['pwd'], { cwd: 'app' }), '/home/sandbox/workspace/app');
  assert.equal(await sh(id, ['pwd'], { cwd: '/tmp' }), '/tmp');
  assert.equal(await sh(id, 'echo $GREETING $KEPT', { env: { GREETING: 'hi' } }), 'hi kept');
  assert.equal(await sh(id, ['cat'], { stdin: 'é\n✓' }), 'é\n✓');
  assert.equal(await sh(id, ['cat']), '');
  assert.equal(await sh(id, ['true'], { stdin: 'x'.repeat(1 << 20) }), '');
  assert.equal(await sh(id, ['echo', '$(id); *']), '$(id); *');
  assert.equal((await api.post(`${S}/exec`, { cmd: 'echo a | tr a b' })).body.stdout, 'b\n');
});

test("a command sees none of the guest's token, descriptors or signal settings", async () => {
  assert.equal(await sh(id, 'env | grep -c SANDBOXD_GUEST_TOKEN || true'), '0');
  assert.equal(await sh(id, ['ls', '/proc/self/fd']), '0\n1\n2\n3');
  assert.match(await sh(id, ['grep', 'SigBlk', '/proc/self/status']), /\s0+$/);
  assert.equal((await exec(id, 'yes | head -1')).stderr, '');
});

test('binary data passes as base64, and is repaired as text', async () => {
  const base64 = randomBytes(300_000).toString('base64');
  assert.equal(await sh(id, ['cat'], { stdin_base64: base64, encoding: 'base64' }), base64);
  assert.equal(await sh(id, String.raw`printf 'a\0b\377c'`), 'a\uFFFDb\uFFFDc');
});

test('output past the cap is cut, and the command still finishes', async () => {
  const result = await exec(id, 'seq 1000000; echo done >&2', { max_output_bytes: 6 });
  assert.deepEqual(result, { stdout: '1\n2\n3\n', stderr: 'done\n', exit_code: 0, timed_out: false, truncated: true });
  assert.equal((await exec(id, 'yes | head -c 30000000')).stdout.length, 4 << 20);
});

test('a program that cannot be run exits as it would in a shell', async () => {
  const missing = await exec(id, ['no-such-program']);
  assert.deepEqual([missing.exit_code, missing.stderr], [127, 'no-such-program: command not found\n']);
  assert.equal((await exec(id, ['/etc/passwd'])).exit_code, 126);
  const killed = await exec(id, 'kill -KILL $$');
  assert.deepEqual([killed.exit_code, killed.signal, killed.oom_killed], [137, 'SIGKILL', undefined]);
});

test('a timeout ends the whole tree, and frees the port that a daemon held', async () => {
  const daemon = "(trap '' TERM HUP; setsid env -i python3 -m http.server 4100 &) 2>/dev/null";
  const cmd = `${daemon}; until curl -so /dev/null localhost:4100; do sleep 0.1; done; echo up; sleep 600`;
  // A slow machine may need longer to get the daemon up.
  let timeout = 1;
  const result = await eventually(async () => {
    const attempt = await exec(id, cmd, { timeout_s: timeout++ });
    return attempt.stdout === 'up\n' && attempt;
  });
  assert.equal(result.timed_out, true);
  assert.equal((await exec(id, 'curl -s localhost:4100')).exit_code, 7);
});

test('a call returns when its command ends, and what it left behind runs on', async () => {
  const left = '(until [ -e /tmp/go ]; do sleep 0.05; done; seq 100000 && touch /tmp/survived) &';
  assert.equal(await sh(id, `${left} echo started`), 'started');
  await sh(id, 'touch /tmp/go');
  await eventually(() => sh(id, 'test -e /tmp/survived'));
});

test('stream:true sends stdout live, then stderr and the exit code', async () => {
  const cmd = 'echo first; echo late >&2; until [ -e /tmp/seen ]; do sleep 0.05; done; echo second; exit 2';
  const response = await api.stream('POST', `/sandbox/${id}/exec`, { json: { cmd, stream: true } });
  let text = '';
  response.on('data', (chunk) => (text += chunk));
  await eventually(() => text === 'first\n');
  await Promise.all([once(response, 'end'), sh(id, 'touch /tmp/seen')]);
  assert.equal(text, 'first\nsecond\n---stderr---\nlate\nexit_code: 2\n');
});

test('a client that leaves ends its command', async () => {
  const response = await api.stream('POST', `${S}/exec`, { json: { cmd: 'echo; sleep 601; true', stream: true } });
  await eventually(() => isRunning('sleep 601'));
  response.destroy();
  await eventually(async () => !(await isRunning('sleep 601')));
});

test('bad input names its field', async () => {
  const cases = [
    [{}, /'cmd'/],
    [{ cmd: [] }, /'cmd'/],
    [{ cmd: ['ls', 1] }, /'cmd/],
    [{ cmd: ['echo', 'x'.repeat(200_000)] }, /'cmd'/],
    [{ cmd: ['echo', 'a\0b'] }, /NUL|u0000/],
    [{ cmd: ['ls'], cwd: '/nowhere' }, /'cwd'/],
    [{ cmd: ['ls'], env: { 'A=B': 'c' } }, /'env'/],
    [{ cmd: ['ls'], env: { A: 1 } }, /'env\.A'/],
    [{ cmd: ['ls'], stdin: 5 }, /'stdin'/],
    [{ cmd: ['ls'], stdin_base64: 'a*b=' }, /'stdin_base64'/],
    [{ cmd: ['ls'], timeout_s: -1 }, /'timeout_s'/],
  ];
  for (const route of ['exec', 'commands']) {
    for (const [body, cause] of cases) {
      assert.match((await api.post(`${S}/${route}`, body, { expect: 400 })).body.error.message, cause);
    }
  }
  await api.call('POST', `${S}/exec`, { body: '{"cmd":', expect: 400 });
  await api.post(`${S}/commands`, { cmd: ['no-such-program'] }, { expect: 400 });
  await api.get(`${S}/commands/unknown`, { expect: 404 });
  await otherTenant.get(`${S}/commands`, { expect: 404 });
  await otherTenant.post(`${S}/exec`, { cmd: ['true'] }, { expect: 404 });
});

test('a background command is listed, fed and awaited', async () => {
  const command = await start(['tr', 'a-z', 'A-Z'], { stdin: 'one ', keep_stdin_open: true });
  const C = `${S}/commands/${command.id}`;
  assert.deepEqual((await api.get(`${S}/commands`)).body.commands[0], command);
  assert.equal((await api.get(C)).body.status, 'running');
  await api.call('POST', `${C}/stdin`, { body: 'two ', expect: 204 });
  await api.call('POST', `${C}/stdin?close=true`, { body: 'three', expect: 204 });
  const { status, stdout, exit_code: code } = await finished(command);
  assert.deepEqual([status, stdout, code], ['exited', 'ONE TWO THREE', 0]);
  await api.call('POST', `${C}/stdin`, { body: 'four', expect: 409 });
  await api.post(`${C}/signal`, { signal: 'TERM' }, { expect: 409 });
});

test('a background command can be signalled, timed out and deleted', async () => {
  const trapping = await start("trap 'echo caught; exit 5' USR1; sleep 602 & wait");
  await eventually(() => isRunning('sleep 602'));
  await api.post(`${S}/commands/${trapping.id}/signal`, { signal: 'nope' }, { expect: 400 });
  await api.post(`${S}/commands/${trapping.id}/signal`, { signal: 'usr1' }, { expect: 204 });
  const { stdout, exit_code: code } = await finished(trapping);
  assert.deepEqual([stdout, code], ['caught\n', 5]);

  assert.equal((await finished(await start(['sleep', '603'], { timeout_s: 0.1 }))).timed_out, true);

  const doomed = await start('setsid sleep 604 & sleep 605');
  await eventually(() => isRunning('sleep 604'));
  await api.delete(`${S}/commands/${doomed.id}`, { expect: 204 });
  assert.equal(await isRunning('sleep 60[45]'), false);
  await api.get(`${S}/commands/${doomed.id}`, { expect: 404 });
});

test('an attached command streams every byte, and waits for a slow reader', async () => {
  const cmd = 'head -c 40000000 /dev/urandom | tee /tmp/sent; sha256sum </tmp/sent >&2; rm /tmp/sent';
  const response = await api.stream('POST', `${S}/commands`, { json: { cmd, attach: true } });
  let written = -1;
  const stalled = await eventually(async () => {
    const [command] = (await api.get(`${S}/commands`)).body.commands;
    const before = written;
    written = command.output_bytes;
    return written > 0 && written === before && command;
  });
  assert.equal(stalled.status, 'running');

  const events = await collect(serverEvents(response));
  assert.equal(outputOf(events, 'stderr').toString(), `${sha256(outputOf(events, 'stdout'))}  -\n`);
  assert.deepEqual([events[0].event, events.at(-1).event, events.at(-1).json.exit_code], ['start', 'exit', 0]);
});

test('output that is no longer kept is reported as a gap', async () => {
  const command = await finished(await start('head -c 3000000 /dev/zero'));
  const events = await collect(await api.events(`${S}/commands/${command.id}/events`));
  assert.equal(command.truncated, true);
  assert.equal(events[1].event, 'gap');
  assert.equal(events[1].json.bytes + outputOf(events, 'stdout').length, 3_000_000);
  await api.get(`${S}/commands/${command.id}/events?since=3000001`, { expect: 400 });
});

hostTest('a reader resumes where it left off, across a restart of the control plane', async () => {
  const command = await start('printf before; cat', { keep_stdin_open: true });
  const C = `${S}/commands/${command.id}`;
  let lastId;
  for await (const event of await api.events(`${C}/events`)) {
    lastId = event.id;
    if (event.event === 'stdout') break;
  }
  await restartStack();
  await api.call('POST', `${C}/stdin?close=true`, { body: 'after', expect: 204 });
  const events = await collect(await api.events(`${C}/events`, { headers: { 'last-event-id': lastId } }));
  assert.equal(outputOf(events, 'stdout').toString(), 'after');
});

test('a command wakes a paused or stopped sandbox', async () => {
  for (const sleep of SLEEPS) {
    await api.post(`${S}/${sleep}`, {}, { expect: 200 });
    assert.equal(await sh(id, 'echo $GREETING'), 'hello');
  }
});

test('a command that runs out of memory is reported so, and the sandbox lives on', async (t) => {
  const small = await createSandbox(t, { template: 'blank', limits: { memory_mb: 128 } });
  const hog = ['python3', '-c', 'x = b"x" * 2**30'];
  assert.equal((await exec(small.id, hog)).oom_killed, true);
  assert.equal((await exec(small.id, `python3 -c '${hog[2]}'; exit $?`)).oom_killed, true);
  assert.equal((await exec(small.id, 'kill -KILL $$')).oom_killed, undefined);
});

test('at the limit of processes a call says so, and the culprit can still be ended', async () => {
  await sh(id, 'gcc -xc -o ~/fill -', {
    stdin: '#include <unistd.h>\nint main() { while (fork() > 0); if (getsid(0) == getpid()) write(1, "full", 4); pause(); }',
  });
  const command = await start(['/home/sandbox/fill']);
  await eventually(async () => (await api.get(`${S}/commands/${command.id}`)).body.stdout === 'full');
  const refused = await api.post(`${S}/exec`, { cmd: ['true'] }, { expect: 503 });
  assert.match(refused.body.error.message, /limit of processes/);
  await api.delete(`${S}/commands/${command.id}`, { expect: 204 });
  assert.equal(await sh(id, 'echo free'), 'free');
});
