// Metering and budgets in the model proxy. The scripted model reports 100 input and 20 output tokens a call.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { api, createSandbox, docker, eventually, exec, findModelProxy, modelRequests, otherTenant, restartStack, runTask, sh, startTask } from '../lib/index.mjs';

const { GATEWAY_CONTAINER, SANDBOXD_CONTAINER, MODEL_KEY, MODEL_URL } = process.env;
const APIS = {
  messages: (text) => ({ model: 'claude-sonnet-4-6', max_tokens: 1000, messages: [{ role: 'user', content: text }] }),
  'chat/completions': (text) => ({ model: 'gpt-5.5', messages: [{ role: 'user', content: text }] }),
  responses: (text) => ({ model: 'gpt-5.5', input: text }),
};

const user = randomUUID();
const { id } = await createSandbox(null, { egress: { mode: 'none' }, project: { id: user, user_id: user } }, otherTenant);
const task = (fields) => ({ agent: 'claude-code', checks: false, ...fields });
const proxy = await findModelProxy(id, otherTenant);

const usage = async (query = {}) => (await otherTenant.get(`/v1/usage?${new URLSearchParams({ sandbox_id: id, ...query })}`, { expect: 200 })).body;

function curl(path, body, args = '') {
  const url = `${proxy.url}/${path === 'messages' ? 'claude-code' : 'codex'}/v1/${path}`;
  return `curl -sSN -w '\\n%{http_code}' -H 'x-api-key: ${proxy.key}' ${args} ${url} --json '${body}'`;
}

async function call(path, text, fields = {}, args = '') {
  const { stdout } = await exec(id, curl(path, JSON.stringify({ ...APIS[path](text), ...fields }), args), {}, otherTenant);
  return { status: Number(stdout.slice(-3)), text: stdout.slice(0, -4) };
}

/** What `action` adds to the usage, once that is so many calls. */
async function added(calls, action) {
  const { total: before } = await usage();
  await action();
  const { total } = await eventually(async () => {
    const now = await usage();
    return now.total.calls >= before.calls + calls && now;
  });
  return Object.fromEntries(Object.entries(total).map(([name, sum]) => [name, Number((sum - before[name]).toFixed(9))]));
}

const setPolicy = (policy) => api.patch('/v1/tenants/other', { policy }, { expect: 200 });
function withPolicy(t, policy) {
  t.after(() => setPolicy(Object.fromEntries(Object.keys(policy).map((name) => [name, null]))));
  return setPolicy(policy);
}
const leaveTokens = async (t, left) => withPolicy(t, { max_tokens_per_month: (await usage()).this_month.tokens + left });

test("a task's tokens are the proxy's count", async () => {
  // The agent also asks for a title.
  const calls = (await modelRequests(id)).length;
  const { cost, ...tokens } = proxy.task.tokens;
  assert.deepEqual(tokens, { input: 100 * calls, output: 20 * calls, reasoning: 0, cache_read: 0, cache_write: 0, total: 120 * calls });
  assert.equal(cost, (6 * calls) / 10000);
  assert.deepEqual((await usage({ group_by: 'task' })).groups.map(({ key, total }) => [key, total]), [[proxy.task.id, 120 * calls]]);
});

test('all three APIs are metered, streamed, whole and compressed', async () => {
  for (const path of Object.keys(APIS)) {
    const sums = await added(6, async () => {
      for (const stream of [true, false]) {
        for (const prompt of ['hello', 'ENCODING: gzip', 'ENCODING: deflate']) {
          assert.match((await call(path, prompt, { stream })).text, /Done\./);
        }
      }
      assert.equal((await call(path, 'FAIL: 500')).status, 500);
      assert.equal((await call(path, 'FAIL: 429 in the stream', { stream: true })).status, 200);
    });
    const cost = path === 'messages' ? 0.0036 : 0.0066;
    assert.deepEqual([sums.calls, sums.estimated_calls, sums.input, sums.output, sums.cost], [6, 0, 600, 120, cost], path);
  }
});

