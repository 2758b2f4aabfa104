// Imported subscription logins, against a stand-in token endpoint.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createSandbox, createTenant, eventually, modelRequests, restartStack, runTask, serve, sh } from '../lib/index.mjs';

const { MODEL_KEY, MODEL_URL } = process.env;
const jwt = (exp) => ['{}', JSON.stringify({ exp }), 'signature'].map((part) => Buffer.from(part).toString('base64url')).join('.');
const FILES = {
  'claude-code': (refreshToken, expiresAt) => ({ claudeAiOauth: { accessToken: 'first-access', refreshToken, expiresAt } }),
  codex: (refresh_token, expiresAt) => ({ tokens: { access_token: jwt(Math.floor(expiresAt / 1000)), refresh_token, account_id: 'account-7' } }),
};
const CLIENTS = { 'claude-code': '9d1c250a-e61b-44d9-88ed-5944d1962f5e', codex: 'app_EMoamEEZ73f0CkXaXp7hrann' };

test('subscription logins', async (t) => {
  // Each refresh token has its answers, and is refused once they are used up.
  const answers = {};
  const { port, requests } = await serve(t, ({ text }) => answers[JSON.parse(text).refresh_token]?.shift() ?? { status: 400 });
  const grant = (access_token, refresh_token, expires_in) => ({ status: 200, json: { access_token, refresh_token, expires_in } });
  const settings = {
    SANDBOXD_ANTHROPIC_TOKEN_URL: `http://127.0.0.1:${port}/claude-code`,
    SANDBOXD_OPENAI_TOKEN_URL: `http://127.0.0.1:${port}/codex`,
    SANDBOXD_CHATGPT_BASE_URL: `${MODEL_URL}/v1`,
  };
  await restartStack(settings);
  const { admin } = await createTenant(t);
  const { id } = await createSandbox(null, { template: 'blank' }, admin);
  const state = async (agent) => (await admin.get('/v1/agents')).body.providers.find(({ id }) => id === agent);
  const importLogin = (agent, token, expiresAt, expect, fields) => {
    const credentials = `\uFEFF${JSON.stringify(FILES[agent](token, expiresAt), null, 2).replaceAll('\n', '\r\n')}`;
    return admin.post(`/v1/agents/${agent}/import`, { credentials, ...fields }, { expect });
  };

  await t.test('a login that has run out is refreshed at once, and again through an outage and a restart', async () => {
    for (const agent of Object.keys(FILES)) {
      answers[`${agent}-refresh-1`] = [grant('short-lived', `${agent}-refresh-2`, 1)];
      answers[`${agent}-refresh-2`] = Array(100).fill({ status: 503 });
      const { body, text } = await importLogin(agent, `${agent}-refresh-1`, 1000, 200, agent === 'codex' && { model: 'gpt-5.5' });
      assert.deepEqual([body.provider, body.status, body.method, body.checked], [agent, 'connected', 'oauth', true]);
      assert.doesNotMatch(text, /refresh|short-lived/);
      const sent = JSON.parse(requests.find(({ url }) => url === `/${agent}`).text);
      assert.deepEqual(sent, { grant_type: 'refresh_token', refresh_token: `${agent}-refresh-1`, client_id: CLIENTS[agent] });
    }
    for (const agent of Object.keys(FILES)) await eventually(async () => assert.match((await state(agent)).check_error, /503/));
    await restartStack(settings);
    for (const agent of Object.keys(FILES)) answers[`${agent}-refresh-2`] = [grant(MODEL_KEY, `${agent}-refresh-3`, 3600)];
    for (const agent of Object.keys(FILES)) await eventually(async () => (await state(agent)).checked);
  });

  await t.test('the agents work on the new token, which the sandbox never sees', async () => {
    const headersOf = async (agent) => {
      await runTask(id, { agent, prompt: `${agent} in ${id}`, checks: false }, admin);
      const { headers } = (await modelRequests(`${agent} in ${id}`)).at(-1);
      assert.deepEqual([headers.authorization, headers['x-api-key']], [`Bearer ${MODEL_KEY}`, undefined]);
      return headers;
    };
    assert.match((await headersOf('claude-code'))['anthropic-beta'], /oauth-2025-04-20/);
    assert.equal((await headersOf('codex'))['chatgpt-account-id'], 'account-7');
    const environments = await sh(id, 'cat /proc/[0-9]*/environ 2>/dev/null | tr "\\0" "\\n"', {}, admin);
    assert.match(environments, /CLAUDE_CODE_OAUTH_TOKEN=.*placeholder/);
    assert.doesNotMatch(environments, new RegExp(`${MODEL_KEY}|-refresh-`));
    assert.equal((await state('opencode')).usable, false);
  });

  await t.test('a bad or ended login changes nothing, and a fresh one is not refreshed', async () => {
    const before = await state('codex');
    assert.match((await importLogin('codex', 'revoked', 1000, 400)).text, /log in again/);
    const wrong = { credentials: JSON.stringify(FILES['claude-code']('x', 1)) };
    assert.match((await admin.post('/v1/agents/codex/import', wrong, { expect: 400 })).text, /auth\.json/);
    await admin.post('/v1/agents/opencode/import', wrong, { expect: 400 });
    assert.deepEqual(await state('codex'), before);

    const count = requests.length;
    for (const agent of Object.keys(FILES)) await importLogin(agent, 'unused', Date.now() + 3600_000, 200);
    assert.equal(requests.length, count);
  });

  await t.test('a login that is revoked later says so', async () => {
    answers.last = [grant('short-lived', 'revoked', 1)];
    await importLogin('claude-code', 'last', 1000, 200);
    await eventually(async () => assert.match((await state('claude-code')).check_error, /log in again/));
    assert.equal((await state('claude-code')).status, 'needs_login');
  });
});
