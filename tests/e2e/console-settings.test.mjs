// Settings, the operator's pages and the installable app, in Chromium.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { look, openConsole, PHONE, pushTo } from '../lib/console.mjs';
import { api, client, createLogin, createTenant, eventually, logIn, PASSWORD, pushReceiver } from '../lib/index.mjs';
import { confirm, controls, submit } from './console-panels/controls.mjs';

test('an admin sets up an account, on a phone in the dark', async (t) => {
  const tenant = await createTenant(t);
  const login = await createLogin(tenant.id, 'admin');
  const page = await openConsole(t, { path: '/settings', login, viewport: PHONE, colorScheme: 'dark' });
  const { button, text, row } = controls(page);
  const show = (name) => page.getByRole('navigation', { name: 'Settings' }).getByRole('link', { name }).click();
  const get = async (path) => (await login.get(path, { expect: 200 })).body;

  await t.test('models', async () => {
    await login.post('/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY, base_url: process.env.MODEL_URL }, { expect: 200 });
    await page.reload();
    await button('Disconnect Claude Code').waitFor();
    assert.equal(await page.getByRole('link', { name: 'Defaults' }).count(), 0);
    await look(page, 'settings-models');
    await button('Disconnect Claude Code').click();
    await confirm(page, 'Disconnect');
    await button('Connect Claude Code').waitFor();
  });

  await t.test('agent sets keep their secrets through an edit', async () => {
    await show('Agent sets');
    await button('New set').click();
    await submit(page, { Name: 'house', 'MCP servers': '{oops' }, 'Save', /MCP servers must be JSON/);
    await look(page, 'settings-agent-set');
    await submit(page, { 'MCP servers': '{"desk":{"url":"https://internet.test/","headers":{"Key":"k"}}}' }, 'Save');
    await button('Edit house').click();
    await submit(page, { Instructions: 'Be brief.' }, 'Save');
    const { instructions, mcp_servers } = await get('/v1/agent-sets/house');
    assert.deepEqual([instructions, mcp_servers.desk.headers], ['Be brief.', { Key: null }]);
  });

  await t.test('git credentials', async () => {
    await show('Git');
    await text('No tokens yet').waitFor();
    await look(page, 'settings-git');
    await button('Add token').click();
    await submit(page, { Name: 'work', Token: ' ghp_pasted \t' }, 'Add');
    assert.equal((await get('/v1/git-credentials')).credentials[0].host, 'github.com');
  });

  await t.test('a key works until it is revoked', async () => {
    await show('API keys');
    await button('New key').click();
    await submit(page, { Name: 'deploy' }, 'Create');
    const key = client(await page.getByLabel('The new key').inputValue());
    await button('Done').click();
    await key.get('/v1/apps', { expect: 200 });
    await look(page, 'settings-keys');
    await button('Revoke deploy').click();
    await confirm(page, 'Revoke');
    await row('deploy').waitFor({ state: 'detached' });
    await key.get('/v1/apps', { expect: 401 });
  });

  await t.test('users, passwords, limits and the audit log', async () => {
    await show('Users');
    await button('Add user').click();
    await submit(page, { 'User name': 'colleague', Password: PASSWORD }, 'Save');
    await logIn({ tenant: tenant.id, username: 'colleague' });
    await look(page, 'settings-users');

    await show('Account');
    await button('Change password').click();
    await submit(page, { 'Current password': PASSWORD, 'New password': `${PASSWORD}!` }, 'Change');
    await logIn({ ...login.name, password: `${PASSWORD}!` });
    await text('This browser').waitFor();
    await look(page, 'settings-account');

    await show('Usage and limits');
    const { policy } = (await tenant.admin.get('/v1/tenant')).body;
    await page.getByRole('group', { name: 'Sandboxes' }).getByText(`of ${policy.max_sandboxes}`).waitFor();
    await look(page, 'settings-usage');
    await show('Audit log');
    await text('POST /v1/auth/password').waitFor();
  });
});

test('the operator', async (t) => {
  const page = await openConsole(t, { path: '/operator' });
  const { button, text, row, choose } = controls(page);

  await t.test('sees the host, usage and the audit log', async () => {
    await page.getByRole('group', { name: 'In use' }).getByText(/^[\d.]+ [MG]B$/).waitFor();
    await look(page, 'operator-host');
    await page.getByRole('link', { name: 'Usage' }).click();
    await page.getByLabel('Month').selectOption('1');
    await text('No model was called in that time').waitFor();
    await look(page, 'operator-usage');
    await page.getByRole('link', { name: 'Audit log' }).click();
    await row('POST /v1/users').first().waitFor();
    await look(page, 'operator-audit');
  });

  await t.test('makes, limits, suspends and deletes a tenant', async () => {
    const tenant = async () => (await api.get('/v1/tenants/acme')).body;
    await page.goto('/operator/tenants');
    await button('New tenant').click();
    await submit(page, { Id: 'acme', Name: 'Acme' }, 'Create');
    await button('Quotas of Acme').click();
    await look(page, 'operator-quotas');
    await submit(page, { Sandboxes: '3', 'Open streams': '' }, 'Save');
    assert.deepEqual((await tenant()).own_policy, { max_sandboxes: 3, max_streams: -1 });
    await choose('More for Acme', 'Suspend');
    await confirm(page, 'Suspend');
    await text('suspended').waitFor();
    await look(page, 'operator-tenants');
    await choose('More for Acme', 'Delete');
    await confirm(page, 'Delete');
    await row('Acme').waitFor({ state: 'detached' });
    await api.get('/v1/tenants/acme', { expect: 404 });
  });

  await t.test('changes a default', async () => {
    await page.goto('/settings/defaults');
    const section = page.getByRole('region', { name: 'Sleep' });
    await section.getByLabel('Sleep after').fill('5');
    await section.getByRole('button', { name: 'Save' }).click();
    await section.getByRole('alert').filter({ hasText: '60' }).waitFor();
    await section.getByLabel('Sleep after').fill('1234');
    await section.getByRole('button', { name: 'Save' }).click();
    await text('Saved.').waitFor();
    assert.equal((await api.get('/v1/settings')).body.lifecycle.idle_threshold_seconds, 1234);
    await look(page, 'settings-defaults');
  });
});

test('the console can be installed, subscribes, and shows what is pushed', async (t) => {
  const login = await createLogin('default');
  const page = await openConsole(t, { path: '/settings/notifications', login, permissions: ['notifications'] });
  const { button, text } = controls(page);
  const listed = async () => (await login.get('/v1/push-subscriptions')).body;

  // A real subscription would come from the browser maker's service.
  const { subscription } = pushReceiver('https://internet.test/push');
  await page.addInitScript((json) => {
    const made = { endpoint: json.endpoint, toJSON: () => json, unsubscribe: () => localStorage.removeItem('key') };
    PushManager.prototype.getSubscription = async () => (localStorage.getItem('key') ? made : null);
    PushManager.prototype.subscribe = async (options) => (localStorage.setItem('key', options.applicationServerKey), made);
  }, subscription);
  await page.reload();
  await button('Notify this browser').click();
  await text('This browser').waitFor();
  await look(page, 'settings-notifications');
  const { public_key, subscriptions } = await listed();
  assert.equal(await page.evaluate(() => localStorage.getItem('key')), public_key);

  await login.delete(`/v1/push-subscriptions/${subscriptions[0].id}`, { expect: 204 });
  await page.reload();
  await eventually(async () => (await listed()).subscriptions[0]?.endpoint === subscription.endpoint);

  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send('Page.getInstallabilityErrors');
  assert.deepEqual(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito'), []);

  const shown = await pushTo(page, { title: 'Shop', body: 'The agent has finished.', app_id: 'A', thread_id: 'T' });
  assert.deepEqual(shown, ['Shop', 'The agent has finished.', '/apps/A/chat?thread=T']);
});
