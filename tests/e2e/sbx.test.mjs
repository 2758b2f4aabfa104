import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { before, test } from 'node:test';
import { createServer } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { api, eventually, preview, run, sh, visit } from '../lib/index.mjs';
import { fails, home, json, ok, output, sbx, scratch, start } from './sbx/program.mjs';
import { testClient } from './sbx/client.mjs';
import { testMcp } from './sbx/mcp.mjs';

const { API, TOKEN, TOKEN2, EDGE } = process.env;
const LOGGED_OUT = { SANDBOXD_URL: '', SANDBOXD_TOKEN: '' };

let id;
before(async () => {
  ({ id } = await json(['new', '--preset', 'static']));
});

test('installed to a prefix of its own, it takes a prompt to a live URL', async () => {
  const build = fileURLToPath(new URL(`../../build-stack${process.env.STACK_BUILD ? `-${process.env.STACK_BUILD}` : ''}`, import.meta.url));
  await run('meson', 'install', '-C', build, '--no-rebuild', '--tags', 'sbx', '--destdir', `${scratch}/installed`);
  const program = `${scratch}/installed/usr/local/bin/sbx`;
  const env = { ...LOGGED_OUT, PATH: '/nonexistent' };

  await output([program, 'login', API], { env, input: `${TOKEN}\n` });
  const { code, stdout, stderr } = await start([program, 'new', '--agent', 'claude-code', 'build a todo app'], { env }).ended;
  assert.equal(code, 0, stderr);
  assert.match(stderr, /agent running[^]*src\/App\.tsx[^]*Done\./);
  assert.ok(!stderr.includes('\x1b'));
  assert.match((await visit(new URL('/src/App.tsx', stdout.trim()))).text, /todo/i);

  // It needs nothing from the host's /lib or /usr.
  await run('mkdir', `${scratch}/installed/proc`);
  const inEmptyRoot = 'mount -t proc proc "$0/proc" && chroot "$0" /usr/local/bin/sbx ls --quiet';
  assert.match(await output(['unshare', '--mount', 'sh', '-c', inEmptyRoot, `${scratch}/installed`]), new RegExp(id));
});

