import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe, test } from 'node:test';
import {
  GIT_TOKEN, api, createApp, createGitCredential, createRepository, createSandbox, eventually, exec, otherTenant, preview,
  request, runAttempts, sh, startApp, timeline,
} from '../lib/index.mjs';

const inApp = (id, line) => sh(id, `cd app && ${line}`);

function gitOf(path, query = '') {
  return {
    get: async (name, more = '') => (await api.get(`${path}/git/${name}?${query}&${more}`, { expect: 200 })).body,
    post: async (name, fields = {}) => (await api.post(`${path}/git/${name}?${query}`, fields, { expect: 200 })).body,
  };
}

async function importApp(t, files, fields) {
  const remote = await createRepository(t, files);
  const credential = await createGitCredential(t);
  const app = await createApp(t, { name: 'My  Shop!', git: { repo_url: remote.repo_url, credential_id: credential } });
  return { remote, credential, app, id: await startApp(app, fields), git: gitOf(app.path) };
}

describe('git', { concurrency: 3 }, () => {
  test('credentials and URLs are checked, and a token is never shown', async (t) => {
    const id = await createGitCredential(t, { name: 'one', host: 'https://Other.test/' });
    const listed = await api.get('/v1/git-credentials');
    assert.equal(listed.body.credentials.find((credential) => credential.id === id).host, 'other.test');
    assert.ok(!listed.text.includes(GIT_TOKEN));
    await api.post('/v1/git-credentials', { name: 'one', token: 'x' }, { expect: 409 });
    await api.post('/v1/git-credentials', { name: 'two', token: 'x', extra: 1 }, { expect: 400 });

    const url = 'https://internet.test/git/a.git';
    const hostless = await createGitCredential(t, { host: undefined });
    const bad = [
      { repo_url: url, credential_id: hostless },
      ...['git@internet.test:a.git', 'http://internet.test/a', 'https://u:p@internet.test/a', 'https://internet.test', `${url}?a`].map((repo_url) => ({ repo_url })),
      ...[{ branch: '--all' }, { branch: 'a..b' }, { commit: 'abc' }, { path: '../a' }, { credential_id: id }].map((more) => ({ repo_url: url, ...more })),
      [{ repo_url: url }, { repo_url: url }],
    ];
    for (const git of bad) await api.post('/v1/apps', { name: 'x', git }, { expect: 400 });
    await otherTenant.post('/v1/apps', { name: 'x', git: { repo_url: url, credential_id: id } }, { expect: 404 });
  });

  test('a failed clone names its cause and leaves no sandbox', async (t) => {
    const { repo_url } = await createRepository(t, { a: 'a' });
    const credential_id = await createGitCredential(t);
    const app = await createApp(t);
    const cases = [
      [{ repo_url }, /needs a credential/],
      [{ repo_url, credential_id: await createGitCredential(t, { token: 'wrong' }) }, /refused the credential's token/],
      [{ repo_url, credential_id, branch: 'nope' }, /no branch 'nope'; its default is 'main'/],
      [{ repo_url: 'https://internet.test/page', credential_id }, /not that of a git repository/],
      [{ repo_url: 'https://lan.test/git/public.git' }, /private address/],
    ];
    for (const [git, cause] of cases) {
      assert.match((await api.post(`${app.path}/sandbox`, { git }, { expect: 502 })).body.error.message, cause);
      assert.equal((await api.get(app.path)).body.current_sandbox_id, undefined);
    }
    assert.ok((await timeline(app)).includes('git.repo.clone_failed'));
    assert.deepEqual(await gitOf(app.path).get('status'), { available: false, reason: 'no_sandbox' });
    assert.deepEqual(await gitOf(app.path).post('push'), { pushed: false, reason: 'no_repo_url' });
  });

  test('an app that began without a repository can be given one, and then another credential', async (t) => {
    const remote = await createRepository(t, { upstream: 'theirs' });
    const app = await createApp(t);
    const id = await startApp(app, { template: 'blank' });
    const git = gitOf(app.path);
    const attach = (credential_id) => api.patch(app.path, { git: { repo_url: remote.repo_url, credential_id } }, { expect: 200 });
    async function push(file) {
      await inApp(id, `touch ${file}`);
      const { sha } = await git.post('commit', { message: file });
      const reply = await git.post('push', { branch: 'mine' });
      assert.equal(await remote.tip('mine'), sha, JSON.stringify(reply));
    }

    const first = await createGitCredential(t);
    await git.post('init');
    await attach(first);
    await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
    await push('one');
    await api.delete(`/v1/git-credentials/${first}`, { expect: 204 });
    await attach(await createGitCredential(t));
    await push('two');
    assert.equal(await inApp(id, 'ls'), 'one\ntwo');
  });

  test('status, diff, commit and push, with no network and no hook run', async (t) => {
    const files = { 'a.txt': 'one\n', 'old.txt': 'moves\n', 'sandbox.yaml': 'web:\n  command: python3 -m http.server 3000\n' };
    const { remote, app, id, git } = await importApp(t, files, { egress: { mode: 'none' } });
    assert.equal((await preview(id, '/a.txt')).text, 'one\n');
    assert.ok((await api.get(app.path)).body.git.last_import_at);
    const clean = await git.get('status');
    assert.deepEqual([clean.branch, clean.head_sha, clean.clean, clean.ahead, clean.behind], ['main', remote.first, true, 0, 0]);
    assert.equal((await git.post('commit', { message: 'x' })).reason, 'no_changes');
    assert.equal((await git.post('push')).reason, 'no_local_commits');

    await inApp(id, `echo two > a.txt && git mv old.txt new.txt && echo é > 'b "c.txt' && touch yarn.lock && mkdir -p .git/hooks
      for hook in pre-commit pre-push reference-transaction; do printf '#!/bin/sh\\ntouch /tmp/ran' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
      git config core.fsmonitor 'touch /tmp/ran' && git config url.http://localhost:1/.insteadOf http://`);
    const status = await git.get('status');
    assert.deepEqual(status.files, [
      { path: 'a.txt', status: 'modified', staged: false },
      { path: 'new.txt', status: 'renamed', staged: true },
      { path: 'b "c.txt', status: 'untracked', staged: false },
    ]);
    assert.deepEqual(status.runtime_files.map(({ path }) => path), ['yarn.lock']);
    assert.match((await git.get('diff')).diff, /-one\n\+two\n[^]*\+é/);
    assert.doesNotMatch((await git.get('diff', 'path=a.txt')).diff, /é/);

    assert.deepEqual((await git.post('commit', { message: '-m $(one)', paths: ['a.txt'], author_name: 'Ann' })).files_committed, ['a.txt']);
    await api.call('PUT', `/v1/sandboxes/${id}/files?path=large.bin`, { body: randomBytes(3 << 20), expect: 200 });
    const { sha } = await git.post('commit', { message: 'The rest' });
    const after = await git.get('status');
    assert.deepEqual([after.user_clean, after.clean, after.ahead], [true, false, 2]);
    const { commits } = await git.get('log', 'limit=2');
    assert.deepEqual(commits.map((commit) => [commit.message, commit.author_name]), [['The rest', 'sandbox-agent'], ['-m $(one)', 'Ann']]);

    await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
    const branch = `sandboxd/my-shop-${sha.slice(0, 7)}`;
    const pushed = await git.post('push');
    assert.deepEqual(pushed, { pushed: true, branch, sha, commits: 2, head_detached: false, remote_url: remote.repo_url });
    assert.equal(await remote.tip(pushed.branch), sha);
    assert.equal((await git.post('push', { branch: 'main' })).reason, 'refuses_default_branch');
    await remote.git('push', 'origin', 'HEAD:refs/heads/theirs');
    assert.equal((await git.post('push', { branch: 'theirs' })).reason, 'branch_exists');

    const next = await git.post('commit', { message: 'Lock', runtime_paths: ['yarn.lock'] });
    assert.equal((await git.post('push', { branch: pushed.branch })).pushed, true);
    assert.equal(await remote.tip(pushed.branch), next.sha);
    await remote.git('push', '--force', 'origin', `HEAD:refs/heads/${pushed.branch}`);
    assert.equal((await git.post('push', { branch: pushed.branch })).reason, 'non_fast_forward');
    assert.equal((await git.post('push', { credential_id: await createGitCredential(t, { token: 'wrong' }) })).reason, 'auth_failed');
    assert.equal(await sh(id, `ls /tmp/ran 2>/dev/null; grep -rlF ${GIT_TOKEN} ~ || true`), '');
  });

  test('a branch stays ours after a push whose caller left, and in an attempt that is kept', async (t) => {
    const { remote, app, id, git } = await importApp(t, { a: '1' });
    const holdAnswer = (body) => request(process.env.INTERNET_ADDRESS, `/files/${remote.name}.pushed`, { method: 'PUT', body });
    const commit = (sandbox) => inApp(sandbox, 'git commit -q --allow-empty -m $RANDOM && git rev-parse HEAD');
    async function pushAndLeave() {
      const sha = await commit(id);
      const caller = new AbortController();
      await holdAnswer('hold');
      const headers = { authorization: `Bearer ${api.token}` };
      const left = fetch(`${process.env.API}${app.path}/git/push`, { method: 'POST', headers, body: '{"branch":"mine"}', signal: caller.signal });
      await eventually(async () => assert.equal(await remote.tip('mine'), sha));
      caller.abort();
      await assert.rejects(left);
      await eventually(async () => (await exec(id, ['pgrep', 'git'])).exit_code === 1);
      await holdAnswer('');
    }

    await pushAndLeave();
    await pushAndLeave();
    assert.equal((await git.post('push', { branch: 'mine' })).reason, 'no_local_commits');

    await commit(id);
    const set = await runAttempts(id, { agent: 'claude-code', checks: false, prompts: ['nothing'] });
    const fork = set.attempts[0].sandbox_id;
    for (const [sandbox, branch] of [[id, 'mine'], [id, 'later'], [fork, 'tried']]) {
      assert.equal((await gitOf(`/v1/sandboxes/${sandbox}`).post('push', { branch })).pushed, true, branch);
    }
    await api.post(`${set.path}/keep`, { sandbox_id: fork }, { expect: 200 });
    const sha = await commit(fork);
    for (const branch of ['mine', 'later', 'tried']) {
      assert.deepEqual([(await git.post('push', { branch })).reason, await remote.tip(branch)], [undefined, sha], branch);
    }
  });

  test('a pull merges, and a conflict leaves everything as it was', async (t) => {
    const { remote, credential, id, git } = await importApp(t, { a: '1\n', b: '1\n' });
    const second = await remote.commit({ a: '2\n' });
    assert.deepEqual(await git.post('pull'), { pulled: true, sha: second, commits: 1, branch: 'main', remote_url: remote.repo_url });

    await remote.commit({ b: 'theirs\n' });
    await inApp(id, 'echo mine > b');
    assert.equal((await git.post('pull')).reason, 'local_changes');
    const { sha } = await git.post('commit', { message: 'Mine' });
    const { reason, conflicts } = await git.post('pull');
    assert.deepEqual([reason, conflicts], ['conflict', ['b']]);
    const status = await git.get('status');
    assert.deepEqual([status.head_sha, status.clean, status.behind, await inApp(id, 'cat a b')], [sha, true, 1, '2\nmine']);

    await remote.commit({ 'yarn.lock': 'theirs\n' });
    await git.post('pull');
    await inApp(id, 'git merge origin/main || true');
    assert.deepEqual(await git.post('commit', { message: 'Merge' }), { committed: false, reason: 'conflict', conflicts: ['b'] });
    await inApp(id, 'echo both > b');
    await git.post('commit', { message: 'Merge' });
    assert.equal(await inApp(id, 'git status --short; git show HEAD:b HEAD:yarn.lock; git rev-list --count origin/main ^HEAD'), 'both\ntheirs\n0');

    await inApp(id, 'git rm --quiet --cached a && echo a > .gitignore && echo secret > a');
    await git.post('commit', { message: 'Untrack' });
    assert.equal(await inApp(id, 'git ls-tree --name-only HEAD a; cat a'), 'secret');

    assert.equal((await git.post('pull', { branch: 'nope' })).reason, 'pull_failed');
    await api.delete(`/v1/git-credentials/${credential}`, { expect: 204 });
    assert.equal((await git.post('pull')).reason, 'credential_not_found');
  });

  test('several repositories, by branch and by commit', async (t) => {
    const [one, two] = await Promise.all([createRepository(t, { a: 'old' }, { visibility: 'public' }), createRepository(t, { b: 'b' }, { branch: 'dev' })]);
    await one.commit({ a: 'new' });
    const git = [
      { repo_url: one.repo_url, commit: one.first },
      { repo_url: two.repo_url, branch: 'dev', path: 'libs/two', credential_id: await createGitCredential(t) },
    ];
    const { id, repositories } = await createSandbox(t, { git, egress: { mode: 'allowlist' } });
    assert.equal(await inApp(id, `cat ${repositories[0].path}/a libs/two/b`), 'oldb');
    const path = `/v1/sandboxes/${id}`;
    assert.equal((await gitOf(path, 'repo=libs/two').get('status')).branch, 'dev');
    assert.equal((await gitOf(path, 'repo=libs/two').post('push', { branch: 'dev' })).reason, 'refuses_default_branch');
    assert.equal((await gitOf(path, `repo=${repositories[0].path}`).post('push')).reason, 'no_credential');

    assert.equal((await gitOf(path).get('status')).reason, 'not_a_git_repo');
    await inApp(id, 'mkdir uploaded && echo a > uploaded/a');
    await gitOf(path, 'repo=uploaded').post('init');
    assert.deepEqual((await gitOf(path, 'repo=uploaded').post('commit', { message: 'First' })).files_committed, ['a']);
  });

  test('a pass allows only the push that was asked for, and ends with it', async (t) => {
    const { remote, id, git } = await importApp(t, { a: '1' });
    const hold = (body) => request(process.env.INTERNET_ADDRESS, `/files/${remote.name}`, { method: 'PUT', body });
    const findPass = () => eventually(() => sh(id, "cat /proc/[0-9]*/cmdline 2>/dev/null | grep -aoE -m1 'http://[0-9.:]+/git/[A-Za-z0-9_-]{43}' | head -1 | grep ."));
    const refused = async (line) => assert.match((await exec(id, `cd app && ${line}`)).stderr, /403/, line);
    await inApp(id, 'echo 2 > a && git commit -qam two && git branch other $(git commit-tree -m other HEAD^{tree})');

    for (const operation of ['pull', 'push']) {
      await hold('hold');
      const pending = git.post(operation, operation === 'push' ? { branch: 'mine' } : {});
      const pass = await findPass();
      for (const refs of ['HEAD:main', 'other:mine', 'HEAD:mine HEAD:main', 'HEAD:refs/tags/v1']) await refused(`git push ${pass} ${refs}`);
      await hold('');
      assert.equal((await pending)[`${operation}ed`], true);
      await refused(`git ls-remote ${pass}`);
    }
    assert.deepEqual([await remote.tip('main'), await remote.tip('mine')], [remote.first, await inApp(id, 'git rev-parse HEAD')]);
  });
});
