// Snapshots for tests.
import { readdirSync } from 'node:fs';
import { api } from './api.mjs';
import { eventually } from './eventually.mjs';

/** Resolves with the snapshot and its `path`. */
export async function takeSnapshot(id, owner = api, name = 'A snapshot') {
  const { body } = await owner.post('/v1/snapshots', { source_sandbox_id: id, name }, { expect: 201 });
  return { ...body, path: `/v1/snapshots/${body.id}` };
}

/** Uploads an archive in parts, and resolves with the reply to the last one, or to the first that fails. */
export async function importSnapshot(bytes, fields = {}, owner = api, partBytes = 8 << 20) {
  const { body: { id } } = await owner.post('/v1/snapshots/imports', { name: 'Imported', size: bytes.length, ...fields }, { expect: 201 });
  for (let offset = 0; ; offset += partBytes) {
    const reply = await owner.call('PUT', `/v1/snapshots/${id}/archive?offset=${offset}`, { body: bytes.subarray(offset, offset + partBytes) });
    if (reply.status !== 200 || offset + partBytes >= bytes.length) return { ...reply, id };
  }
}

/** Starts attempts, and resolves with the set and its `path` once all have ended. */
export async function runAttempts(id, fields, owner = api) {
  const { body: set } = await owner.post(`/v1/sandboxes/${id}/attempts`, fields, { expect: 201 });
  const path = `/v1/sandboxes/${id}/attempts/${set.id}`;
  const finished = async () => {
    const { body } = await owner.get(path, { expect: 200 });
    return body.status === 'finished' && { ...body, path };
  };
  return eventually(finished, { timeout: 240_000 });
}

/** The names of the host's volumes. */
export const volumes = () => readdirSync(`${process.env.DATA_DIR}/volumes`).filter((name) => !name.startsWith('.')).sort();
