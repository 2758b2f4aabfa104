// Review comments, and the task that they become.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, createSandbox, createThread, eventually, modelRequests, otherTenant } from '../lib/index.mjs';

const { id } = await createSandbox(null, { template: 'blank' });
const path = `/v1/sandboxes/${id}/comments`;
const add = async (fields) => (await api.post(path, fields, { expect: 201 })).body;
const list = async (status) => (await api.get(`${path}?status=${status}`, { expect: 200 })).body.comments;

test('comments are kept while the sandbox sleeps, and reach a thread as one prompt', async () => {
  const { id: thread_id } = await createThread(id, { agent: 'claude-code' });
  await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
  const late = await add({ path: 'src/b.js', line: 10, end_line: 11, quote: 'let a;\nlet b;', body: 'first draft' });
  const whole = await add({ path: 'src/a.js', body: `split this file ${id}` });
  const kept = await add({ path: 'src/b.js', line: 2, body: 'for later' });
  const dropped = await add({ path: 'README.md', body: 'never mind' });
  await api.patch(`${path}/${late.id}`, { body: 'use const' }, { expect: 200 });
  await api.delete(`${path}/${dropped.id}`, { expect: 204 });
  assert.deepEqual((await list('open')).map(({ id }) => id), [whole.id, kept.id, late.id]);
  assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.status, 'stopped');
  await otherTenant.get(path, { expect: 404 });

  await api.post(`${path}/send`, { thread_id: 'missing' }, { expect: 404 });
  assert.equal((await list('open')).length, 3);

  const fields = { thread_id, prompt: 'Be brief.', comment_ids: [whole.id, late.id, late.id] };
  const { body: task } = await api.post(`${path}/send`, fields, { expect: 202 });
  const { prompt } = await eventually(async () => {
    const { body } = await api.get(`/v1/sandboxes/${id}/tasks/${task.id}`);
    return body.status === 'succeeded' && body;
  });
  assert.ok(prompt.startsWith('Be brief.\n\n'));
  assert.ok(prompt.endsWith(`## src/a.js\n\nsplit this file ${id}\n\n## src/b.js:10-11\n> let a;\n> let b;\n\nuse const`), prompt);
  assert.match(JSON.stringify(await modelRequests(`split this file ${id}`)), /use const/);
  assert.deepEqual((await list('sent')).map(({ task_id }) => task_id), [task.id, task.id]);
  await api.post(`${path}/send`, fields, { expect: 409 });
  await api.patch(`${path}/${late.id}`, { body: 'too late' }, { expect: 409 });

  await api.post(`${path}/send`, { thread_id }, { expect: 202 });
  assert.deepEqual(await list('open'), []);
  await api.post(`${path}/send`, { thread_id }, { expect: 409 });
});

test('bad comments are refused by name, and too many stay open', async () => {
  const bad = [
    [{ path: '../x' }, /'path'/], [{ path: 'a\n## b' }, /'path'/], [{ line: 0 }, /'line'/], [{ end_line: 3 }, /'end_line'/],
    [{ line: 4, end_line: 3 }, /'end_line'/], [{ body: ' \n' }, /'body'/], [{ lines: 1 }, /lines/],
  ];
  for (const [fields, message] of bad) {
    assert.match((await api.post(path, { path: 'a.js', body: 'x', ...fields }, { expect: 400 })).body.error.message, message);
  }
  const long = { path: 'a.js', body: 'x'.repeat(1000) };
  for (let count = 0; count < 20; count++) await Promise.all(Array.from({ length: 10 }, () => add(long)));
  assert.match((await api.post(path, long)).body.error.message, /200 comments/);
  assert.match((await api.post(`${path}/send`, {})).body.error.message, /comment_ids/);
  assert.equal((await list('open')).length, 200);
});
