// Tasks with the real agents: events, checks, cancelling and permissions.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import {
  api, containerOf, createSandbox, createTenant, docker, eventually, exec, modelRequests, open, otherTenant, preview,
  restartStack, runTask, sh, startTask,
} from '../lib/index.mjs';

// The quickest to start, for what is the same with all.
const QUICK = { agent: 'claude-code' };

const blank = async (t, fields, owner) => (await createSandbox(t, { template: 'blank', ...fields }, owner)).id;
const isRunning = async (id, pattern) => (await exec(id, ['pgrep', '-f', pattern])).exit_code === 0;
const ofType = (events, wanted) => events.filter(({ type }) => type === wanted).map(({ data }) => data);
const staticSite = (build) =>
  String.raw`printf 'version: 1\nweb:\n  command: python3 -m http.server 3000\n  port: 3000\nbuild:\n  command: ${build}\n' > sandbox.yaml`;

// Opened first and read last, so that nobody waits for its heartbeat.
let silentStream;
before(async () => {
  const { API, TOKEN } = process.env;
  const headers = { authorization: `Bearer ${TOKEN}` };
  silentStream = await open(new URL(API).host, `/v1/events?sandbox_id=${'0'.repeat(26)}`, { headers, timeout: 0 });
});

for (const agent of ['opencode', 'claude-code', 'codex']) {
  test(agent, async (t) => {
    const id = await blank(t, { env: { APP_MODE: 'visible', STRIPE_KEY: 'hidden' } });

    await t.test('builds an app, and knows its surroundings', async () => {
      const prompt = `site ${id}
RUN: ${staticSite('test -s index.html')}
RUN: echo "mode $APP_MODE$STRIPE_KEY" | tee index.html
SAY: It is up.`;
      const events = await (await startTask(id, { agent, prompt })).events();
      const result = events.at(-1).data;

      assert.deepEqual([result.status, result.build_status, result.app_healthy], ['succeeded', 'passed', true], JSON.stringify(result));
      assert.deepEqual(result.files_changed, ['index.html', 'sandbox.yaml']);
      assert.ok(result.tokens.total > 0);
      assert.equal((await preview(id)).text, 'mode visible\n');
      assert.equal(await sh(id, 'ls -A app | xargs'), 'index.html sandbox.yaml');

      assert.deepEqual(events.map((event) => event.id), [...events.keys()]);
      assert.deepEqual(ofType(events, 'message'), [{ role: 'agent', text: 'It is up.' }]);
      assert.equal(ofType(events, 'text').map(({ text }) => text).join(''), 'It is up.');
      const tool = ofType(events, 'tool').at(-1);
      assert.equal(tool.status, 'completed');
      assert.match(tool.path, /tee index.html/);
      assert.match(tool.output, /mode visible/);
      assert.ok(ofType(events, 'usage').length > 0);
      assert.match(JSON.stringify(await modelRequests(`site ${id}`)), /Port 3000 is previewed at/);
    });

    await t.test('shows an edit as a diff', async () => {
      const prompt = 'go\nWRITE: /home/sandbox/workspace/app/note.txt hello';
      const tool = ofType(await (await startTask(id, { agent, prompt, checks: false })).events(), 'tool').at(-1);
      assert.deepEqual([tool.status, tool.path], ['completed', 'note.txt'], JSON.stringify(tool));
      assert.deepEqual(tool.diffs?.map(({ path, new_text }) => [path, new_text]), [['note.txt', 'hello\n']], JSON.stringify(tool));
    });

    await t.test('is cancelled with all that it started', async () => {
      const task = await startTask(id, { agent, prompt: 'go\nRUN: setsid sleep 1001 >/dev/null 2>&1 & sleep 1002' });
      await eventually(async () => (await isRunning(id, '^sleep 1001')) && isRunning(id, '^sleep 1002'));
      await task.cancel();
      const result = await task.result();
      assert.deepEqual([result.status, result.failure_reason, result.preview_ok], ['cancelled', 'cancelled', undefined]);
      assert.equal(await isRunning(id, '^sleep 100'), false);
    });

    await t.test('resumes after a stop, with another model, and asks for a permission', async () => {
      await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
      const prompt = `later ${id}\nRUN: rm -f asked; echo yes > asked\nESCALATE: yes`;
      const task = await startTask(id, { agent, prompt, permissions: 'ask', model: 'gpt-5.4' });
      const decision = await task.until(({ type }) => type === 'decision');
      assert.deepEqual((await task.get()).decisions, [decision]);
      assert.equal((await exec(id, 'test -e app/asked')).exit_code, 1);

      const answer = (fields, expect) => api.post(`${task.path}/decisions/${decision.id}`, fields, { expect });
      await answer({}, 400);
      await answer({ option: 'no such' }, 400);
      await answer({ allow: true }, 204);
      await answer({ allow: true }, 404);
      assert.deepEqual((await task.result()).files_changed, ['asked']);
      const requests = await modelRequests(`later ${id}`);
      assert.ok(requests.some(({ body }) => body.model === 'gpt-5.4' && JSON.stringify(body).includes(`site ${id}`)));

      // Nor is it offered what would work, or wait for a permission, out of the task's sight.
      const offered = JSON.stringify(requests.map(({ body }) => body));
      assert.equal(offered.match(/"name":"(task|ScheduleWakeup|Workflow)"|"run_in_background":|\\n(CronCreate|Monitor)\\n/)?.[0], undefined);
    });
  });
}

