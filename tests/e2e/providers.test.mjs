// Connecting model providers, and how each agent reports their refusals.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { before, test } from 'node:test';
import {
  api, createSandbox, modelRequests, otherTenant, request, restartStack, run, runTask, startTask,
} from '../lib/index.mjs';

const { MODEL_KEY, MODEL_URL, DATA_DIR, LAN_ADDRESS } = process.env;
const AGENTS = ['opencode', 'claude-code', 'codex'];
const LOCAL = '127.0.0.9';

const connect = (agent, fields, expect = 200) => otherTenant.post(`/v1/agents/${agent}/api-key`, fields, { expect });
const agents = async (owner = otherTenant) =>
  Object.fromEntries((await owner.get('/v1/agents', { expect: 200 })).body.providers.map((agent) => [agent.id, agent]));
const disconnectAll = () =>
  Promise.all(AGENTS.map((agent) => otherTenant.post(`/v1/agents/${agent}/disconnect`, {}, { expect: 204 })));

/** A provider on the host, as Ollama would be; resolves with its URL. */
async function localProvider(t, handler) {
  const server = http.createServer(handler).listen(0, LOCAL);
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://${LOCAL}:${server.address().port}`;
}

before(() => restartStack({ SANDBOXD_PRIVATE_ALLOW: `${new URL(MODEL_URL).hostname},${LOCAL}` }));

test('without a provider, a task is refused at once and told how to connect one', async (t) => {
  await disconnectAll();
  const { id } = await createSandbox(t, { template: 'blank' }, otherTenant);
  const { body } = await otherTenant.post(`/v1/sandboxes/${id}/tasks`, { prompt: 'hello' }, { expect: 409 });
  assert.match(body.error.message, /POST \/v1\/agents\/opencode\/api-key/);
  assert.deepEqual((await otherTenant.get(`/v1/sandboxes/${id}/threads`)).body.threads, []);
  assert.equal((await agents(api)).opencode.status, 'connected', "another tenant's provider is its own");
});

test("OpenCode's free tier is the operator's switch", async () => {
  await disconnectAll();
  const setFreeTier = (owner, on, expect) => owner.patch('/v1/settings', { agents: { opencode_free_tier: on } }, { expect });
  await setFreeTier(otherTenant, true, 403);
  assert.equal((await agents()).opencode.usable, false);
  await setFreeTier(api, true, 200);
  const { opencode, codex } = await agents();
  assert.deepEqual([opencode.usable, opencode.source, codex.usable], [true, 'free_tier', false]);
  await setFreeTier(api, false, 200);
});

test('a key is checked, shared with the agents that can use it, and never shown', async () => {
  await disconnectAll();
  const { body } = await connect('claude-code', { api_key: ` ${MODEL_KEY}\r\n` });
  assert.deepEqual([body.provider, body.status, body.method, body.checked], ['claude-code', 'connected', 'api_key', true]);
  assert.match((await connect('claude-code', { api_key: 'wrong' }, 400)).body.error, /refused this key/);

  const listed = await agents();
  assert.deepEqual(AGENTS.map((agent) => listed[agent].source), ['claude-code', 'claude-code', undefined]);
  assert.deepEqual(listed['claude-code'].models, ['claude-sonnet-4-6', 'gpt-5.5']);
  assert.ok(!JSON.stringify([body, listed]).includes(MODEL_KEY));
  const files = (await run('find', DATA_DIR, '-maxdepth', '2', '-name', '*.db*')).split('\n');
  for (const file of files) assert.ok(!(await readFile(file)).includes(MODEL_KEY), file);
});

test('a base URL is taken as people write it', async () => {
  for (const suffix of ['', '/', '/v1', '/v1/ ', '/v1/chat/completions']) {
    const { body } = await connect('opencode', { api_key: MODEL_KEY, base_url: MODEL_URL + suffix });
    assert.deepEqual([body.base_url, body.api, body.checked], [`${MODEL_URL}/v1`, 'openai', true]);
  }
});

