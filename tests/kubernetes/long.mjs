// The cluster's slower tests.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { test } from 'node:test';
import { api, createSandbox, eventually, exec, kubectl, podOf, preview, restartStack, run, sh, stack } from '../lib/index.mjs';
import { GUEST_PORT, STATIC, get, podsOf, restartReady, sandboxOn, who } from './fixture.mjs';

const { CLUSTER_DIR, CLUSTER_NETNS } = process.env;
const act = (id, action) => api.post(`/v1/sandboxes/${id}/${action}`, {}, { expect: 200 });
const inControlPlane = (script) => kubectl('exec', 'deployment/sandboxd-control', '--', 'bash', '-ec', script);

test("a gateway with an old table sends no request to the address's next owner", async (t) => {
  await restartReady();
  const first = await sandboxOn(t, 'a');
  const second = await sandboxOn(t, 'a');
  await act(second, 'stop');
  const gateway = (await podsOf('gateway'))[0];
  const edge = `${gateway.status.podIP}:9091`;
  const address = (await podOf(first)).status.podIP;
  assert.equal(await who(first, edge), first);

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

  // The gateway dials the new owner, whose guest turns its ticket down.
  const connections = async () => Number(await sh(second, `grep -ci ':${GUEST_PORT.toString(16)} ${hexOf(gateway.status.podIP)}' /proc/net/tcp || true`));
  const held = preview(first, '/who', { edge });
  await eventually(async () => (await connections()) > 0);
  await mend();
  assert.equal((await held).text, first);
  assert.equal(await who(second, edge), second);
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
  await stack('node', 'b', 'stop');
  try {
    await kubectl('wait', '--for', 'condition=Ready=Unknown', 'node/b', '--timeout', '180s');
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
  'a pod that copies': [{ 'sandboxes.runtimeClass': 'plain' }, false],
  'the CSI driver': [{ 'sandboxes.storageClass': 'cloning' }, true],
  'a pod, after a driver that makes empty clones': [{ 'sandboxes.clones': true }, false],
};
for (const [means, [values, cloned]] of Object.entries(COPIES)) {
  test(`a fork and a snapshot are made by ${means}`, async (t) => {
    await restartReady(values);
    const { id } = await createSandbox(t, { template: 'blank' });
    assert.equal((await podOf(id)).spec.runtimeClassName, values['sandboxes.runtimeClass']);
    await sh(id, 'echo first > note; chmod 640 note; ln -s note link');
    const { body: fork } = await api.post(`/v1/sandboxes/${id}/fork`, {}, { expect: 201 });
    t.after(() => api.post(`/sandbox/${fork.id}/purge`));
    await sh(id, 'echo second > note');
    assert.equal(await sh(fork.id, 'echo $(cat link) $(stat -c %a note)'), 'first 640');
    const claim = JSON.parse(await kubectl('get', (await api.get(`/sandbox/${fork.id}`)).body.row.workspace_mnt, '--output', 'json'));
    assert.equal(Boolean(claim.spec.dataSource), cloned);
    const snapshot = await api.post('/v1/snapshots', { source_sandbox_id: id, name: 'one' }, { expect: 201 });
    assert.ok(snapshot.body.size_bytes > 0);
    await api.get(`/v1/snapshots/${snapshot.body.id}/export`, { expect: 501 });
    await api.delete(`/v1/snapshots/${snapshot.body.id}`, { expect: 204 });
  });
}

test("a backup with homes in it, as one host's has, is restored as the docs say", async (t) => {
  await restartReady();
  const { id } = await createSandbox(t, { template: 'blank' });
  await act(id, 'stop');
  await kubectl('delete', (await api.get(`/sandbox/${id}`)).body.row.workspace_mnt);
  await inControlPlane(`mkdir -p /var/lib/sandboxd/volumes/${id}/workspace; echo restored > $_/note`);
  const archive = `${CLUSTER_DIR}/host.tar.zst`;
  await run('sh', '-c', 'kubectl exec deployment/sandboxd-control -- sandboxd backup >"$0"', archive);

  await restartStack({ 'controlPlane.maintenance': true });
  await inControlPlane('rm -r /var/lib/sandboxd/*');
  await run('sh', '-c', 'kubectl exec -i deployment/sandboxd-control -- sandboxd restore <"$0"', archive);
  await restartReady();
  assert.equal(await sh(id, 'cat ~/workspace/note'), 'restored');
  assert.equal(await inControlPlane('ls /var/lib/sandboxd/volumes'), '');
});