test('bad input is refused with its cause, and leaves nothing', async (t) => {
  const id = await blank(t);
  for (const [fields, cause] of [
    [{}, /prompt/],
    [{ prompt: ' \n' }, /blank/],
    [{ prompt: 'p', agent: 'minimax' }, /opencode, claude-code, codex/],
    [{ prompt: 'p', model: 'm'.repeat(201) }, /model/],
    [{ prompt: 'p', timeout_s: 86401 }, /timeout_s/],
    [{ prompt: 'p', permissions: 'never' }, /permissions/],
    [{ prompt: 'p', images: [{ media_type: 'image/svg+xml', data: 'AAAA' }] }, /media_type/],
    [{ prompt: 'p', images: [{ media_type: 'image/png', data: 'data:image/png;base64,AA' }] }, /base64/],
  ]) {
    assert.match((await api.post(`/v1/sandboxes/${id}/tasks`, fields, { expect: 400 })).body.error.message, cause);
  }
  await api.post(`/v1/sandboxes/${id}/tasks`, { prompt: 'p', thread_id: 'nothing' }, { expect: 404 });
  await api.get(`/v1/sandboxes/${id}/tasks/nothing/events`, { expect: 404 });
  assert.deepEqual((await api.get(`/v1/sandboxes/${id}/threads`)).body.threads, []);
});

test('a running task holds its sandbox, and says so if that is stopped under it', async (t) => {
  const id = await blank(t);
  const task = await startTask(id, { ...QUICK, prompt: 'go\nWAIT: 300' });
  await task.until(({ data }) => data.phase === 'agent_running');

  for (const path of ['tasks', 'stop']) {
    const { body } = await api.post(`/v1/sandboxes/${id}/${path}`, { prompt: 'second' }, { expect: 409 });
    assert.equal(body.error.code, 'task_in_progress');
  }
  assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.active_task_id, task.id);
  await otherTenant.get(task.path, { expect: 404 });
  await otherTenant.get(`/v1/sandboxes/${await blank(t, {}, otherTenant)}/tasks/${task.id}`, { expect: 404 });

  await docker('stop', (await containerOf(id)).Id);
  const events = await task.events();
  assert.equal(events.at(-1).data.failure_reason, 'sandbox_unavailable');
  assert.match(events.at(-1).data.error_message, /stopped under the task/);

  await t.test('its history is readable and resumable while the sandbox sleeps', async () => {
    const ids = async (query, headers) => {
      const seen = [];
      for await (const event of await api.events(`${task.path}/events${query}`, { headers })) seen.push(Number(event.id));
      return seen;
    };
    const all = events.map((event) => event.id);
    assert.deepEqual(await ids('', { 'last-event-id': '1' }), all.slice(2));
    assert.deepEqual(await ids('?since=1', { 'last-event-id': '3' }), all.slice(1));
    assert.deepEqual(await ids('?since=999'), []);
    assert.equal((await task.get()).status, 'failed');
    assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.status, 'stopped');
  });
});