test('bad fields are refused with their cause', async () => {
  await connect('nobody', { api_key: 'k' }, 404);
  for (const [agent, fields, cause] of [
    ['opencode', {}, /'api_key' is required/],
    ['opencode', { api_key: 'two\r\nlines' }, /printable/],
    ['opencode', { api_key: 'k', base_url: 'ftp://internet.test' }, /http:\/\/ or https/],
    ['opencode', { api_key: 'k', base_url: 'http://user:secret@internet.test' }, /user name/],
    ['opencode', { api_key: 'k', api: 'gemini' }, /'api'/],
    ['opencode', { base_url: MODEL_URL }, /needs an 'api_key'/],
    ['codex', { api_key: 'sk-ant-123' }, /cannot use a provider with the anthropic API/],
    ['opencode', { api_key: 'k', base_url: `http://${LAN_ADDRESS}` }, /SANDBOXD_PRIVATE_ALLOW/],
  ]) {
    assert.match((await connect(agent, fields, 400)).body.error, cause);
  }
});

test('a provider that does not answer is kept, marked unchecked', async (t) => {
  const base_url = await localProvider(t, (incoming) => incoming.socket.destroy());
  const { body } = await connect('codex', { api_key: 'k', base_url });
  assert.deepEqual([body.status, body.checked], ['connected', false]);
  assert.ok(body.check_error);
});

test('a keyless local provider serves a task with the model that it lists', async (t) => {
  const credentials = [];
  const base_url = await localProvider(t, async (incoming, response) => {
    credentials.push(incoming.headers.authorization);
    if (incoming.url === '/v1/models') return response.end('{"data":[{"id":"qwen3:8b"}]}');
    const headers = { authorization: `Bearer ${MODEL_KEY}` };
    const reply = await request(new URL(MODEL_URL).host, incoming.url, { body: await text(incoming), headers });
    response.writeHead(reply.status, { 'content-type': reply.headers['content-type'] }).end(reply.bytes);
  });
  await connect('opencode', { base_url });
  const { id } = await createSandbox(t, { template: 'blank' }, otherTenant);
  const result = await runTask(id, { prompt: `local ${id}\nSAY: hello` }, otherTenant);

  assert.equal(result.agent_message_final, 'hello');
  const [{ url, body }] = await modelRequests(`local ${id}`);
  assert.deepEqual([url, body.model], ['/v1/chat/completions', 'qwen3:8b']);
  assert.deepEqual(new Set(credentials), new Set([undefined]));
});

async function failsWithTheProvidersReason(t, agent) {
  const { id } = await createSandbox(t, { template: 'blank' });
  for (const [status, cause] of [[401, 'provider_auth'], [402, 'budget_exceeded'], [429, 'rate_limited'], [400]]) {
    // Left to their own retries, agents would run into this timeout.
    const task = await startTask(id, { agent, prompt: `go\nFAIL: ${status}`, timeout_s: 60 });
    const { failure_reason, failure_cause, error_message } = await task.result();
    assert.deepEqual([failure_reason, failure_cause], ['agent_error', cause], error_message);
    assert.match(error_message, new RegExp(status));
  }
  await runTask(id, { agent, prompt: 'again' });
}

async function failsByAnEventInTheStream(t) {
  const { id } = await createSandbox(t, { template: 'blank' });
  const task = await startTask(id, { agent: 'codex', prompt: 'go\nFAIL: 429 in the stream', timeout_s: 60 });
  const { failure_cause, error_message, tokens } = await task.result();
  assert.deepEqual([failure_cause, tokens.total], ['rate_limited', 0], error_message);
}

test("every agent fails with the provider's reason, and works again afterwards", { concurrency: true }, (t) =>
  Promise.all([
    ...AGENTS.map((agent) => t.test(agent, (t) => failsWithTheProvidersReason(t, agent))),
    t.test('also when it comes within a 200', failsByAnEventInTheStream),
  ]));
