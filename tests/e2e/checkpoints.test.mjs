// A task's diff, reverting it, and undoing that.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, createSandbox, createThread, runTask, sh, startTask } from '../lib/index.mjs';

const agent = 'claude-code';

test('checkpoints', async (t) => {
  const { id } = await createSandbox(t, { template: 'blank' });
  const inApp = (command) => sh(id, `cd app && ${command}`);
  const change = (command, fields) => runTask(id, { agent, prompt: `go\nRUN: ${command}`, ...fields });
  const revert = async (task, fields = {}, expect = 200) => (await api.post(`${task.path}/revert`, fields, { expect })).body;
  const unrevert = (task) => api.post(`${task.path}/unrevert`, {}, { expect: 200 });
  const files = () =>
    inApp(String.raw`find . -name .git -prune -o ! -type d -printf '%p %y %m %l\n' -type f -exec md5sum {} + | sort`);
  const repositories = () => inApp('find .git lib/.git -type f -exec md5sum {} + | sort');

  await inApp(String.raw`git init -q && git init -q lib && echo ignored > .gitignore && echo '* text' > .gitattributes
    printf 'one\r\n' > a && echo gone > b && echo nested > lib/c && git add a`);
  const original = await files();
  const first = await change(`echo two > a; rm b; mkdir b; ln -s ../a b/link; echo x > 'é "q"'; chmod +x lib/c`);
  const untouched = await repositories();
  const second = await change('echo three > a');
  const changed = await files();

  await t.test("a diff shows the task's own changes", async () => {
    assert.deepEqual(first.files_changed, ['a', 'b', 'b/link', 'lib/c', 'é "q"']);
    const { body } = await api.get(`${first.path}/diff`, { expect: 200 });
    assert.deepEqual(body.files.map(({ status }) => status), ['modified', 'deleted', 'added', 'modified', 'added']);
    assert.deepEqual(body.files.at(-1), { path: 'é "q"', status: 'added', additions: 1, deletions: 0 });
    assert.match(body.diff, /-one\r\n\+two\n/);
    assert.equal((await api.get(`${first.path}/diff?path=lib`)).body.files.length, 1);
    await api.get(`${first.path}/diff?path=../x`, { expect: 400 });
  });

  await t.test("a revert takes the thread's later tasks with it, and can be undone", async () => {
    await Promise.all([revert(first), revert(first)]);
    assert.equal(await files(), original);
    const { tasks } = (await api.get(`/v1/sandboxes/${id}/tasks`)).body;
    assert.deepEqual(tasks.map((task) => [task.reverted, task.can_revert]), [[true, false], [true, false]]);
    await unrevert(first);
    assert.equal(await files(), changed);
    await revert(second);
    assert.equal(await inApp('cat a'), 'two');
  });

  await t.test("it keeps the user's later work, and refuses to destroy it unless forced", async () => {
    await inApp('echo mine > a && echo mine > new && echo mine > ignored');
    assert.deepEqual((await revert(first, {}, 409)).error.conflicts, ['a']);
    assert.equal(await inApp('cat a'), 'mine');
    await revert(first, { force: true });
    assert.equal(await inApp('cat a new ignored'), 'one\r\nmine\nmine');
    await unrevert(first);
    assert.equal(await inApp('cat a'), 'mine');
  });

  await t.test('it neither deletes nor overwrites an ignored file', async () => {
    await revert(await change('echo other > .gitignore'));
    assert.equal(await inApp('cat .gitignore ignored'), 'ignored\nmine');

    const hiding = await change('rm new; echo new >> .gitignore');
    await inApp('echo secret > new');
    assert.deepEqual((await revert(hiding, {}, 409)).error.conflicts, ['new']);
    await revert(hiding, { force: true });
    await unrevert(hiding);
    assert.equal(await inApp('cat new'), 'secret');
  });

  await t.test("the user's repositories are as they were", async () => {
    assert.equal(await repositories(), untouched);
    assert.equal(await inApp('git ls-files; git for-each-ref'), 'a');
  });

  await t.test('it refuses to destroy what another thread wrote meanwhile', async () => {
    const thread = await createThread(id, { agent });
    const waiting = await startTask(id, { agent, prompt: 'go\nRUN: until [ -e theirs ]; do sleep 0.1; done; echo x > ours' });
    await waiting.until(({ type }) => type === 'tool');
    assert.equal((await revert(first, {}, 409)).error.code, 'task_in_progress');
    const beside = await change('echo x > theirs', { thread_id: thread.id });
    await waiting.result();
    assert.ok((await revert(waiting, {}, 409)).error.conflicts.includes('theirs'));

    await api.delete(`/v1/sandboxes/${id}/tasks?before=${beside.id}`, { expect: 204 });
    await api.get(first.path, { expect: 404 });
    await api.get(waiting.path, { expect: 200 });
  });

  await t.test('it leaves alone a database that came to be ignored, unless the user tracks it', async () => {
    await inApp('mkdir data cache && echo old | tee data/app.db data/seed cache/entry && git add data/seed');
    const ignoring = await change("echo data/ >> .gitignore; echo '*' | tee cache/.gitignore cache/entry");
    assert.deepEqual(ignoring.files_changed, ['.gitignore', 'cache/entry']);
    await revert(await change('echo rows | tee -a data/app.db data/seed'));
    assert.equal(await inApp('cat data/app.db data/seed'), 'old\nrows\nold');
    assert.deepEqual((await revert(ignoring, {}, 409)).error.conflicts, ['cache/entry']);
  });

  await t.test('it refuses to delete the only copy of an ignored file that was moved', async () => {
    await inApp('mkdir data/uploads && echo photo > "data/uploads/é 1" && seq 100 > list');
    const moving = await change('mv data/uploads uploads; mv list renamed; echo 101 >> renamed; echo x > fresh');
    assert.deepEqual((await revert(moving, {}, 409)).error.conflicts, ['uploads/é 1']);
  });

  await t.test('it refuses to destroy what the user saved while the agent worked', async () => {
    const files = `/v1/sandboxes/${id}/files`;
    const working = await startTask(id, { agent, prompt: 'go\nRUN: until [ -e lib2 ]; do sleep 0.1; done; echo x > agents' });
    await working.until(({ type }) => type === 'tool');
    await api.put(`${files}?path=a`, { saved: true }, { expect: 200 });
    await api.delete(`${files}?path=fresh`, { expect: 204 });
    await api.post(`${files}/move?path=uploads&to=lib2`, {}, { expect: 200 });
    await working.result();
    assert.deepEqual((await revert(working, {}, 409)).error.conflicts, ['a', 'fresh', 'lib2/é 1', 'uploads/é 1']);
  });
});

