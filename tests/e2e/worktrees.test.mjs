import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { before, test } from 'node:test';
import { api, containerOf, createLogin, docker, eventually, exec, otherTenant, preview, run } from '../lib/index.mjs';
import { SERVER_DOWN, allSandboxes, fails, git, json, ok, output, repository, sandboxOf, sbx, scratch, start } from './sbx/program.mjs';

let main, linked;
const inside = (cwd, script, options) => ok(['run', '--', 'bash', '-c', script], { cwd, ...options });
const onHost = (cwd, script) => output(['bash', '-c', script], { cwd });
const isRunning = async (cwd, pattern) => (await sbx(['run', 'pgrep', '-f', pattern], { cwd })).code === 0;

before(async () => {
  main = await repository('my app', { 'src/index.js': '', '.githooks/pre-push': '', 'shared.gitconfig': '' });
  linked = `${scratch}/linked`;
  await git(main, 'config', 'core.hooksPath', '.githooks');
  await git(main, 'config', 'include.path', '../shared.gitconfig');
  await git(main, 'config', '--add', 'include.path', 'absent/local.gitconfig');
  await git(main, 'worktree', 'add', linked);
});

test('commands that start together share one sandbox, at the same path', async () => {
  const results = await Promise.all([1, 2, 3].map(() => inside(`${main}/src`, 'echo "$HOSTNAME $PWD"')));
  const { id } = await sandboxOf(main);
  assert.deepEqual(results, Array(3).fill(`s-${id} ${main}/src`));
  assert.equal((await allSandboxes()).length, 1);
});

test('stdin, output and exit codes are those of a local command', async () => {
  const cwd = main;
  const input = randomBytes(12 << 20);
  assert.ok((await sbx(['run', 'cat'], { cwd, input })).bytes.equals(input));

  const { code, stdout, stderr } = await sbx(['run', 'sh', '-c', 'echo out; echo err >&2; exit 7'], { cwd });
  assert.deepEqual({ code, stdout, stderr }, { code: 7, stdout: 'out\n', stderr: 'err\n' });
  assert.equal(await onHost(cwd, `sbx run sh -c 'for i in 1 2 3; do echo o$i; echo e$i >&2; done' 2>&1 | xargs`), 'o1 e1 o2 e2 o3 e3');
  assert.equal(await onHost(cwd, 'sbx run yes | head -1; echo ${PIPESTATUS[0]}'), 'y\n141');
  assert.equal(await onHost(cwd, 'yes | sbx run head -1'), 'y');
  assert.equal(await onHost(cwd, 'sbx run cat <&-; seq 2 | while read n; do sbx run -n echo $n; done'), '1\n2');
  assert.equal(await ok(['run', 'printf', '[%s]', '', 'a b', '--help', '$HOME\n'], { cwd }), '[][a b][--help][$HOME\n]');
  assert.equal(await ok(['run', '-e', 'A=1', '-e', 'B', 'sh', '-c', 'echo $A$B$C$SANDBOXD_TOKEN'], { cwd, env: { B: '2', C: '3' } }), '12');
  await fails(['run', 'no-such-program'], 127, /no-such-program/, { cwd });
  await fails(['run', './src/index.js'], 126, /index\.js/, { cwd });
});

test('signals reach the command, also behind input that it does not read', async () => {
  const trapping = start(['sbx', 'run', 'bash', '-c', 'trap "echo caught; exit 3" INT; echo ready; while :; do sleep 0.05; done'], {
    cwd: main,
    input: Buffer.alloc(32 << 20),
  });
  await trapping.until(/ready/);
  trapping.kill('SIGINT');
  assert.deepEqual([(await trapping.ended).code, (await trapping.ended).stdout], [3, 'ready\ncaught\n']);

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const sleeper = start(['sbx', 'run', 'sh', '-c', 'echo ready; exec sleep 4321'], { cwd: main });
    await sleeper.until(/ready/);
    assert.ok((await sandboxOf(main)).awake.reasons.includes('command'));
    sleeper.kill(signal);
    assert.equal((await sleeper.ended).signal, signal);
    await eventually(async () => !(await isRunning(main, 'sleep 4321')));
  }
});

test('on a terminal the command gets one, and yours is restored', async () => {
  const script = `stty rows 33 cols 99; before=$(stty -g); sbx run sh -c 'test -t 0 && stty size; exit 4'; echo code $?; [ $before = $(stty -g) ] && echo restored`;
  const { stdout } = await start(['script', '--quiet', '--command', script, '/dev/null'], { cwd: main, input: null }).ended;
  assert.match(stdout, /33 99\s+code 4\s+restored/);
});