test('a timeout, a refusal and a crash each end the task in their own way', async (t) => {
  const id = await blank(t);
  const asking = await startTask(id, { ...QUICK, prompt: 'go\nRUN: touch refused', permissions: 'ask' });
  const decision = await asking.until(({ type }) => type === 'decision');
  await api.post(`${asking.path}/decisions/${decision.id}`, { allow: false }, { expect: 204 });
  assert.deepEqual((await asking.result()).files_changed, []);

  const late = await (await startTask(id, { ...QUICK, prompt: 'go\nRUN: exec -a endless tail -f /dev/null', timeout_s: 3 })).result();
  assert.deepEqual([late.status, late.failure_reason], ['failed', 'agent_timeout']);
  assert.equal(await isRunning(id, '^endless'), false);

  const task = await startTask(id, { ...QUICK, prompt: 'go\nWAIT: 300' });
  await task.until(({ data }) => data.phase === 'agent_running');
  await sh(id, "kill -KILL $(pgrep -f '^node .*claude-agent-acp')");
  const crashed = await task.result();
  assert.deepEqual([crashed.failure_reason, crashed.failure_cause], ['agent_error', 'agent_crashed']);
});

test('a failed build is reported, in the result and the feed, without failing the task', async (t) => {
  const id = await blank(t);
  const result = await runTask(id, { ...QUICK, prompt: `go\nRUN: ${staticSite('cat missing.html')}` });
  assert.deepEqual([result.build_ok, result.build_status, result.preview_ok, result.app_healthy], [false, 'failed', true, false]);
  assert.match(result.build_error_message, /missing.html: No such file/);

  const types = [];
  for await (const { json } of await api.events(`/v1/events?since=0&sandbox_id=${id}`)) {
    if (json.task_id === result.id) types.push(json.type);
    if (json.type === 'task.completed') break;
  }
  assert.deepEqual(types, ['task.started', 'task.build.failed', 'task.completed']);
});

test('an unchecked task still restarts a server that asks for it, and a failed one tells of the preview', async (t) => {
  const id = await blank(t);
  await sh(id, String.raw`printf 'web:\n  command: python3 -m http.server 3000\n  port: 3000\n  restart_after_task: true\n' > app/sandbox.yaml`);
  const readyPid = async () => {
    const { body } = await api.get(`/v1/sandboxes/${id}`);
    return body.preview.status === 'ready' && body.processes[0].pid;
  };
  const earlier = await eventually(readyPid);
  const failed = await (await startTask(id, { ...QUICK, prompt: 'go\nFAIL: 400' })).result();
  assert.deepEqual([failed.status, failed.preview_ok, failed.app_healthy], ['failed', true, true]);

  await runTask(id, { ...QUICK, prompt: 'go\nRUN: touch new', checks: false });
  await eventually(async () => ((await readyPid()) || earlier) !== earlier);
});

test('a stream with nothing to say sends a heartbeat', async () => {
  let text = '';
  for await (const chunk of silentStream) if ((text += chunk).includes(': heartbeat\n\n')) break;
  assert.match(text, /^: heartbeat$/m);
});

test("a task waits for its tenant's quota while another runs", async (t) => {
  await restartStack({ SANDBOXD_WAKE_GRACE_SECONDS: 0 });
  const { admin } = await createTenant(t, { max_awake_sandboxes: 1 });
  await admin.post('/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY }, { expect: 200 });
  const [first, second] = [await blank(null, {}, admin), await blank(null, {}, admin)];
  const running = await startTask(second, { ...QUICK, prompt: 'go\nWAIT: 300' }, admin);
  const waiting = await startTask(first, { ...QUICK, prompt: 'go' }, admin);
  await waiting.until(({ data }) => data.phase === 'queued');
  await running.cancel();
  assert.equal((await waiting.result()).status, 'succeeded');
});
