// Web Push, against a stand-in push service on loopback; and the streams of readings.
import assert from 'node:assert/strict';
import { createPublicKey, verify } from 'node:crypto';
import { test } from 'node:test';
import {
  api, createApp, createKey, createLogin, eventually, pushReceiver, restartStack, serve, startApp, startTask,
} from '../lib/index.mjs';

const PATH = '/v1/push-subscriptions';
const listed = async (owner) => (await owner.get(PATH, { expect: 200 })).body.subscriptions;

/** A subscription and its push service, which answers with `statuses` in turn and then with 201. */
async function subscribe(t, owner, statuses = []) {
  const { port, requests } = await serve(t, () => ({ status: statuses.shift() ?? 201 }));
  const origin = `http://localhost:${port}`;
  const { subscription, decrypt } = pushReceiver(`${origin}/send/device`);
  const { body: { id } } = await owner.post(PATH, subscription, { expect: 201 });
  const received = () => requests.map(({ bytes }) => decrypt(bytes));
  return {
    id,
    origin,
    requests,
    subscription,
    received,
    next: (type) => eventually(() => received().find((notification) => notification.type === type) ?? false),
    ping: () => owner.post(`${PATH}/${id}/test`, {}, { expect: 202 }),
  };
}

test('a private endpoint gets nothing until it is opened; then the request is signed with a lasting key', async (t) => {
  const user = await createLogin('default');
  const { public_key: publicKey } = (await user.get(PATH, { expect: 200 })).body;
  const device = await subscribe(t, user);
  const { body } = await user.post(PATH, pushReceiver('http://127.0.0.1:9/').subscription, { expect: 400 });
  assert.match(body.error.message, /SANDBOXD_PRIVATE_ALLOW/);
  await device.ping();
  assert.match(await eventually(async () => (await listed(user))[0].last_error ?? false), /not public/);
  assert.deepEqual(device.requests, []);

  await restartStack({ SANDBOXD_PRIVATE_ALLOW: `127.0.0.1,${new URL(process.env.MODEL_URL).hostname}` });
  await device.ping();
  await device.next('push.test');
  const [{ headers }] = device.requests;
  assert.equal(headers['content-encoding'], 'aes128gcm');
  assert.ok(headers.ttl > 0);

  const [, header, claims, signature, sentKey] = headers.authorization.match(/^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/);
  assert.equal(sentKey, publicKey);
  const point = Buffer.from(publicKey, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((part) => part.toString('base64url'));
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
  assert.ok(verify('sha256', Buffer.from(`${header}.${claims}`), { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(signature, 'base64url')));
  assert.equal(JSON.parse(Buffer.from(header, 'base64url')).alg, 'ES256');
  const { aud, exp, sub } = JSON.parse(Buffer.from(claims, 'base64url'));
  assert.equal(aud, device.origin);
  assert.match(sub, /^https:\/\/console\./);
  assert.ok(exp > Date.now() / 1000 && exp < Date.now() / 1000 + 86400);
});

test('decisions and results reach those of the tenant who have no tab open', async (t) => {
  const [away, watching, stranger] = await Promise.all(['default', 'default', 'other'].map((tenant) => createLogin(tenant)));
  const [phone, ...silent] = await Promise.all([away, watching, stranger].map((user) => subscribe(t, user)));
  const streams = await Promise.all([watching, await createKey(away)].map((caller) => caller.stream('GET', '/v1/events')));
  t.after(() => streams.forEach((stream) => stream.destroy()));

  const app = await createApp(t, { name: 'Café "plans"', runtime_preset: 'static' });
  const id = await startApp(app);
  const task = await startTask(id, { agent: 'claude-code', prompt: 'go\nRUN: touch asked', permissions: 'ask', checks: false });
  const decision = await task.until(({ type }) => type === 'decision');
  assert.deepEqual(await phone.next('decision.needed'), {
    type: 'decision.needed',
    title: app.name,
    body: 'The agent needs your decision.',
    app_id: app.id,
    sandbox_id: id,
    thread_id: task.accepted.thread_id,
  });
  await api.post(`${task.path}/decisions/${decision.id}`, { allow: true }, { expect: 204 });
  await phone.next('task.completed');

  // A queue keeps its order, so anything sent before would have come first.
  for (const device of silent) {
    await device.ping();
    await device.next('push.test');
    assert.equal(device.received().length, 1);
  }
});

test('a subscription is one user\'s, and ends when it is gone, replaced or logged out', async (t) => {
  const [user, colleague] = await Promise.all([createLogin('default'), createLogin('default', 'admin')]);
  for (const status of [404, 410]) {
    await (await subscribe(t, user, [status])).ping();
    await eventually(async () => (await listed(user)).length === 0);
  }

  const device = await subscribe(t, user);
  assert.deepEqual(await listed(colleague), []);
  await colleague.delete(`${PATH}/${device.id}`, { expect: 404 });
  await colleague.delete(`/v1/webhooks/${device.id}`, { expect: 404 });
  const { body: again } = await user.post(PATH, device.subscription, { expect: 201 });
  assert.deepEqual(await listed(user), [again]);

  const damaged = { ...device.subscription, keys: { ...device.subscription.keys, p256dh: `B${'A'.repeat(86)}` } };
  assert.match((await user.post(PATH, damaged, { expect: 400 })).body.error.message, /p256dh/);

  const key = await createKey(user);
  assert.equal((await listed(key)).length, 1);
  await user.post('/v1/auth/logout', {}, { expect: 204 });
  assert.deepEqual(await listed(key), []);
});

test('readings of a sandbox and of the host keep coming, and wake nothing', async (t) => {
  const id = await startApp(await createApp(t, { runtime_preset: 'static' }));
  for await (const { json } of await api.events('/v1/host/stats/events')) {
    assert.ok(json.sandboxes.running >= 1 && json.memory_available_mb <= json.memory_total_mb);
    break;
  }

  let stopped = false;
  for await (const { json } of await api.events(`/v1/sandboxes/${id}/stats/events`)) {
    if (stopped && json.memory_bytes === 0) break;
    if (stopped) continue;
    assert.ok(json.memory_bytes > 0);
    stopped = Boolean(await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 }));
  }
  assert.ok(stopped);
  await api.get(`/v1/sandboxes/${id}/files/watch?wake=false`, { expect: 503 });
  assert.equal((await api.get(`/v1/sandboxes/${id}`, { expect: 200 })).body.status, 'stopped');
});