test('checkpoints beside large files and packages', async (t) => {
  const { id } = await createSandbox(t, { runtime_preset: 'static', env: { RUNTIMED_CHECKPOINT_MB: '3' } });
  const inApp = (command) => sh(id, `cd app && ${command}`);
  const change = (command) => runTask(id, { agent, prompt: `go\nRUN: ${command}`, checks: false });
  const revert = async (task, expect = 200) => (await api.post(`${task.path}/revert`, {}, { expect })).body;

  await t.test('the oldest go when their files take too much room', async () => {
    const tasks = [];
    for (let i = 0; i < 3; i++) tasks.push(await change('head -c 2M /dev/urandom > large'));
    assert.match((await revert(tasks[1], 400)).error.message, /no longer there/);
    assert.equal(await sh(id, 'find ~/.runtimed/checkpoints.git -size +1M | wc -l'), '2');
    await revert(tasks[2]);
  });

  await t.test('a revert installs what the task removed, or says why it could not', async () => {
    await inApp('mkdir ../part && echo \'{"name":"part"}\' > ../part/package.json && echo {} > package.json && pnpm add file:../part');
    const webPid = async () => (await api.get(`/v1/sandboxes/${id}/processes`)).body.processes[0].pid;
    const removing = await change('pnpm remove part');
    const earlier = await webPid();
    assert.equal((await revert(removing)).install_error, undefined);
    await inApp('test -e node_modules/part/package.json');
    assert.notEqual(await webPid(), earlier);

    assert.match((await revert(await change('pnpm remove part; rm -r ../part'))).install_error, /^the install exited[^]*part/);
  });
});
