// Runs sbx as its users do, with a home of its own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { after } from 'node:test';
import { api, eventually, run } from '../../lib/index.mjs';

export const scratch = mkdtempSync(`${process.env.WORKTREE_ROOT}/sbx-`);
export const home = `${scratch}/home`;
mkdirSync(home);
writeFileSync(`${home}/.gitconfig`, '[user]\n\tname = Kim\n\temail = kim@example.com\n');

const { PATH, SANDBOXD_URL, SANDBOXD_TOKEN } = process.env;
export const environment = { PATH, SANDBOXD_URL, SANDBOXD_TOKEN, HOME: home };

export const allSandboxes = async () => (await api.get('/v1/sandboxes?limit=200')).body.sandboxes;
export const sandboxOf = async (worktree) => (await allSandboxes()).find(({ mounts }) => mounts?.[0].path === worktree);

after(async () => {
  await Promise.all((await allSandboxes()).map(({ id }) => api.delete(`/v1/sandboxes/${id}`)));
  rmSync(scratch, { recursive: true });
});

/**
 * Starts a program. The child gains `until(pattern)`, for its stdout and stderr, and `ended`, which
 * resolves with `{code, signal, stdout, stderr, bytes}`. With `input` null, stdin stays open.
 */
export function start([program, ...args], { cwd = scratch, env, input = '' } = {}) {
  const child = spawn(program, args, { cwd, env: { ...environment, PWD: cwd, ...env }, timeout: 240_000, killSignal: 'SIGKILL' });
  const [out, err] = [child.stdout, child.stderr].map((stream) => {
    const chunks = [];
    stream.on('data', (chunk) => chunks.push(chunk));
    return () => Buffer.concat(chunks);
  });
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  child.until = (pattern) => eventually(() => `${out()}${err()}`.match(pattern) ?? assert.fail(`no ${pattern} in: ${out()}${err()}`));
  child.ended = once(child, 'close').then(([code, signal]) => ({ code, signal, stdout: `${out()}`, stderr: `${err()}`, bytes: out() }));
  return child;
}

export const sbx = (args, options) => start(['sbx', ...args], options).ended;

/** The trimmed output of a program that must succeed. */
export async function output(command, options) {
  const { code, stdout, stderr } = await start(command, options).ended;
  assert.equal(code, 0, `${command.join(' ')}: ${stdout}${stderr}`);
  return stdout.trim();
}

export const ok = (args, options) => output(['sbx', ...args], options);
export const json = async (args, options) => JSON.parse(await ok([...args, '--json'], options));

export async function fails(args, code, message, options) {
  const result = await sbx(args, options);
  assert.match(result.stderr, message);
  assert.equal(result.code, code, result.stderr);
}

export const git = (cwd, ...args) => output(['git', '-c', 'safe.directory=*', ...args], { cwd });

/** A repository with one commit of these files. */
export async function repository(name, files = { 'README.md': 'hello\n' }) {
  const path = `${scratch}/${name}`;
  for (const [file, text] of Object.entries(files)) {
    await run('mkdir', '-p', `${path}/${file}`.replace(/\/[^/]*$/, ''));
    writeFileSync(`${path}/${file}`, text);
  }
  await git(path, 'init', '--initial-branch=main');
  await git(path, 'add', '.');
  await git(path, 'commit', '--message=First');
  return path;
}

/** An address on the stack's loopback where nothing listens. */
export const SERVER_DOWN = { SANDBOXD_URL: 'http://127.0.0.1:9' };