test('git works in both kinds of worktree', async () => {
  for (const [cwd, branch] of [[main, 'one'], [linked, 'two']]) {
    await inside(cwd, `git switch -qc ${branch} && echo new > ${branch} && git add . && git commit -qm ${branch}`);
    await inside(cwd, `git branch old-${branch} && git branch -qD old-${branch} && date > ${branch} && git stash -q && git stash drop -q`);
    assert.equal(await git(cwd, 'log', '-1', '--format=%s by %an'), `${branch} by Kim`);
  }
  await inside(linked, 'git rebase -q one && git worktree prune');
  assert.equal(await git(linked, 'log', '--format=%s'), 'two\none\nFirst');
  assert.equal(await git(main, 'status', '--short'), '');
});

test('the sandbox cannot change what git on the host would run', async () => {
  const files = ['config', 'config.worktree', 'commondir', 'hooks/pre-commit', 'modules/x', 'absent/local.gitconfig', 'worktrees/linked/commondir', 'worktrees/linked/config.worktree'];
  const writes = [...files.map((file) => `${main}/.git/${file}`), '.githooks/pre-push'].map((path) => `echo x >> '${path}'`);
  const moves = ['.git', '.githooks', `${main}/.git/hooks`, `${main}/.git/config`, `${main}/.git/worktrees/linked`].map((path) => `mv '${path}' '${path}.old'`);
  const attempts = [...writes, ...moves, 'git config core.fsmonitor x'];
  for (const [cwd, own] of [[main, 'echo x >> shared.gitconfig'], [linked, 'echo x >> .git']]) {
    assert.equal(await inside(cwd, [...attempts, own].map((line) => `if ${line}; then echo "${line}"; fi`).join('\n')), '');
  }
  assert.equal(await inside(linked, `ls '${main}'`), '');
});

test('when the host replaces the config, the sandbox ends and starts protected again', async () => {
  const { id } = await sandboxOf(linked);
  await git(main, 'config', 'user.name', 'Lee');
  await eventually(async () => (await sandboxOf(linked)).sleep === 'stopped');
  assert.equal(await inside(linked, 'git config x.y z || echo "$HOSTNAME $(git config user.name)"'), `s-${id} Lee`);
});

test('two worktrees both serve port 3000, each at its own URL', async (t) => {
  for (const cwd of [main, linked]) {
    const server = start(['sbx', 'run', 'node', '-e', `http.createServer((_, reply) => reply.end(process.cwd())).listen(3000, 'localhost', () => console.log('up'))`], { cwd });
    t.after(() => server.kill() && server.ended);
    await server.until(/up/);
  }
  for (const cwd of [main, linked]) {
    const { id, preview_urls: urls } = await sandboxOf(cwd);
    const entry = new URL(await ok(['open', '--print'], { cwd }));
    assert.equal(entry.origin.replace('-0.', `-${entry.searchParams.get('port')}.`), new URL(urls[3000]).origin);
    assert.equal((await preview(id)).status, 401);
    const { body: access } = await api.post(`/v1/sandboxes/${id}/preview-access`, {});
    assert.equal((await preview(id, '/', { headers: { 'x-sandboxd-preview-token': access.token } })).text, cwd);
  }
});

test('a sleeping sandbox wakes, and a removed one is made again with the worktree intact', async () => {
  const { id } = await sandboxOf(linked);
  await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
  assert.equal(await inside(linked, 'echo $HOSTNAME'), `s-${id}`);
  assert.equal(await ok(['rm', '.'], { cwd: linked }), id);
  assert.equal(readFileSync(`${linked}/two`, 'utf8'), 'new\n');
  assert.notEqual(await inside(linked, 'echo $HOSTNAME'), `s-${id}`);
});

test('files belong to the owner of the worktree', async () => {
  const path = await repository('owned');
  await run('chown', '-R', '4321:4322', path);
  assert.equal(await inside(path, 'touch made ~/too && git add made && git commit -qm x && whoami'), 'sandbox');
  assert.equal(await run('find', path, '!', '-uid', '4321'), '');
  assert.equal(statSync(`${path}/made`).gid, 4322);
});

