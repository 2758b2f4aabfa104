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
    await change('echo x > theirs', { thread_id: thread.id });
    await waiting.result();
    assert.ok((await revert(waiting, {}, 409)).error.conflicts.includes('theirs'));
  });
});
