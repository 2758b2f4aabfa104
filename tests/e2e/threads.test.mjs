// Threads, the queue, restarts, and agents added by configuration.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { test } from 'node:test';
import { anonymous, api, createSandbox, createTenant, createThread, docker, eventually, exec, modelRequests, otherTenant, restartStack, runTask, sh, startTask } from '../lib/index.mjs';

const { DATA_DIR, SANDBOXD_CONTAINER } = process.env;
const AGENTS = ['opencode', 'claude-code', 'codex'];
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';

const blank = async (t, owner, fields) => (await createSandbox(t, { template: 'blank', ...fields }, owner)).id;
const awaitFile = (name) => `RUN: until [ -e ${name} ]; do sleep 0.1; done`;
const sentWith = async (marker) => JSON.stringify((await modelRequests(marker)).map(({ body }) => body));
const isWorking = ({ data }) => data.phase === 'agent_running';

test('three agents work side by side on one workspace', async (t) => {
  const id = await blank(t, api, { limits: { memory_mb: 2048 } });
  const threads = await Promise.all(AGENTS.map((agent) => createThread(id, { agent, title: agent })));

  // Each waits for the files of all three, so none can finish unless all run at once.
  await Promise.all(
    threads.map(({ id: thread_id, agent }) =>
      runTask(id, {
        thread_id,
        prompt: [`first ${thread_id}`, `RUN: touch ${agent}`, ...AGENTS.map(awaitFile)].join('\n'),
        timeout_s: 120,
      }),
    ),
  );

  for (const thread of threads) {
    await t.test(`${thread.agent} takes an image, and its fork keeps only what came before`, async () => {
      const path = `/v1/sandboxes/${id}/threads/${thread.id}`;
      const { body: fork } = await api.post(`${path}/fork`, { title: 'fork' }, { expect: 201 });
      assert.deepEqual([fork.forked_from, fork.agent, fork.title], [thread.id, thread.agent, 'fork']);

      await runTask(id, { thread_id: thread.id, prompt: `second ${thread.id}`, images: [{ media_type: 'image/png', data: PIXEL }] });
      assert.match(await sentWith(`second ${thread.id}`), /image\/png/);
      await api.delete(path, { expect: 204 });
      await runTask(id, { thread_id: fork.id, prompt: `third ${fork.id}` });
      const history = await sentWith(`third ${fork.id}`);
      assert.deepEqual([history.includes(`first ${thread.id}`), history.includes(`second ${thread.id}`)], [true, false]);
      await api.delete(`/v1/sandboxes/${id}/threads/${fork.id}`, { expect: 204 });
    });
  }

  await t.test('ended threads keep their history, take no prompt and leave no process', async () => {
    const { body } = await api.get(`/v1/sandboxes/${id}/threads`, { expect: 200 });
    assert.deepEqual(body.threads.map(({ status }) => status), Array(6).fill('ended'));
    assert.equal((await api.get(`/v1/sandboxes/${id}/tasks?thread_id=${threads[0].id}`)).body.tasks.length, 2);
    await api.post(`/v1/sandboxes/${id}/tasks`, { thread_id: threads[0].id, prompt: 'more' }, { expect: 409 });
    await eventually(async () => (await exec(id, ['pgrep', '-f', 'opencode|claude|codex'])).exit_code === 1);
  });
});