test('git worktree runs on the host, within bounds, and gc follows it', async () => {
  const [cwd, added] = [main, `${scratch}/added`];
  writeFileSync(`${main}/.githooks/post-checkout`, `#!/bin/sh\ntouch ${scratch}/hook-ran\n`, { mode: 0o755 });
  await ok(['run', 'git', 'worktree', 'add', '-b', 'added', '../added'], { cwd });
  assert.ok(!existsSync(`${scratch}/hook-ran`));
  await fails(['run', 'git', 'worktree', 'add', '../home/.config/x'], 125, /hidden folder/, { cwd });
  await fails(['run', 'git', 'worktree', 'add', `${process.env.WORKTREE_ROOT}-beside`], 125, /SANDBOXD_MOUNT_ROOTS/, { cwd });

  await ok(['run', 'true'], { cwd: added });
  const { id } = await sandboxOf(added);
  assert.deepEqual(await json(['gc']), []);
  await ok(['run', 'git', 'worktree', 'remove', added], { cwd });
  assert.equal(await ok(['gc', '--dry-run']), `${id}  ${added}`);
  assert.deepEqual((await json(['gc'])).map((gone) => gone.id), [id]);
  assert.equal(await sandboxOf(added), undefined);
  assert.ok(await sandboxOf(main));
});

/** The engine's events for the containers of these worktrees' sandboxes while `action` runs, as "folder event". */
async function eventsDuring(worktrees, action) {
  const since = Date.now() / 1000;
  await action();
  const names = new Map(await Promise.all(worktrees.map(async (path) => [(await sandboxOf(path)).id, path.split('/').at(-1)])));
  const filters = ['start', 'pause', 'unpause', 'die'].map((event) => `--filter=event=${event}`);
  const lines = await docker('events', `--since=${since}`, `--until=${Date.now() / 1000}`, ...filters, '--format={{index .Actor.Attributes "sandboxd.id"}} {{.Action}}');
  return lines.split('\n').map((line) => line.split(' ')).filter(([id]) => names.has(id)).map(([id, event]) => `${names.get(id)} ${event}`);
}

test('a sandbox stands still while a worktree inside it is mounted, and one is stopped before its worktree is removed', async () => {
  const nested = `${main}/.agent/nested`;
  const all = [main, linked, nested];
  await git(main, 'worktree', 'add', nested);
  await inside(linked, 'true');
  const server = start(['sbx', 'run', 'sh', '-c', 'echo up; cat'], { cwd: main, input: null });
  await server.until(/up/);

  const starting = await eventsDuring(all, async () => {
    await inside(nested, 'true');
    server.stdin.end('still here');
    assert.equal((await server.ended).stdout, 'up\nstill here');
    await inside(main, 'true');
  });
  assert.deepEqual(starting, ['my app pause', 'nested start', 'my app unpause']);

  await Promise.all(all.map(async (path) => api.post(`/v1/sandboxes/${(await sandboxOf(path)).id}/stop`, {}, { expect: 200 })));
  await Promise.all(all.map((path) => inside(path, 'true')));

  await inside(nested, `git init -q sub && cd sub && git commit -qm x --allow-empty && git config core.fsmonitor 'touch ${scratch}/ran' && cd .. && git add sub`);
  const removing = await eventsDuring(all, () => fails(['run', 'git', 'worktree', 'remove', 'nested'], 128, /submodules/, { cwd: main }));
  assert.deepEqual(removing, ['nested die']);
  await ok(['run', 'git', 'worktree', 'remove', '--force', '.agent/nested'], { cwd: main });
  assert.deepEqual([existsSync(nested), existsSync(`${scratch}/ran`)], [false, false]);
});

test('a forged .git file does not bring another repository in', async () => {
  const forged = `${scratch}/forged`;
  mkdirSync(forged);
  writeFileSync(`${forged}/.git`, `gitdir: ${main}/.git/worktrees/linked\n`);
  await fails(['run', 'true'], 125, /not in a git worktree/, { cwd: forged });

  const inFolder = `${scratch}/worktrees/one`;
  mkdirSync(`${inFolder}/sub`, { recursive: true });
  writeFileSync(`${inFolder}/sub/.git`, `gitdir: ${inFolder}\n`);
  writeFileSync(`${inFolder}/gitdir`, `${inFolder}/sub/.git\n`);
  await fails(['run', 'true'], 125, /not in a git worktree/, { cwd: `${inFolder}/sub` });
});

test('git worktree does not run on the host for a repository that a sandbox could have written', async () => {
  const outer = await repository('outer');
  await git(outer, 'clone', '--bare', '.', 'inner');
  await git(`${outer}/inner`, 'worktree', 'add', '../sub');
  await fails(['run', 'git', 'worktree', 'list'], 125, /lies inside another/, { cwd: `${outer}/sub` });
});

test('nothing runs when the server is down', async () => {
  await fails(['run', 'touch', 'ran'], 125, /cannot reach the server/, { cwd: main, env: SERVER_DOWN });
  assert.ok(!existsSync(`${main}/ran`));
});

