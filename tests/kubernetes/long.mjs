// The cluster's slower tests.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { makeCertificate, requestOverTls } from '../lib/certificates.mjs';
import {
  api, client, createSandbox, eventually, exec, kubectl, otherTenant, podOf, preview, previewHost, request, restartStack, run, runTask, sh, stack,
} from '../lib/index.mjs';
import { viewOf } from '../lib/populate.mjs';
import { GUEST_PORT, SHUT_FILES, STATIC, gatewayAddresses, get, podsOf, reaches, restartReady, sandboxOn, seenOutside, who } from './fixture.mjs';

const { CLUSTER_DIR, CLUSTER_NETNS, EDGE, INTERNET_OTHER_ADDRESS } = process.env;
const act = (id, action) => api.post(`/v1/sandboxes/${id}/${action}`, {}, { expect: 200 });
const inControlPlane = (script) => kubectl('exec', 'deployment/sandboxd-control', '--', 'bash', '-ec', script);

test("a gateway with an old table takes the address's next owner for a stranger, both ways", async (t) => {
  await restartReady();
  const first = await sandboxOn(t, 'a');
  const second = await sandboxOn(t, 'a');
  await api.patch(`/v1/sandboxes/${second}`, { egress: { mode: 'none' } }, { expect: 200 });
  await act(second, 'stop');
  const gateway = (await podsOf('gateway'))[0];
  const edge = `${gateway.status.podIP}:9091`;
  const address = (await podOf(first)).status.podIP;
  const callOut = (id) => sh(id, `curl -s -o /dev/null -w '%{http_code}' --proxy ${gateway.status.podIP}:9100 http://internet.test/${id}`);
  assert.equal(await who(first, edge), first);
  assert.equal(await callOut(first), '200');

  const nft = (rules) => run('nsenter', `--net=/run/netns/${CLUSTER_NETNS}-${gateway.spec.nodeName}`, 'nft', rules);
  const drops = `ip saddr ${gateway.status.podIP} tcp dport 9092 drop; ip daddr ${gateway.status.podIP} tcp sport 9092 drop`;
  await nft(`table ip cut { chain link { type filter hook forward priority -10; ${drops}; }; }`);
  const mend = () => nft('table ip cut; delete table ip cut');
  t.after(mend);

  // The node hands out the address after the one that it handed out last.
  await act(first, 'stop');
  await eventually(async () => !(await podOf(first)));
  await writeFile(`${CLUSTER_DIR}/a/lib/cni/networks/pods/last_reserved_ip.0`, address.replace(/\d+$/, (last) => last - 1));
  await act(second, 'start');
  assert.equal((await podOf(second)).status.podIP, address);

  assert.equal(await callOut(second), '503');
  assert.deepEqual(await seenOutside(second), []);

  // The gateway dials the new owner, whose guest turns its ticket down.
  const connections = async () => Number(await sh(second, `grep -ci ':${GUEST_PORT.toString(16)} ${hexOf(gateway.status.podIP)}' /proc/net/tcp || true`));
  const before = await connections();
  const held = preview(first, '/who', { edge });
  await eventually(async () => (await connections()) > before);
  await mend();
  assert.equal((await held).text, first);
  assert.equal(await who(second, edge), second);
  assert.equal(await callOut(second), '403');
});

/** An IPv4 address as /proc/net/tcp has it. */
function hexOf(address) {
  return Buffer.from(address.split('.').map(Number).reverse()).toString('hex');
}

test('the watch resumes after an outage of the API server, during which sandboxes answer', async (t) => {
  const id = await sandboxOn(t, 'b');
  const doomed = await createSandbox(t, { template: 'blank' });
  await stack('engine', 'stop');
  try {
    await eventually(() => api.get('/readyz', { expect: 503 }));
    assert.match((await api.post('/v1/sandboxes', STATIC, { expect: 503 })).text, /Kubernetes/);
    assert.equal(await who(id), id);
    await api.post(`/v1/sandboxes/${doomed.id}/exec`, { cmd: 'kill 1' });
  } finally {
    await stack('engine', 'start');
  }
  await eventually(async () => assert.match((await get(doomed.id)).error_message, /ended unexpectedly/), { timeout: 180_000 });
  assert.equal((await get(id)).status, 'running');
  assert.equal(await sh(doomed.id, 'echo back'), 'back');
});

test("the service account's token is read anew when it is replaced", async (t) => {
  const [{ metadata, spec }] = await podsOf('control');
  const volume = spec.volumes.find(({ projected }) => projected).name;
  const [node] = (await readFile(`${CLUSTER_DIR}/../node-a.pid`, 'utf8')).split(' ');
  const file = `/proc/${node}/root/var/lib/kubelet/pods/${metadata.uid}/volumes/kubernetes.io~projected/${volume}/token`;
  const useTokenOf = async (account) => writeFile(file, await kubectl('create', 'token', account));

  await eventually(async () => {
    await useTokenOf('default');
    assert.match((await api.post('/v1/sandboxes', { template: 'blank' })).text, /serviceaccount:sandboxd:default/);
  });
  await useTokenOf('sandboxd-control');
  await createSandbox(t, { template: 'blank' });
});

