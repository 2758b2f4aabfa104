// The test stack around the server: Docker, restarts and the scripted model.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { request } from './http.mjs';

/** Runs a program and resolves with its trimmed output; rejects if it fails. */
export async function run(program, ...args) {
  return (await promisify(execFile)(program, args, { maxBuffer: 256 << 20 })).stdout.trim();
}

export const docker = (...args) => run('docker', ...args);

export const ON_CLUSTER = process.env.STACK_ENGINE === 'kubernetes';
/** The ways to put a sandbox to sleep, lightest first. */
export const SLEEPS = ON_CLUSTER ? ['stop'] : ['pause', 'stop'];
/** A test that pauses, uses Docker or restarts the server, in a file that also runs on the cluster, beside others. */
export const hostTest = ON_CLUSTER ? () => {} : test;

export const kubectl = (...args) => run('kubectl', ...args);

/** A sandbox's pod, or undefined. */
export const podOf = async (id) => JSON.parse(await kubectl('get', 'pods', '--selector', `sandboxd.id=${id}`, '--output', 'json')).items[0];

export const stack = (...args) => run(fileURLToPath(new URL('../stack', import.meta.url)), ...args);

/** Restarts the control plane and the gateway on the same data, with these settings changed from the defaults. */
export function restartStack(settings = {}) {
  return stack('restart', ...Object.entries(settings).map(([name, value]) => `${name}=${value}`));
}

/** What `docker inspect` says of a sandbox's container. */
export async function containerOf(id) {
  const ids = await docker('ps', '--all', '--quiet', '--filter', `label=sandboxd.id=${id}`);
  assert.ok(ids, `sandbox ${id} has no container`);
  return JSON.parse(await docker('inspect', ...ids.split('\n')))[0];
}

/** The requests that reached the model and contain the text: `{method, url, headers, body, status, state}`. */
export async function modelRequests(containing = '') {
  const query = new URLSearchParams({ containing });
  return (await request(new URL(process.env.MODEL_URL).host, `/requests?${query}`)).body;
}