test('hiding the usage does not work', async () => {
  const chat = { stream: true, stream_options: { include_usage: false } };
  assert.equal((await added(1, () => call('chat/completions', 'hello', chat, "-H 'Transfer-Encoding: chunked'"))).total, 120);

  const unread = await added(1, async () => assert.equal((await call('responses', 'ENCODING: br')).status, 502));
  assert.deepEqual([unread.estimated_calls, unread.input > 0], [1, true]);

  const mark = randomUUID();
  for (const rest of ['"model":"b"', '"Model":"b"', '"mod\\u0065l":"b"', '"background":true', '"n":1}{"model":"b"']) {
    assert.match(await sh(id, curl('responses', `{"model":"gpt-5.5","input":"${mark}",${rest}}`), {}, otherTenant), /400$/, rest);
  }
  assert.equal((await call('responses', mark, {}, "-H 'Content-Encoding: gzip'")).status, 400);
  assert.deepEqual(await modelRequests(mark), []);
});

test('an aborted stream counts', async () => {
  for (const [path, least] of [['messages', 100], ['chat/completions', 1000], ['responses', 1000]]) {
    const body = JSON.stringify({ ...APIS[path](`WAIT: 60\n${'word '.repeat(800)}`), stream: true });
    const abort = `rm -f /tmp/out; ${curl(path, body)} > /tmp/out & until [ -s /tmp/out ]; do sleep 0.02; done; kill $!`;
    const sums = await added(1, () => sh(id, abort, {}, otherTenant));
    assert.ok(sums.input >= least && sums.input < least + 50, `${path}: ${JSON.stringify(sums)}`);
  }
});

test('a whole answer that is abandoned counts as its max_tokens', async () => {
  const sums = await added(1, () => call('messages', 'WAIT: 60', {}, '--max-time 2'));
  assert.deepEqual([sums.estimated_calls, sums.output], [1, 1000]);
});

