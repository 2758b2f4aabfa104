// What only a cluster has: two nodes, two gateways, policies, and pods and nodes that go away.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import {
  api, createSandbox, eventually, exec, findModelProxy, kubectl, modelRequests, otherTenant, podOf, preview, restartStack, sh, stack,
} from '../lib/index.mjs';
import { GUEST_PORT, STATIC, gatewayAddresses, get, podsOf, reaches, sandboxOn, seenOutside, who } from './fixture.mjs';
import { SHARED } from './shared.mjs';

const { INTERNET_ADDRESS, LAN_ADDRESS } = process.env;
const patch = (id, fields, expect = 200) => api.patch(`/v1/sandboxes/${id}`, fields, { expect });

let onA, onB;

test('each node takes a sandbox', async () => {
  onA = await sandboxOn(null, 'a');
  onB = await sandboxOn(null, 'b');
  assert.deepEqual([(await podOf(onA)).spec.nodeName, (await podOf(onB)).spec.nodeName], ['a', 'b']);
});

const SIDE_BY_SIDE = {
  ...SHARED,

  async 'both gateways serve sandboxes on both nodes'() {
    const gateways = await gatewayAddresses();
    assert.equal(gateways.length, 2);
    for (const gateway of gateways) {
      for (const id of [onA, onB]) assert.equal(await who(id, `${gateway}:9091`), id);
    }
  },

  async 'a sandbox is locked down, and the control plane has few rights'() {
    assert.match(await sh(onA, 'cat /proc/self/status'), /^Uid:\s+1000[^]*^CapBnd:\s+0+$[^]*^NoNewPrivs:\s+1$[^]*^Seccomp:\s+2$/m);
    assert.match((await exec(onA, 'touch /.sandboxd/x /x; ls /var/run/secrets/kubernetes.io')).stderr, /Read-only[^]*Read-only[^]*No such file/);
    assert.equal(await sh(onA, 'test -e /dev/termination-log || test -x /root || echo closed'), 'closed');
    const can = (...what) => kubectl('auth', 'can-i', '--as', 'system:serviceaccount:sandboxd:sandboxd-control', ...what).catch(({ stdout }) => stdout.trim());
    const asked = [['create', 'pods'], ['create', 'pods', '--namespace', 'default'], ['get', 'secrets'], ['create', 'pods', '--subresource', 'exec']];
    assert.deepEqual(await Promise.all(asked.map((what) => can(...what))), ['yes', 'no', 'no', 'no']);
  },

  async 'what cannot work here is a 501, and shows in the capabilities'() {
    const { capabilities, runtime } = (await api.get('/v1/settings')).body;
    assert.deepEqual([runtime.engine, capabilities.pause, capabilities.stats, capabilities.network_isolation], ['kubernetes', false, false, false]);
    assert.equal(capabilities.snapshot_archives, false);
    assert.match((await api.post(`/v1/sandboxes/${onA}/pause`, {}, { expect: 501 })).text, /kubernetes runtime does not support pausing/);
    await api.get(`/v1/sandboxes/${onA}/stats`, { expect: 501 });
    await api.get('/v1/host/stats', { expect: 501 });
    assert.match((await patch(onA, { limits: { disk_mb: 20000 } }, 501)).text, /storage/);
    assert.equal((await get(onA)).limits.disk_mb, 2048);
  },

  async 'limits change in the running pod'() {
    const { metadata } = await podOf(onB);
    await patch(onB, { limits: { memory_mb: 5000, cpus: 1.5 } });
    const pod = await podOf(onB);
    assert.deepEqual([pod.metadata.uid, pod.status.containerStatuses[0].resources.limits], [metadata.uid, { cpu: '1500m', memory: '5000Mi' }]);
  },

  async 'the policies keep a sandbox from its neighbours and the cluster, and follow its egress mode'() {
    const [control] = await podsOf('control');
    const [gateway] = await gatewayAddresses();
    const closed = [[(await podOf(onB)).status.podIP, GUEST_PORT], [control.status.podIP, 9090], [control.status.podIP, 9092], [gateway, 9091], [LAN_ADDRESS, 80]];
    for (const [host, port] of closed) assert.equal(await reaches(onA, host, port), false, `${host}:${port}`);
    assert.ok(await reaches(onA, 'internet.test', 80));

    await patch(onA, { egress: { mode: 'allowlist', allow: ['internet.test'] } });
    await eventually(async () => !(await reaches(onA, INTERNET_ADDRESS, 80)));
    const status = (host) => sh(onA, `curl -s -o /dev/null -w '%{http_code}' http://${host}/`);
    assert.deepEqual([await status('internet.test'), await status('other.test')], ['200', '403']);
    await patch(onA, { egress: { mode: 'public' } });
    await eventually(() => reaches(onA, INTERNET_ADDRESS, 80));
  },

  async 'a secret bound to a host reaches it over TLS'() {
    const value = randomUUID();
    await api.put(`/v1/sandboxes/${onB}/secrets/KEY`, { value, hosts: ['internet.test'] }, { expect: 200 });
    await sh(onB, `curl -sS -H "Authorization: $KEY" https://internet.test/${onB} && node -e 'fetch("https://internet.test")'`);
    assert.equal((await seenOutside(onB))[0].headers.authorization, value);
  },

  async 'a deleted pod comes back with its files, and a deleted sandbox leaves nothing'(t) {
    const { id, workspace_mnt: claim } = (await api.post('/sandbox', { template: 'blank' }, { expect: 201 })).body;
    t.after(() => api.post(`/sandbox/${id}/purge`));
    await sh(id, 'echo kept > note');
    const { metadata } = await podOf(id);
    await kubectl('delete', 'pod', metadata.name, '--wait=false');
    await eventually(async () => (await podOf(id)).metadata.uid !== metadata.uid && (await get(id)).status === 'running');
    assert.equal(await sh(id, 'cat note'), 'kept');

    await kubectl('get', claim);
    await api.delete(`/v1/sandboxes/${id}`, { expect: 204 });
    await eventually(() => assert.rejects(kubectl('get', claim), /NotFound/));
    assert.equal(await podOf(id), undefined);
  },

  async 'usage and budgets add up across gateways'(t) {
    const { id } = await createSandbox(t, { template: 'blank' }, otherTenant);
    const { key } = await findModelProxy(id, otherTenant);
    const [first, second] = await gatewayAddresses();
    const usage = async () => (await otherTenant.get('/v1/usage', { expect: 200 })).body;
    const call = async (gateway, content, options = '') => {
      const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 1000, stream: true, messages: [{ role: 'user', content }] });
      const url = `http://${gateway}:9100/model/claude-code/v1/messages`;
      return (await exec(id, `curl -s -o /dev/null -w '%{http_code}' ${options} -H 'x-api-key: ${key}' ${url} --json '${body}'`, {}, otherTenant)).stdout;
    };
    const setBudget = (tokens) => api.patch('/v1/tenants/other', { policy: { max_tokens_per_month: tokens } }, { expect: 200 });
    const spent = (await usage()).this_month.tokens;
    t.after(() => setBudget(null));

    // The scripted model reports 120 tokens a call.
    await setBudget(spent + 300);
    for (const [index, gateway] of [first, second, first].entries()) {
      assert.equal(await call(gateway, 'hello'), '200');
      await eventually(async () => (await usage()).this_month.tokens === spent + 120 * (index + 1));
    }
    assert.deepEqual([await call(first, 'hello'), await call(second, 'hello')], ['402', '402']);

    // A call under way through one gateway claims what is left, so one through the other has to wait.
    await setBudget(spent + 600);
    const marker = randomUUID();
    const slow = call(first, `${marker}\nWAIT: 600`);
    await eventually(async () => (await modelRequests(marker)).length === 1);
    await patch(onA, {});
    assert.equal(await call(second, 'hello', '--max-time 2'), '000');
    await exec(id, ['pkill', '--exact', 'curl'], {}, otherTenant);
    await slow;
  },
};