test('prompts queue, and a kill of the control plane in mid-turn loses and repeats nothing', async (t) => {
  const id = await blank(t);
  const { id: thread_id } = await createThread(id, { agent: 'claude-code' });
  const first = await startTask(id, { thread_id, prompt: `go\nRUN: echo first >> log\n${awaitFile('go')}\nRUN: touch went\nSAY: over` });
  const dropped = await startTask(id, { thread_id, prompt: 'go\nRUN: echo dropped >> log' });
  const last = await startTask(id, { thread_id, prompt: 'go\nRUN: echo last >> log', timeout_s: 120 });
  assert.deepEqual([last.accepted.phase, last.accepted.waiting_for, last.accepted.queue_position], ['queued', 'thread', 2]);
  await dropped.cancel();
  await first.until(({ data }) => data.path?.startsWith('until'));

  const { workspace_mnt } = (await api.get(`/sandbox/${id}`)).body.row;
  await docker('kill', SANDBOXD_CONTAINER);
  await writeFile(`${workspace_mnt}/workspace/app/go`, '');
  await eventually(() => readFile(`${workspace_mnt}/workspace/app/went`));
  await docker('start', SANDBOXD_CONTAINER);
  await eventually(() => anonymous.get('/readyz', { expect: 200 }));

  const events = await first.events();
  assert.deepEqual(events.map((event) => event.id), [...events.keys()]);
  assert.deepEqual(
    events.filter(({ type, data }) => type === 'tool' && data.status === 'completed').map(({ data }) => data.path.split(' ')[0]),
    ['echo', 'until', 'touch'],
  );
  assert.equal(events.filter(({ data }) => data.phase === 'starting').length, 1);
  assert.equal(events.at(-1).data.agent_message_final, 'over');
  assert.deepEqual([(await dropped.result()).status, (await last.result()).status], ['cancelled', 'succeeded']);
  assert.equal(await sh(id, 'cat app/log'), 'first\nlast');
});