test("a spent month is a 402 in the provider's format", async (t) => {
  await leaveTokens(t, 200);
  for (const status of [200, 200, 402]) assert.equal((await call('messages', 'hello')).status, status);
  const anthropic = JSON.parse((await call('messages', 'hello')).text);
  assert.deepEqual([anthropic.type, anthropic.error.type], ['error', 'billing_error']);
  assert.match(anthropic.error.message, /this month's budget of \d+ tokens is spent/);
  assert.equal(JSON.parse((await call('responses', 'hello')).text).error.code, 'insufficient_quota');
});

test('parallel streams pass a budget by no more than one call', async (t) => {
  await leaveTokens(t, 300);
  const one = curl('messages', JSON.stringify({ ...APIS.messages('WAIT: 0.2'), stream: true }), '-o /dev/null');
  const statuses = await sh(id, `for i in $(seq 20); do ${one} & done; wait`, {}, otherTenant);
  assert.deepEqual(statuses.match(/\d{3}/g).sort(), [...Array(3).fill('200'), ...Array(17).fill('402')]);
});

test('under a cap on money a model needs a price, which the operator can set', async (t) => {
  const setPrice = (price, expect = 200) => api.patch('/v1/prices', { prices: { 'Local/Model': price } }, { expect });
  const local = { model: 'local/model' };
  assert.equal((await added(1, () => call('responses', 'hello', local))).unpriced_calls, 1);

  await withPolicy(t, { max_cost_per_month: (await usage()).this_month.cost + 1 });
  const mark = randomUUID();
  for (const fields of [local, { service_tier: 'priority' }, { models: ['gpt-5.5-pro'] }]) {
    const { status, text } = await call('responses', mark, fields);
    assert.deepEqual([status, /has no price/.test(text)], [402, true]);
  }
  assert.deepEqual(await modelRequests(mark), []);

  assert.match((await setPrice({ input: 1 }, 400)).body.error.message, /local\/model.*'output'/);
  await otherTenant.patch('/v1/prices', { prices: {} }, { expect: 403 });
  t.after(() => setPrice(null));
  assert.equal((await setPrice({ input: 5000, output: 25000 })).body.prices['local/model'].edited, true);
  assert.equal((await added(1, () => call('responses', 'hello', local))).cost, 1);
  assert.match((await call('responses', 'hello', local)).text, /US dollars is spent/);
});

test("a task ends at its own budget or its tenant's, whatever its calls name", async (t) => {
  const end = async (fields) => (await startTask(id, task(fields), otherTenant)).result();
  for (const agent of ['opencode', 'codex', 'claude-code']) {
    const own = await end({ agent, prompt: 'RUN: true\nRUN: true\nRUN: true', budget: { tokens: 200 } });
    assert.deepEqual([own.status, own.failure_cause, own.tokens.total], ['failed', 'budget_exceeded', 240], agent);
  }

  await withPolicy(t, { max_cost_per_task: 0.002 });
  const aside = curl('messages', JSON.stringify(APIS.messages('hello')));
  const capped = await end({ prompt: `RUN: for i in 1 2 3; do ${aside}; done`, budget: { cost: 5 } });
  assert.deepEqual([capped.failure_cause, capped.tokens.cost], ['budget_exceeded', 0.0024]);
  assert.match((await call('messages', 'hello')).text, /this call belongs to none/);
  await otherTenant.post(`/v1/sandboxes/${id}/tasks`, task({ prompt: 'p', budget: { dollars: 1 } }), { expect: 400 });
});

test("the operator's key serves a tenant only if granted", async (t) => {
  const connect = (name, fields) => otherTenant.post(`/v1/agents/${name}/api-key`, { api_key: MODEL_KEY, base_url: MODEL_URL, ...fields });
  t.after(() => connect('claude-code', { api: 'anthropic' }));
  await otherTenant.post('/v1/agents/claude-code/disconnect', {}, { expect: 204 });
  assert.equal((await call('messages', 'hello')).status, 403);

  await withPolicy(t, { use_operator_providers: true });
  const sums = await added(1, () => runTask(id, task({ prompt: 'hello' }), otherTenant));
  assert.equal((await usage({ key_owner: 'operator' })).total.total, sums.total);
  const shown = (await otherTenant.get('/v1/agents')).body.providers.find((each) => each.id === 'claude-code');
  assert.deepEqual([shown.source, shown.base_url], ['operator', undefined]);

  await setPolicy({ use_operator_providers: false });
  assert.equal((await call('messages', 'hello')).status, 403);
});

test('with the control plane down, budgets hold and each call is counted once', async (t) => {
  await leaveTokens(t, 300);
  const mark = randomUUID();
  const one = curl('messages', JSON.stringify(APIS.messages(mark)), '-o /dev/null');
  const container = (await docker('ps', '--quiet', '--filter', `label=sandboxd.id=${id}`)).trim();
  const inside = async (times) => (await docker('exec', container, 'bash', '-c', `for i in $(seq ${times}); do ${one}; done`)).match(/\d{3}/g);

  const sums = await added(3, async () => {
    assert.deepEqual(await inside(1), ['200']);
    await docker('kill', SANDBOXD_CONTAINER);
    assert.deepEqual(await inside(3), ['200', '200', '402']);
    await docker('stop', GATEWAY_CONTAINER);
    await restartStack();
  });
  assert.deepEqual([sums.calls, sums.total], [3, 360]);
  assert.equal((await call('messages', 'hello')).status, 402);
});

test('usage is reported by tenant, external user and date', async () => {
  const { total, to } = await usage();
  const byUser = await otherTenant.get(`/v1/usage?external_user_id=${user}&group_by=external_user`, { expect: 200 });
  assert.deepEqual(byUser.body.groups, [{ key: user, ...total }]);
  assert.equal((await api.get(`/v1/usage?sandbox_id=${id}`)).body.total.calls, 0);
  assert.equal((await usage({ from: '2020-01-01', to: '2020-12-31' })).total.calls, 0);
  assert.equal((await usage({ from: '2020-01-01', to })).total.calls, total.calls);

  const page = await usage({ group_by: 'task', limit: 1 });
  const rest = await usage({ group_by: 'task', cursor: page.next_cursor });
  assert.deepEqual([...page.groups, ...rest.groups], (await usage({ group_by: 'task' })).groups);

  const { tenants } = (await api.get('/v1/usage/tenants', { expect: 200 })).body;
  assert.deepEqual(tenants.find(({ tenant }) => tenant === 'other').total, (await otherTenant.get('/v1/usage')).body.total);
  await otherTenant.get('/v1/usage/tenants', { expect: 403 });
  for (const query of ['from=2027-02-30', 'to=yesterday', 'from=2027-02-02&to=2027-02-01', 'group_by=colour']) {
    await api.get(`/v1/usage?${query}`, { expect: 400 });
  }
});