test("a running sandbox's memory can be lowered", async (t) => {
  const { id } = await createSandbox(t, { template: 'blank' });
  await api.patch(`/v1/sandboxes/${id}`, { limits: { memory_mb: 128 } }, { expect: 200 });
  assert.equal((await exec(id, ['python3', '-c', 'x = b"x" * 2**29'])).oom_killed, true);
});

test('a sleeper whose volume is on a lost node says so', async (t) => {
  const id = await sandboxOn(t, 'b');
  await act(id, 'stop');
  await eventually(async () => !(await podOf(id)));
  await stack('node', 'b', 'stop');
  try {
    await kubectl('wait', '--for', 'condition=Ready=Unknown', 'node/b', '--timeout', '180s');
    await eventually(async () => assert.match(await kubectl('get', 'node', 'b', '--output', 'jsonpath={.spec.taints}'), /NoSchedule/));
    assert.match((await api.post(`/v1/sandboxes/${id}/start`, {}, { expect: 502 })).text, /no node can run its pod/);
  } finally {
    await stack('node', 'b', 'start');
  }
  await eventually(async () => assert.equal(await who(id), id), { timeout: 180_000 });
});

test('a missing image or a full cluster is named, and nothing is left behind', async () => {
  await restartReady({ 'sandboxes.cpuRequest': 100, 'sandboxes.startSeconds': 5 });
  const full = await api.post('/v1/sandboxes', { template: 'blank', limits: { cpus: 100 } }, { expect: 503 });
  assert.match(full.body.error.message, /^cluster_full.*Insufficient cpu/);
  await restartReady({ 'images.sandbox': 'Not-A-Name' });
  assert.match((await api.post('/v1/sandboxes', { template: 'blank' }, { expect: 502 })).text, /Not-A-Name/);
  const known = new Set((await api.get('/sandboxes')).body.map(({ workspace_mnt: claim }) => claim.replace('pvc', 'persistentvolumeclaim')));
  const claims = async () => (await kubectl('get', 'pvc', '--selector', 'app.kubernetes.io/component=volume', '--output', 'name')).split('\n');
  await eventually(async () => assert.deepEqual((await claims()).filter((claim) => claim && !known.has(claim)), []));
});

const COPIES = {
  'a pod that copies': [{}, false],
  'the CSI driver': [{ 'sandboxes.storageClass': 'cloning' }, true],
  'a pod, after a driver that makes empty clones': [{ 'sandboxes.clones': true }, false],
};
for (const [means, [values, cloned]] of Object.entries(COPIES)) {
  test(`a fork and a snapshot are made by ${means}`, async (t) => {
    await restartReady(values);
    const { id } = await createSandbox(t, { template: 'blank' });
    await sh(id, `echo first > note; chmod 640 note; ln -s note link; ${SHUT_FILES.make}`);
    const { body: fork } = await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 201 });
    t.after(() => api.post(`/sandbox/${fork.id}/purge`));
    await sh(id, 'echo second > note');
    assert.equal(await sh(fork.id, 'echo $(cat link) $(stat -c %a note)'), 'first 640');
    const claim = JSON.parse(await kubectl('get', (await api.get(`/sandbox/${fork.id}`)).body.row.workspace_mnt, '--output', 'json'));
    assert.equal(Boolean(claim.spec.dataSource), cloned);
    const snapshot = await api.post('/v1/snapshots', { source_sandbox_id: id, name: 'one' }, { expect: 201 });
    assert.ok(snapshot.body.size_bytes > 0);
    for (const each of [id, fork.id]) assert.equal(await sh(each, SHUT_FILES.check), SHUT_FILES.found);
    await api.get(`/v1/snapshots/${snapshot.body.id}/export`, { expect: 501 });
    await api.delete(`/v1/snapshots/${snapshot.body.id}`, { expect: 204 });
  });
}

