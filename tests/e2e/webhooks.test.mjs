// Webhooks, against a receiver on loopback.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { test } from 'node:test';
import {
  api, createLogin, createSandbox, createTenant, eventually, otherTenant, restartStack, serve, startTask,
} from '../lib/index.mjs';

const OPENED = { SANDBOXD_PRIVATE_ALLOW: `127.0.0.1,${new URL(process.env.MODEL_URL).hostname}` };

const sign = (secret, id, time, body) =>
  `v1,${createHmac('sha256', Buffer.from(secret.replace('whsec_', ''), 'base64')).update(`${id}.${time}.${body}`).digest('base64')}`;

/** A webhook and its receiver, which answers with `statuses` in turn and then with 204. */
async function subscribe(t, owner, fields = {}, statuses = []) {
  const { port, requests } = await serve(t, () => ({ status: statuses.shift() ?? 204 }));
  const { body: webhook } = await owner.post('/v1/webhooks', { url: `http://localhost:${port}/in`, ...fields }, { expect: 201 });
  const path = `/v1/webhooks/${webhook.id}`;
  t.after(() => owner.delete(path));

  const received = () =>
    requests.map(({ headers, text }) => {
      assert.equal(headers['webhook-signature'], sign(webhook.secret, headers['webhook-id'], headers['webhook-timestamp'], text));
      assert.ok(Math.abs(headers['webhook-timestamp'] - Date.now() / 1000) < 300);
      return { id: headers['webhook-id'], ...JSON.parse(text) };
    });
  return {
    path,
    port,
    received,
    next: (type) => eventually(() => received().find((event) => event.type === type) ?? false),
    ping: () => owner.post(`${path}/test`, {}, { expect: 202 }),
    latest: async () => (await owner.get(`${path}/deliveries`, { expect: 200 })).body.deliveries[0],
    get: async () => (await owner.get('/v1/webhooks', { expect: 200 })).body.webhooks.find(({ id }) => id === webhook.id),
  };
}

test("these tests sign as the specification's example does", () => {
  assert.equal(
    sign('whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'msg_p5jXN8AQM9LWM0D4loKWxJek', 1614265330, '{"test": 2432232314}'),
    'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  );
});

test('a private address gets nothing until it is opened, and the retry survives that restart', async (t) => {
  const hook = await subscribe(t, api);
  const { body } = await api.post('/v1/webhooks', { url: `http://127.0.0.1:${hook.port}/` }, { expect: 400 });
  assert.match(body.error.message, /SANDBOXD_PRIVATE_ALLOW/);

  await hook.ping();
  const refused = await eventually(async () => (await hook.latest()).attempts > 0 && hook.latest());
  assert.equal(refused.status, 'pending');
  assert.match(refused.last_error, /not public/);
  assert.deepEqual(hook.received(), []);

  await restartStack(OPENED);
  assert.equal((await hook.next('webhook.test')).id, refused.event_id);
});

test('each webhook hears of its own tenant and types, and the one for all hears of both', async (t) => {
  const tasks = await subscribe(t, api, { events: ['task.completed', 'decision.*'] });
  const others = await subscribe(t, otherTenant);
  const all = await subscribe(t, api, { all_tenants: true, events: ['sandbox.started'] });

  const { id } = await createSandbox(t, { template: 'blank' });
  const task = await startTask(id, { agent: 'claude-code', permissions: 'ask', prompt: 'RUN: touch made' });
  const { data } = await tasks.next('decision.needed');
  await api.post(`${task.path}/decisions/${data.payload.decision_id}`, { allow: true }, { expect: 204 });
  const finished = await tasks.next('task.completed');
  assert.deepEqual([finished.data.task_id, finished.data.sandbox_id, finished.data.payload.status], [task.id, id, 'succeeded']);
  await tasks.next('decision.closed');
  assert.equal(tasks.received().length, 3);

  const theirs = await createSandbox(t, { template: 'blank' }, otherTenant);
  await others.next('sandbox.started');
  assert.deepEqual([...new Set(others.received().map(({ data }) => data.sandbox_id))], [theirs.id]);
  await eventually(() => assert.deepEqual(all.received().map(({ data }) => data.tenant), ['default', 'other']));

  await otherTenant.delete(tasks.path, { expect: 404 });
  await otherTenant.post('/v1/webhooks', { url: `http://localhost:${others.port}/`, all_tenants: true }, { expect: 403 });
  const admin = await createLogin('default', 'admin');
  await admin.patch(all.path, { enabled: false }, { expect: 404 });
  assert.doesNotMatch((await admin.get('/v1/webhooks', { expect: 200 })).text, /whsec_|"all_tenants":true/);
});

test('a failure is retried with the same id, and 410 switches the webhook off', async (t) => {
  const hook = await subscribe(t, api, { events: ['none.*'] }, [500, 200, 410]);
  await hook.ping();
  await eventually(async () => (await hook.latest()).status === 'delivered');
  const [first, second] = hook.received();
  assert.deepEqual(second, first);

  await hook.ping();
  await eventually(async () => (await hook.latest()).status === 'failed');
  assert.equal((await hook.get()).enabled, false);
  await api.patch(hook.path, { enabled: true }, { expect: 200 });
  await hook.ping();
  await eventually(() => hook.received().length === 4);
});

test('a full queue drops its oldest, and counts them', async (t) => {
  const hook = await subscribe(t, api, { enabled: false });
  for (let batch = 0; batch < 101; batch++) await Promise.all(Array.from({ length: 10 }, hook.ping));
  const { pending, dropped } = await hook.get();
  assert.deepEqual([pending, dropped, hook.received().length], [1000, 10, 0]);

  await api.patch(hook.path, { enabled: true }, { expect: 200 });
  await eventually(async () => (await hook.get()).pending === 0);
  assert.equal(new Set(hook.received().map(({ id }) => id)).size, 1000);
});

test('bad fields are refused by name, and a tenant has at most 10', async (t) => {
  const { admin } = await createTenant(t);
  const { port } = await serve(t, () => ({ status: 204 }));
  const url = `http://localhost:${port}/`;
  const bad = [
    [{}, /'url'/], [{ url: 'not a URL' }, /'url'/], [{ url: url.replace('//', '//me:pw@') }, /user name/],
    [{ url, events: [] }, /'events'/], [{ url, events: ['Task done'] }, /'events'/], [{ url, secret: 'x' }, /secret/],
  ];
  for (const [fields, message] of bad) {
    assert.match((await admin.post('/v1/webhooks', fields, { expect: 400 })).body.error.message, message);
  }
  for (let count = 0; count < 10; count++) await admin.post('/v1/webhooks', { url, enabled: false }, { expect: 201 });
  assert.match((await admin.post('/v1/webhooks', { url })).body.error.message, /10 webhooks/);
});
