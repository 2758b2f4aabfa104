// Repositories on the stand-in internet's git server.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { uniqueName } from './accounts.mjs';
import { api } from './api.mjs';
import { run } from './stack.mjs';

export const GIT_TOKEN = 'ghp_the0token0of0the0tests';

/**
 * Makes a repository with one commit of `files`. Resolves with its `name`, its `repo_url`, `git(...)`, which runs in a
 * clone outside any sandbox, `commit(files)`, which also pushes, and `tip(branch)`, which is '' for no such branch.
 */
export async function createRepository(t, files, { visibility = 'private', branch = 'main' } = {}) {
  const name = `${uniqueName(visibility)}.git`;
  const folder = mkdtempSync(join(tmpdir(), 'repository-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const settings = ['user.name=Upstream', 'user.email=upstream@example.com', 'http.proxy='].flatMap((setting) => ['-c', setting]);
  const git = (...args) => run('git', '-C', folder, ...settings, ...args);

  async function commit(changed) {
    for (const [path, text] of Object.entries(changed)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    await git('add', '--all');
    await git('commit', '--message', `Write ${Object.keys(changed).join(', ')}`);
    await git('push', 'origin', 'HEAD');
    return git('rev-parse', 'HEAD');
  }

  await git('init', `--initial-branch=${branch}`);
  await git('remote', 'add', 'origin', `http://x-access-token:${GIT_TOKEN}@${process.env.INTERNET_ADDRESS}/git/${name}`);
  const first = await commit(files);
  const tip = async (of) => (await git('ls-remote', 'origin', `refs/heads/${of}`)).split('\t')[0];
  return { name, repo_url: `https://internet.test/git/${name}`, first, git, commit, tip };
}

/** Stores a token until the test ends, and resolves with the credential's id. */
export async function createGitCredential(t, fields = {}, owner = api) {
  const { body } = await owner.post('/v1/git-credentials', { name: uniqueName('git'), token: GIT_TOKEN, host: 'internet.test', ...fields }, { expect: 201 });
  t.after(() => owner.delete(`/v1/git-credentials/${body.id}`));
  return body.id;
}
