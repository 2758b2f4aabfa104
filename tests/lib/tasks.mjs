// Tasks for tests.
import assert from 'node:assert/strict';
import { api } from './api.mjs';

/**
 * Submits a task and resolves with a handle: its `id`, `path` and the `accepted` reply, and
 * `until(matches)`, `events()` and `result()`, which each read the event stream from its start.
 */
export async function startTask(sandboxId, fields, owner = api) {
  const { body: accepted } = await owner.post(`/v1/sandboxes/${sandboxId}/tasks`, fields, { expect: 202 });
  const path = `/v1/sandboxes/${sandboxId}/tasks/${accepted.id}`;

  /** The events up to the first that matches. */
  async function readUntil(matches) {
    const seen = [];
    for await (const { id, event, json } of await owner.events(accepted.events_url)) {
      seen.push({ id: Number(id), type: event, data: json });
      if (matches(seen.at(-1))) return seen;
    }
    assert.fail(`the task's stream ended without ${matches}: ${JSON.stringify(seen.slice(-5))}`);
  }

  const until = async (matches) => (await readUntil(matches)).at(-1).data;
  const isDone = ({ type }) => type === 'done';
  return {
    id: accepted.id,
    path,
    accepted,
    until,
    events: () => readUntil(isDone),
    result: () => until(isDone),
    get: async () => (await owner.get(path, { expect: 200 })).body,
    cancel: () => owner.post(`${path}/cancel`, {}, { expect: 200 }),
  };
}

/** Runs a task that must succeed; resolves with its result and its `path`. */
export async function runTask(sandboxId, fields, owner = api) {
  const task = await startTask(sandboxId, fields, owner);
  const result = await task.result();
  assert.equal(result.status, 'succeeded', JSON.stringify(result));
  return { ...result, path: task.path };
}

export async function createThread(sandboxId, fields, owner = api) {
  return (await owner.post(`/v1/sandboxes/${sandboxId}/threads`, fields, { expect: 201 })).body;
}

/** Runs a task that names the sandbox and finds what its agent was given: `{task, url, key}` for the model proxy. */
export async function findModelProxy(sandboxId, owner = api) {
  const prompt = `For ${sandboxId}:\nRUN: tr '\\0' '\\n' < /proc/$PPID/environ | grep ^ANTHROPIC_ > /tmp/agent`;
  const task = await runTask(sandboxId, { agent: 'claude-code', checks: false, prompt }, owner);
  const cmd = ['sh', '-c', '. /tmp/agent; echo $ANTHROPIC_BASE_URL $ANTHROPIC_API_KEY'];
  const { body } = await owner.post(`/v1/sandboxes/${sandboxId}/exec`, { cmd }, { expect: 200 });
  const [base, key] = body.stdout.trim().split(' ');
  return { task, url: `${new URL(base).origin}/model`, key };
}