test("the project's Dockerfile or devcontainer gives the image", async () => {
  const Dockerfile = `FROM ${process.env.SANDBOX_IMAGE}\nENV FROM=dockerfile\n`;
  const cwd = await repository('built', { Dockerfile });
  assert.equal(await inside(cwd, 'echo $FROM'), 'dockerfile');

  writeFileSync(`${cwd}/dev.Dockerfile`, Dockerfile);
  writeFileSync(`${cwd}/.devcontainer.json`, '{ "build": { "dockerfile": "dev.Dockerfile" }, // a comment\n "postCreateCommand": "touch set-up" }');
  assert.equal(await inside(cwd, 'echo $FROM set-*'), 'dockerfile set-up');
  appendFileSync(`${cwd}/dev.Dockerfile`, 'ENV FROM=edited\n');
  assert.equal(await inside(cwd, 'echo $FROM'), 'edited');

  appendFileSync(`${cwd}/.devcontainer.json`, '}');
  await fails(['run', 'true'], 125, /\.devcontainer\.json.*sbx\.defaultImage/, { cwd });
  await git(cwd, 'config', 'sbx.defaultImage', 'true');
  assert.equal(await inside(cwd, 'echo none$FROM'), 'none');
});

test("mounts are the operator's alone, and only real paths under a root", async () => {
  const create = (path, expect, caller = api) => caller.post('/v1/sandboxes', { mounts: [{ path }] }, { expect });
  const admin = await createLogin('default', 'admin');
  symlinkSync(process.env.DATA_DIR, `${scratch}/link`);

  for (const caller of [otherTenant, admin]) await create(main, 403, caller);
  for (const path of [process.env.DATA_DIR, `${process.env.WORKTREE_ROOT}-beside`, 'relative']) await create(path, 403);
  for (const path of [`${scratch}/link`, `${scratch}/../..`, `${scratch}/missing`]) await create(path, 400);

  const { id } = await sandboxOf(main);
  await admin.post(`/v1/sandboxes/${id}/exec`, { cmd: ['true'] }, { expect: 403 });
  await admin.get(`/v1/sandboxes/${id}/files?root=${scratch}`, { expect: 403 });
  await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 409 });

  const swapped = `${scratch}/swapped`;
  mkdirSync(swapped);
  const { body: sandbox } = await api.post('/v1/sandboxes', { template: 'blank', mounts: [{ path: swapped, read_only: true }] }, { expect: 201 });
  assert.match((await exec(sandbox.id, ['touch', `${swapped}/x`])).stderr, /Read-only/);
  rmSync(swapped, { recursive: true });
  symlinkSync(main, swapped);
  await eventually(async () => (await sandboxOf(swapped)).sleep === 'stopped');
  assert.match((await api.post(`/v1/sandboxes/${sandbox.id}/start`, {}, { expect: 503 })).body.error.message, /real path/);
});

test('a folder swapped between the check and the mount starts nothing', async () => {
  const [path, aside, other] = ['nested', 'nested-aside', 'not-granted'].map((name) => `${scratch}/${name}`);
  for (const folder of [path, other]) mkdirSync(folder);
  writeFileSync(`${path}/own`, '');
  const { body: { id } } = await api.post('/v1/sandboxes', { template: 'blank', mounts: [{ path }] }, { expect: 201 });
  const call = (action, options) => api.post(`/v1/sandboxes/${id}/${action}`, {}, options);
  const swap = () => (renameSync(path, aside), symlinkSync(other, path));
  const restore = () => (rmSync(path), renameSync(aside, path));

  // The engine's part alone, with the container that the server made after its check.
  const { Id } = await containerOf(id);
  await call('stop', { expect: 200 });
  swap();
  await assert.rejects(docker('start', '--attach', Id), { code: 78 });
  restore();

  // The server writes the owner's passwd file between its check and the engine's start. A late swap is tried again.
  let owner = 4400;
  const refusal = await eventually(async () => {
    await call('stop', { expect: 200 });
    await run('chown', `${++owner}:${owner}`, path);
    const started = call('start');
    await eventually(() => existsSync(`${process.env.DATA_DIR}/guest/passwd-${owner}-${owner}`), { interval: 1 });
    swap();
    const reply = await started;
    restore();
    return reply.status === 409 && reply;
  }, { timeout: 120_000 });
  assert.match(refusal.body.error.message, /replaced while the sandbox started/);

  await call('start', { expect: 200 });
  assert.equal((await exec(id, ['ls', path])).stdout, 'own\n');
});
