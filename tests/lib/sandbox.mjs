// Sandboxes for tests, and their previews.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { api } from './api.mjs';
import { request } from './http.mjs';

const leftovers = [];
after(() => Promise.all(leftovers.map((remove) => remove())));

/**
 * Creates a sandbox with `fields` and resolves with it. It is erased when the test `t` ends,
 * or when the file's tests end if `t` is null.
 */
export async function createSandbox(t, fields = {}, owner = api) {
  const { body: sandbox } = await owner.post('/v1/sandboxes', fields, { expect: 201 });
  const remove = () => owner.post(`/sandbox/${sandbox.id}/purge`);
  if (t) t.after(remove);
  else leftovers.push(remove);
  return sandbox;
}

/** Runs a shell line or an argument list: `{stdout, stderr, exit_code, ...}`. */
export async function exec(id, command, fields = {}, owner = api) {
  const cmd = Array.isArray(command) ? command : ['bash', '-c', command];
  return (await owner.post(`/v1/sandboxes/${id}/exec`, { cmd, ...fields }, { expect: 200 })).body;
}

/** Like `exec` for a command that must succeed; resolves with its trimmed output. */
export async function sh(id, command, fields, owner) {
  const result = await exec(id, command, fields, owner);
  assert.equal(result.exit_code, 0, `${command}: ${JSON.stringify(result)}`);
  return result.stdout.trim();
}

export const previewHost = (id, port = 3000) => `s-${id.toLowerCase()}-${port}.preview.localhost`;

/** Requests a path of a preview. Options: those of `open`, the app's `port`, and the `edge` to go through. */
export function preview(id, path = '/', { port, edge = process.env.EDGE, headers, ...options } = {}) {
  return request(edge, path, { ...options, headers: { host: previewHost(id, port), ...headers } });
}

/** Requests a URL through the edge. It follows a redirect from a sandbox's entry host, and no other. */
export async function visit(url, headers) {
  const { host, pathname, search } = new URL(url);
  const reply = await request(process.env.EDGE, pathname + search, { headers: { host, ...headers } });
  return host.includes('-0.') && reply.status === 302 ? visit(reply.headers.location, headers) : reply;
}