test('on two nodes', { concurrency: true }, (t) => Promise.all(Object.entries(SIDE_BY_SIDE).map(([name, body]) => t.test(name, body))));

test('no sandbox starts where policies are ignored, while those that run outlast the restart', async (t) => {
  const { body: command } = await api.post(`/v1/sandboxes/${onA}/commands`, { cmd: 'sleep 600' }, { expect: 201 });
  await kubectl('label', 'namespace', 'sandboxd', 'policies=ignored');
  t.after(() => kubectl('label', 'namespace', 'sandboxd', 'policies-'));
  await restartStack({ 'networkPolicy.acceptUnenforced': false });
  await eventually(async () => assert.match((await api.get('/readyz', { expect: 503 })).text, /does not enforce NetworkPolicy/), { timeout: 120_000 });
  assert.match((await api.post('/v1/sandboxes', STATIC, { expect: 503 })).text, /acceptUnenforced/);
  assert.equal(await who(onB), onB);
  await api.delete(`/v1/sandboxes/${onA}/commands/${command.id}`, { expect: 204 });
});

test('where they are enforced it starts; the pool is claimed, and idle sandboxes lose their pods', async (t) => {
  for (const id of [onA, onB]) await patch(id, { idle_policy: 'always_on' });
  await restartStack({ 'networkPolicy.acceptUnenforced': false, SANDBOXD_POOL: 'static=1', SANDBOXD_IDLE_THRESHOLD_SECONDS: 5 });
  await eventually(async () => (await api.get('/v1/settings')).body.pool.static.ready === 1, { timeout: 180_000 });
  assert.equal((await api.get('/v1/settings')).body.capabilities.network_isolation, true);

  const before = (await podsOf('sandbox')).map(({ metadata }) => metadata.uid);
  const { id } = await createSandbox(t, { ...STATIC, env: { MINE: 'yes' }, limits: { memory_mb: 5000 }, idle_policy: 'always_on' });
  const pod = await podOf(id);
  assert.ok(before.includes(pod.metadata.uid));
  assert.equal(pod.spec.containers[0].resources.limits.memory, '5000Mi');
  await sh(id, 'echo -n $MINE > ~/workspace/app/public/who');

  await patch(id, { idle_policy: 'sleep' });
  await eventually(async () => (await get(id)).sleep === 'stopped' && !(await podOf(id)));
  assert.equal(await who(id), 'yes');
});

test('a lost node gives its sandboxes a clear status, while the others go on', async (t) => {
  await stack('node', 'b', 'stop');
  await eventually(async () => (await get(onB)).status !== 'running', { timeout: 180_000 });
  assert.match((await api.get(`/sandbox/${onB}`)).body.row.error_message, /node stopped answering/);
  assert.match((await api.post(`/v1/sandboxes/${onB}/start`, {}, { expect: 502 })).text, /node stopped answering/);

  // The Ingress and the scheduler learn of it in their own time.
  const visit = (id) => preview(id, '/who', { signal: AbortSignal.timeout(5000) });
  await eventually(async () => assert.equal((await visit(onB)).headers['x-wake-error'], 'start_failed'));
  await eventually(async () => assert.equal((await visit(onA)).text, onA));
  await eventually(async () => assert.match(await kubectl('get', 'node', 'b', '--output', 'jsonpath={.spec.taints}'), /NoSchedule/));
  assert.equal(await sh((await createSandbox(t, { template: 'blank' })).id, 'echo new'), 'new');

  await stack('node', 'b', 'start');
  await eventually(async () => assert.equal((await visit(onB)).text, onB), { timeout: 180_000 });
});
