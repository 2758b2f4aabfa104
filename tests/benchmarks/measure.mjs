// Timing, and what the groups share. Timed calls open a new connection each, and skip the tests' contract checks.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../lib/eventually.mjs';
import { request } from '../lib/http.mjs';
import { docker } from '../lib/stack.mjs';

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Runs the contenders in turn, `count` times after one round to warm up. Each resolves with its own figure. */
export async function alternate(count, ...contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round <= count; round++) {
    for (const [index, contender] of contenders.entries()) samples[index].push(await contender());
  }
  return samples.map((list) => list.slice(1));
}

const busyTicks = () => {
  const [user, nice, system, , , irq, softirq] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 8).slice(1).map(Number);
  return user + nice + system + irq + softirq;
};

/** Waits, up to 3 s, for the engine and Traefik to finish what the last step left them to do. */
export async function quiet() {
  for (let tries = 0; tries < 30; tries++) {
    const before = busyTicks();
    await sleep(100);
    if (busyTicks() - before <= 1) return;
  }
}

export async function call(method, path, options = {}) {
  const headers = { authorization: `Bearer ${options.token ?? process.env.TOKEN}` };
  const reply = await request(new URL(process.env.API).host, path, { ...options, method, headers });
  assert.ok(reply.status < 300, `${method} ${path}: ${reply.status} ${reply.status < 300 ? '' : reply.text}`);
  return reply;
}

export const previewHost = (id) => `s-${id.toLowerCase()}-3000.preview.localhost`;

export async function visit(id, edge = process.env.EDGE) {
  const reply = await request(edge, '/', { headers: { host: previewHost(id) } });
  assert.equal(reply.status, 200, reply.text);
}

export const create = async (fields = {}, token) => (await call('POST', '/v1/sandboxes', { json: fields, token })).body.id;
export const remove = (id, token) => call('DELETE', `/v1/sandboxes/${id}`, { token });
export const change = (id, action, json) => call('POST', `/v1/sandboxes/${id}/${action}`, { json });

/** A sandbox that lasts until the group ends. */
export async function sandbox(bench, fields, token) {
  const id = await create(fields, token);
  bench.after(() => remove(id, token));
  return id;
}

export async function shell(id, cmd, fields, token) {
  const { body } = await call('POST', `/v1/sandboxes/${id}/exec`, { json: { cmd, ...fields }, token });
  assert.equal(body.exit_code, 0, `${cmd}: ${body.stderr}`);
  return body.stdout.trim();
}

export const poolFull = () =>
  eventually(async () => Object.values((await call('GET', '/v1/settings')).body.pool).every((pool) => pool.starter_ready && pool.ready === pool.size), {
    timeout: 300_000,
    interval: 250,
  });

export const pidOf = async (container) => Number(await docker('inspect', '--format', '{{.State.Pid}}', container));

/** The sum of these fields of a process's memory map, in MB. */
export const memoryOf = (pid, ...fields) =>
  fields.reduce((sum, field) => sum + readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(`\\b${field}: +(\\d+)`)[1] / 1024, 0);