test('login checks the key, and a saved key goes to no other server', async () => {
  const env = LOGGED_OUT;
  await ok(['login', `${API}/`], { env, input: `${TOKEN2}\r\n` });
  assert.equal(statSync(`${home}/.config/sbx/login.json`).mode & 0o777, 0o600);
  await fails(['login', API], 1, /refuses the API key/, { env, input: 'sk_wrong' });
  await fails(['login', 'example'], 1, /not a server's address/, { env });
  assert.deepEqual(await json(['ls'], { env }), []);
  await fails(['exec', id, 'true'], 125, /no such sandbox|not found/i, { env });
  await fails(['ls'], 1, /needs an API key/, { env: { ...env, SANDBOXD_URL: 'http://api.preview.localhost' } });
  await ok(['logout'], { env });
  await fails(['ls'], 1, /run 'sbx login'/, { env });
});

test('it works through the edge over TLS, and checks the certificate', async (t) => {
  const [key, cert] = [`${scratch}/key.pem`, `${scratch}/cert.pem`];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=DNS:api.preview.localhost'];
  await run('openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key, '-out', cert, ...subject);
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (client) => {
    const edge = connect(...EDGE.split(':').reverse());
    for (const [from, to] of [[client, edge], [edge, client]]) from.on('error', () => to.destroy()).pipe(to);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());

  const at = (host) => `https://${host}:${server.address().port}`;
  const env = { SANDBOXD_URL: at('api.preview.localhost'), SSL_CERT_FILE: cert };
  const input = randomBytes(3 << 20);
  assert.ok((await sbx(['exec', id, 'cat'], { env, input })).bytes.equals(input));
  await fails(['ls'], 1, /certificate.*self-signed/, { env: { ...env, SSL_CERT_FILE: undefined } });
  await fails(['ls'], 1, /certificate.*mismatch/, { env: { ...env, SANDBOXD_URL: at('other.localhost') } });
});

test('help, mistakes and completion', async () => {
  const commands = [...(await ok(['--help'])).split('Examples')[0].matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  const manual = readFileSync(new URL('../../docs/cli.md', import.meta.url), 'utf8');
  assert.ok(commands.length > 20);
  for (const name of commands) {
    assert.match(await ok([name, '--help']), new RegExp(`Examples:\\n.*sbx ${name}`));
    assert.ok(manual.includes(`\`sbx ${name}`), `docs/cli.md lacks ${name}`);
  }
  await fails(['frobnicate'], 2, /no command 'frobnicate'/);
  await fails(['ls', '--wide'], 2, /unknown option '--wide'/);
  await fails(['logs', id, '--tail', 'many'], 2, /--tail must be a number/);
  await fails(['exec', id], 125, /usage: sbx exec/);

  const complete = (line) => output(['bash', '-c', `source <(sbx completion bash); COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _sbx; echo \${COMPREPLY[*]}`]);
  assert.equal(await complete('sbx fo'), 'forward fork');
  assert.equal(await complete('sbx logs --f'), '--follow');
  assert.equal(await complete(`sbx shell ${id.slice(0, 20)}`), id);
});

test('ls and exec', async () => {
  assert.match(await ok(['ls']), new RegExp(`^${id} +running .*http://`, 'm'));
  assert.equal(await ok(['exec', id.slice(-8).toLowerCase(), '--', 'pwd']), '/home/sandbox/workspace/app');
  assert.equal(await ok(['exec', id, '-C', '/tmp', '-e', 'A=b=c', 'sh', '-c', 'echo $PWD $A']), '/tmp b=c');
  const { code, stdout } = await sbx(['exec', '--json', id, 'sh', '-c', 'echo hi; exit 9']);
  assert.deepEqual([code, JSON.parse(stdout).stdout], [9, 'hi\n']);
  await fails(['exec', 'UUU', 'true'], 125, /no sandbox's id/);
});

test("shell is a terminal that follows the window's size", async () => {
  const shell = start(['script', '--quiet', '--return', '--command', `tty; stty rows 30 cols 100; sbx shell ${id}`, '/dev/null'], { input: null });
  const [terminal] = await shell.until(/\/dev\/pts\/\d+/);
  await shell.until(/\$ /);
  shell.stdin.write('stty size\n');
  await shell.until(/30 100/);
  await run('stty', '-F', terminal, 'rows', '41', 'cols', '121');
  shell.stdin.write('until stty size | grep 41.121; do sleep 0.05; done; sh -c "echo sleep$((1 + 1)); exec sleep 600"\n');
  await shell.until(/41 121\S*\s+sleep2/);
  shell.stdin.write('\x03');
  await shell.until(/sleep2[^]*\$ /);
  shell.stdin.write('exit 5\n');
  assert.equal((await shell.ended).code, 5);
});

test('cp copies files and folders both ways', async () => {
  const bytes = randomBytes(9 << 20);
  mkdirSync(`${scratch}/tree/deep`, { recursive: true });
  writeFileSync(`${scratch}/tree/deep/a b&c.bin`, bytes, { mode: 0o755 });
  writeFileSync(`${scratch}/tree/empty`, '');
  symlinkSync('empty', `${scratch}/tree/link`);

  await ok(['cp', 'tree', `${id}:`]);
  await ok(['cp', 'tree/deep/a b&c.bin', `${id}:/tmp/`]);
  await ok(['cp', 'tree/empty', `${id}:public/nothing.txt`]);
  assert.equal(await sh(id, 'cmp app/tree/deep/*.bin /tmp/*.bin && stat -c "%a %s" /tmp/*.bin app/public/nothing.txt'), `755 ${bytes.length}\n644 0`);

  await ok(['cp', `${id}:tree`, 'back']);
  await run('diff', '--recursive', '--no-dereference', `${scratch}/tree`, `${scratch}/back`);
  await ok(['cp', `${id}:/tmp/a b&c.bin`, '.']);
  assert.ok(readFileSync(`${scratch}/a b&c.bin`).equals(bytes));
  assert.ok(statSync(`${scratch}/a b&c.bin`).mode & 0o100);
  await sh(id, 'install -m 600 /dev/null app/.env');
  await ok(['cp', `${id}:.env`, '.']);
  assert.equal(statSync(`${scratch}/.env`).mode & 0o777, 0o600);
  assert.match(await ok(['cp', `${id}:sandbox.yaml`, '-']), /web:/);

  await fails(['cp', `${id}:tree`, '.'], 1, /exists/);
  await fails(['cp', `${id}:missing`, 'missing'], 1, /missing/);
  assert.ok(!existsSync(`${scratch}/missing`));
  await fails(['cp', 'a', 'b'], 2, /SANDBOX:PATH/);
});

test('logs shows lines, without their control characters', async () => {
  await sh(id, `cat >> app/sandbox.yaml <<'END'\nworkers:\n  - name: talker\n    command: printf 'one\\033]0;x\\007\\n'; touch /tmp/said; tail -f /tmp/said\nEND`);
  await eventually(async () => assert.match(await ok(['logs', id, 'talker']), /^one]0;x$/m));
  const follower = start(['sbx', 'logs', id, 'talker', '--follow']);
  await follower.until(/one/);
  await sh(id, 'echo two >> /tmp/said');
  await follower.until(/^two$/m);
  follower.kill();
  await follower.ended;
});

test('forward reaches a port that is not exposed, and ports exposes it', async (t) => {
  const echo = `net.createServer({ allowHalfOpen: true }, (c) => c.on('end', () => c.end('bye')).pipe(c, { end: false })).listen(7000, '127.0.0.1')`;
  await api.post(`/v1/sandboxes/${id}/commands`, { cmd: ['node', '-e', echo] }, { expect: 201 });
  await eventually(async () => (await json(['ports', id])).some(({ port, listening, url }) => port === 7000 && listening && !url));

  const input = randomBytes(8 << 20);
  const expected = Buffer.concat([input, Buffer.from('bye')]);
  assert.ok((await sbx(['forward', '--stdio', id, '7000'], { input })).bytes.equals(expected));

  const forwarder = start(['sbx', 'forward', id, '0:7000']);
  t.after(() => forwarder.kill() && forwarder.ended);
  const [, port] = await forwarder.until(/127\.0\.0\.1:(\d+)\n/);
  for (const reply of await Promise.all([1, 2].map(() => buffer(connect(port, '127.0.0.1').end(input))))) assert.ok(reply.equals(expected));
  await fails(['forward', id, `${port}:7000`], 1, /already in use/);

  assert.match(await ok(['ports', id, '--expose', '7000']), /^7000 +yes +http:/m);
  assert.match(await ok(['ports', id, '--hide', '7000']), /^7000 +yes +not exposed/m);
});

test('open starts the browser, with access to a private preview', async () => {
  writeFileSync(`${scratch}/browser`, `#!/bin/sh\necho "$1" > ${scratch}/opened\n`, { mode: 0o755 });
  await api.patch(`/v1/sandboxes/${id}`, { visibility: 'private' }, { expect: 200 });
  const url = new URL(await ok(['open', id], { env: { BROWSER: `${scratch}/browser` } }));
  await eventually(() => readFileSync(`${scratch}/opened`, 'utf8').toLowerCase() === `${url.href.toLowerCase()}\n`);
  assert.equal((await preview(id)).status, 401);
  assert.ok((await visit(url)).headers['set-cookie']);
  await api.patch(`/v1/sandboxes/${id}`, { visibility: 'public' }, { expect: 200 });
});

test("task gives the agent's outcome, and Ctrl-C cancels it", async () => {
  const task = (...args) => ['task', id, '--agent', 'claude-code', ...args];
  const result = await json(task('-'), { input: 'go\nRUN: echo made > public/made.txt' });
  assert.deepEqual([result.status, result.files_changed], ['succeeded', ['public/made.txt']]);
  await fails(task('go\nFAIL: 400'), 1, /the task failed/);

  const slow = start(['sbx', ...task('go\nWAIT: 120')]);
  await slow.until(/agent running/);
  slow.kill('SIGINT');
  assert.equal((await slow.ended).signal, 'SIGINT');
  await eventually(async () => (await api.get(`/v1/sandboxes/${id}/tasks`)).body.tasks.some(({ status }) => status === 'cancelled'));
});

test('a failed new leaves no app', async () => {
  const count = async () => (await api.get('/v1/apps')).body.apps.length;
  const before = await count();
  await fails(['new', '--preset', 'blank', '--agent', 'nobody', 'hello'], 1, /agent/);
  assert.equal(await count(), before);
});

test('snapshot, fork, publish and rm', async () => {
  await sh(id, 'echo first > app/public/version.txt');
  const snapshot = await ok(['snapshot', id, 'the first']);
  assert.match(await ok(['snapshot', id, '--list']), new RegExp(`${snapshot} .* the first`));
  await sh(id, 'echo second > app/public/version.txt');

  const fork = await ok(['fork', id]);
  assert.equal(await ok(['exec', fork, 'cat', 'public/version.txt']), 'second');
  await fails(['publish', fork], 1, /a fork/);
  await fails(['rm', fork, 'UUU'], 1, /UUU/);
  assert.deepEqual(await json(['rm', fork]), [fork]);

  const restored = await ok(['snapshot', id, '--restore', snapshot]);
  const url = await ok(['publish', restored]);
  assert.equal((await visit(new URL('/version.txt', url))).text, 'first\n');
  await ok(['rm', '--app', restored]);
  assert.equal((await visit(url)).status, 404);
});

testMcp();
testClient();