test("with the chart's TLS, closed ranges and RuntimeClass", async (t) => {
  const files = `${CLUSTER_DIR}/ingress`;
  const ca = await makeCertificate(files, ['*.preview.localhost', 'console.localhost']);
  await kubectl('create', 'secret', 'tls', 'ours', '--cert', `${files}.crt`, '--key', `${files}.key`);
  t.after(() => kubectl('delete', 'secret', 'ours'));
  const plain = await sandboxOn(t, 'a');
  await restartReady({
    'ingress.tlsSecret': 'ours',
    'networkPolicy.closedRanges': `{${INTERNET_OTHER_ADDRESS},2001:db8::/32}`,
    'sandboxes.runtimeClass': 'gvisor',
  });

  await t.test('previews, the API and the console have that certificate', async () => {
    const url = `https://${previewHost(plain)}`;
    assert.equal((await get(plain)).preview.url.toLowerCase(), url);
    await eventually(async () => assert.equal((await requestOverTls(`${url}/who`, ca)).text, plain));
    const headers = { authorization: `Bearer ${api.token}` };
    assert.equal((await requestOverTls(`https://api.preview.localhost/v1/sandboxes/${plain}`, ca, { headers })).body.id, plain);
    assert.match((await requestOverTls('https://console.localhost/', ca)).text, /<script/);
  });

  await t.test("no tenant's URL or sandbox reaches a closed range", async (t) => {
    for (const host of [INTERNET_OTHER_ADDRESS, '[2001:db8::1]']) await api.post('/v1/webhooks', { url: `http://${host}/` }, { expect: 400 });
    const deliverTo = async (host) => {
      const path = `/v1/webhooks/${(await api.post('/v1/webhooks', { url: `http://${host}/${plain}` }, { expect: 201 })).body.id}`;
      t.after(() => api.delete(path));
      await api.post(`${path}/test`, {}, { expect: 202 });
      return eventually(async () => (await api.get(`${path}/deliveries`)).body.deliveries.find(({ attempts }) => attempts > 0) ?? false);
    };
    assert.match((await deliverTo('other.test')).last_error, /not public/);
    const provider = { api_key: 'sk-any-key-will-do', base_url: `http://other.test/${plain}`, api: 'openai' };
    assert.match((await api.post('/v1/agents/opencode/api-key', provider, { expect: 400 })).text, /not a public address/);
    assert.equal(await reaches(plain, INTERNET_OTHER_ADDRESS, 80), false);
    for (const gateway of await gatewayAddresses()) {
      await eventually(async () => assert.match(await sh(plain, `curl -s --proxy ${gateway}:9100 http://other.test/${plain}`), /closed to sandboxes/));
    }
    assert.deepEqual(await seenOutside(plain), []);
    await deliverTo('internet.test');
    assert.ok((await seenOutside(plain)).length > 0);
  });

  await t.test("new pods run under the RuntimeClass, or under the tenant's", async (t) => {
    const isGvisor = async (id, owner) => /gVisor/.test((await exec(id, ['dmesg'], {}, owner)).stdout);
    const id = await sandboxOn(t, 'b');
    assert.deepEqual([await isGvisor(plain), await isGvisor(id)], [false, true]);
    await eventually(async () => assert.equal(await who(id), id));

    const setRuntime = (runtime) => api.patch('/v1/tenants/other', { policy: { runtime } }, { expect: 200 });
    t.after(() => setRuntime(null));
    await setRuntime('missing');
    assert.match((await otherTenant.post('/v1/sandboxes', { template: 'blank' }, { expect: 502 })).text, /RuntimeClass .*missing.* not found/);
  });
});

test('a backup made on Docker is restored as the docs say', async () => {
  const archive = `${CLUSTER_DIR}/host.tar.zst`;
  const here = (path) => fileURLToPath(new URL(path, import.meta.url));
  await run('env', '-u', 'NODE_TEST_CONTEXT', 'STACK_ENGINE=docker', 'STACK_FRESH=1', here('../stack'), 'run', 'node', here('host.mjs'), archive);
  const { token, view, paused, ...made } = JSON.parse(await readFile(`${archive}.json`, 'utf8'));
  const owner = client(token);

  await restartStack({ 'controlPlane.maintenance': true });
  await inControlPlane('rm -r /var/lib/sandboxd/*');
  await kubectl('delete', 'pods,pvc', '--selector', 'sandboxd.installation');
  await run('sh', '-c', 'kubectl exec -i deployment/sandboxd-control -- sandboxd restore <"$0"', archive);
  await restartReady();
  assert.equal(await inControlPlane('ls /var/lib/sandboxd/volumes'), '');
  assert.doesNotMatch(await kubectl('get', 'pvc'), /starter/);

  assert.deepEqual(await viewOf({ ...made, owner }), view);
  const published = () => request(EDGE, '/note.txt', { headers: { host: new URL(made.url).host } });
  await eventually(async () => assert.equal((await published()).text, 'made by the agent\n'));
  await runTask(made.id, { agent: 'claude-code', prompt: `RUN: curl -sS -H "Authorization: $PAYMENTS" https://internet.test/${made.id}`, checks: false }, owner);
  assert.equal((await seenOutside(made.id))[0].headers.authorization, 'a-secret-value');
  assert.equal(await sh(paused, SHUT_FILES.check), SHUT_FILES.found);
});