test('with an agent added by configuration, and memory for one', async (t) => {
  const source = await readFile(new URL('fixtures/acp-agent.mjs', import.meta.url), 'utf8');
  const row = { memory_mb: 100, apis: { openai: {} } };
  await writeFile(
    `${DATA_DIR}/agents.json`,
    JSON.stringify({
      toy: { ...row, command: ['node', '${home}/.toy.mjs'], files: { '.toy.mjs': source }, env: { GREETING: 'I am ${model}' } },
      absent: { ...row, command: ['no-such-agent'] },
    }),
  );
  await restartStack({ SANDBOXD_AGENTS_FILE: 'agents.json', SANDBOXD_AGENT_MEMORY_MB: 150, SANDBOXD_AGENT_IDLE_SECONDS: 1 });
  const id = await blank(t);

  await t.test('it runs, with its plan and a model name that stays text', async () => {
    const events = await (await startTask(id, { agent: 'toy', prompt: 'greet', model: '"${key}' })).events();
    assert.equal(events.at(-1).data.agent_message_final, 'I am "${key}');
    assert.deepEqual(events.find(({ type }) => type === 'plan').data.entries, [{ text: 'Greet', status: 'pending' }]);
  });

  await t.test('its flood is cut short, and the task still ends', async () => {
    const events = await (await startTask(id, { agent: 'toy', prompt: 'flood' })).events();
    assert.equal(events.at(-1).data.status, 'succeeded');
    assert.ok(events.some(({ type, data }) => type === 'notice' && /too much/.test(data.text)));
  });

  await t.test("history counts against its tenant's quota, which erases nothing", async (t) => {
    const { admin: owner, path } = await createTenant(t, { max_history_mb: 12, use_operator_providers: true, max_memory_mb: -1 });
    const usedMb = async () => (await api.get(path)).body.usage.history_mb;
    const S = `/v1/sandboxes/${await blank(t, owner)}`;
    const { body: thread } = await owner.post(`${S}/threads`, { agent: 'toy' }, { expect: 201 });
    const start = (prompt) => startTask(thread.sandbox_id, { thread_id: thread.id, checks: false, prompt }, owner);
    const eventsOf = async (sandbox, task) => (await owner.get(`${sandbox}/tasks/${task.id}/events`, { expect: 200 })).text.split('event: done')[0];
    const full = async (route, fields) => assert.match((await owner.post(`${S}/${route}`, fields, { expect: 403 })).body.error.message, /max_history_mb is 12/);

    const first = await start('flood');
    await first.result();
    const one = await usedMb();
    assert.ok(one === 8 || one === 9, `${one}`);
    await full('fork', { threads: true });
    await eventually(async () => assert.equal(await usedMb(), one));

    const [second, queued] = [await start('flood'), await start('greet')];
    assert.match((await queued.result()).error_message, /max_history_mb/);
    await full('tasks', { agent: 'toy', prompt: 'greet' });
    assert.ok((await eventsOf(S, first)).length > 7 << 20);

    await owner.delete(`${S}/tasks?before=${second.id}`, { expect: 204 });
    await owner.get(first.path, { expect: 404 });
    assert.equal((await (await start('greet')).result()).status, 'succeeded');

    await api.patch(path, { policy: { max_history_mb: 20 } }, { expect: 200 });
    const fork = `/v1/sandboxes/${(await owner.post(`${S}/fork`, { threads: true }, { expect: 201 })).body.id}`;
    const copies = (await owner.get(`${fork}/tasks`)).body.tasks;
    assert.deepEqual(copies.map(({ prompt }) => prompt), ['greet', 'greet', 'flood']);
    assert.ok((await eventsOf(fork, copies[2])) === (await eventsOf(S, second)));
    await owner.delete(fork, { expect: 204 });
    await owner.delete(`${S}/tasks`, { expect: 204 });
    assert.equal(await usedMb(), 0);
  });

  await t.test('its refusal fails the task, and a turn that is cut off says so', async () => {
    const stop = async (reason) => (await startTask(id, { agent: 'toy', prompt: `stop ${reason}` })).events();
    for (const reason of ['max_tokens', 'max_turn_requests', 'cancelled']) {
      const events = await stop(reason);
      assert.deepEqual([events.at(-1).data.status, events.at(-1).data.stop_reason], ['succeeded', reason]);
      assert.ok(events.some(({ type, data }) => type === 'notice' && /unfinished/.test(data.text)), reason);
    }
    const { status, failure_cause } = (await stop('refusal')).at(-1).data;
    assert.deepEqual([status, failure_cause], ['failed', 'refused']);
  });

  await t.test('a missing program is named', async () => {
    const result = await (await startTask(id, { agent: 'absent', prompt: 'greet' })).result();
    assert.equal(result.failure_cause, 'agent_unavailable');
    assert.match(result.error_message, /no-such-agent/);
  });

  await t.test('tenants take turns for the memory', async (t) => {
    const queue = async (sandbox, prompt, owner) =>
      startTask(sandbox, { thread_id: (await createThread(sandbox, { agent: 'toy' }, owner)).id, prompt }, owner);
    const running = await queue(id, 'hang');
    await running.until(isWorking);
    const mine = [await queue(id, 'hang'), await queue(id, 'greet')];
    const theirs = await queue(await blank(t, otherTenant), 'hang', otherTenant);

    const places = await Promise.all([theirs, ...mine].map((task) => task.get()));
    assert.deepEqual(places.map((task) => [task.waiting_for, task.queue_position]), [['memory', 1], ['memory', 2], ['memory', 3]]);
    await running.cancel();
    await theirs.until(isWorking);
    assert.equal((await mine[0].get()).queue_position, 1);
    await theirs.cancel();
    await mine[0].cancel();
    assert.equal((await mine[1].result()).status, 'succeeded');
  });

  await t.test('an idle agent is ended, and resumes its conversation', async () => {
    await runTask(id, { agent: 'claude-code', prompt: `before ${id}` });
    await eventually(async () => (await exec(id, ['pgrep', '-f', 'claude'])).exit_code === 1);
    await runTask(id, { agent: 'claude-code', prompt: `after ${id}` });
    await runTask(id, { agent: 'claude-code', prompt: `anew ${id}`, continue: false });
    assert.ok((await sentWith(`after ${id}`)).includes(`before ${id}`));
    assert.ok(!(await sentWith(`anew ${id}`)).includes(`before ${id}`));
  });
});
