// The README's job, from a key to a running app, with only the model scripted.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  ON_CLUSTER, anonymous, api, containerOf, docker, exec, kubectl, modelRequests, openPage, podOf, previewHost, sh, startTask,
} from '../lib/index.mjs';

const { MODEL_KEY, EDGE } = process.env;

test('OpenCode builds a todo app on a key connected for Claude Code', async (t) => {
  for (const agent of ['opencode', 'claude-code', 'codex']) await api.post(`/v1/agents/${agent}/disconnect`, {}, { expect: 204 });

  assert.equal((await anonymous.get('/healthz')).text, 'ok\n');
  await api.post('/v1/agents/claude-code/api-key', { api_key: MODEL_KEY }, { expect: 200 });
  const { id } = (await api.post('/sandbox', { ports: [3000] }, { expect: 201 })).body;
  t.after(() => api.post(`/sandbox/${id}/purge`));
  const task = await startTask(id, { prompt: 'build a todo app on port 3000', agent: 'opencode', browser_check: true, repair_attempts: 2 });

  const events = await task.events();
  const result = events.at(-1).data;
  assert.equal(result.status, 'succeeded', JSON.stringify(result));
  assert.deepEqual(result.files_changed, ['src/App.tsx']);
  assert.deepEqual([result.build_status, result.preview_ok, result.app_healthy], ['passed', true, true]);
  assert.deepEqual(
    events.filter(({ type }) => type === 'status').map(({ data }) => data.phase),
    ['starting', 'checkpoint', 'agent_running', 'session', 'model', 'build_check', 'health_check', 'browser_check'],
  );
  assert.deepEqual(result.verification.checks.map(({ status }) => status), ['passed', 'passed', 'passed'], JSON.stringify(result));

  await t.test('a browser adds a todo at the preview URL', async (t) => {
    const page = await openPage(t);
    await page.goto(`http://${previewHost(id)}:${EDGE.split(':').at(-1)}/`);
    await page.getByRole('textbox').fill('water the plants');
    await page.keyboard.press('Enter');
    await page.getByRole('listitem').filter({ hasText: 'water the plants' }).waitFor();
  });

  await t.test('the model got the real key, and was told of the preview', async () => {
    const requests = await modelRequests(`s-${id}-3000`);
    assert.ok(requests.length >= 2);
    for (const { url, headers } of requests) assert.deepEqual([url, headers['x-api-key']], ['/v1/messages', MODEL_KEY]);
  });

  await t.test('the real key is nowhere in the container', async () => {
    const container = await (ON_CLUSTER ? podOf : containerOf)(id);
    const log = await (ON_CLUSTER ? kubectl('logs', container.metadata.name) : docker('logs', container.Id));
    const processes = await sh(id, 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr "\\0" "\\n"');
    assert.match(processes, /placeholder-/, "the agent's environment was not among those read");
    for (const text of [processes, JSON.stringify([container, events]), log]) {
      assert.ok(!text.includes(MODEL_KEY));
    }
    const search = (text) => exec(id, 'grep -rlsFf - /home/sandbox /tmp /var/tmp /dev/shm /.sandboxd /etc', { stdin: text });
    assert.match((await search('What needs doing?')).stdout, /App.tsx/);
    assert.equal((await search(MODEL_KEY)).stdout, '');
  });
});
