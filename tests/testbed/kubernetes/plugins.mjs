// Stand-ins for what a real cluster gets from plugins: a provisioner of local volumes, and NetworkPolicy.
// Policies are ignored while the namespace has the label `policies=ignored`.
// Usage: node plugins.mjs STATE NETNS
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { rulesFor } from './policies.mjs';

const [state, netns] = process.argv.slice(2);
const VOLUMES = '/api/v1/persistentvolumes';
const headers = { authorization: `Bearer ${readFileSync(`${state}/tokens`, 'utf8').split(',')[0]}`, 'content-type': 'application/json' };
const ca = readFileSync(`${state}/api.pem`);

async function call(method, path, body) {
  const request = https.request(`https://10.88.0.1:6443${path}`, { method, headers, ca });
  request.on('error', console.error).end(body && JSON.stringify(body));
  return (await once(request, 'response'))[0];
}

/** A map of the objects at the path, kept current. `onChange` gets each that is added or modified. */
function follow(path, onChange) {
  const objects = new Map();
  const watch = async () => {
    const list = JSON.parse(await text(await call('GET', path)));
    const events = await call('GET', `${path}?watch=true&resourceVersion=${list.metadata.resourceVersion}`);
    objects.clear();
    for (const object of list.items) objects.set(object.metadata.name, object);
    for (const object of list.items) await onChange(object);
    for await (const line of createInterface({ input: events })) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') return;
      if (type === 'DELETED') objects.delete(object.metadata.name);
      else objects.set(object.metadata.name, object);
      await onChange(object);
    }
  };
  (async () => {
    for (; ; await sleep(500)) await watch().catch(console.error);
  })();
  return objects;
}

const folderOf = (claim) => `${state}/live/volumes/${claim.metadata.uid}`;
const provisioned = new Set();

async function provision(claim) {
  const { uid, name, namespace, annotations } = claim.metadata;
  const { storageClassName, accessModes, resources, dataSource } = claim.spec;
  const node = annotations?.['volume.kubernetes.io/selected-node'];
  if (!node || provisioned.has(uid)) return;
  mkdirSync(folderOf(claim), { recursive: true });
  if (dataSource && storageClassName === 'cloning') {
    execFileSync('cp', ['--archive', `${folderOf(claims.get(dataSource.name))}/.`, folderOf(claim)]);
  }
  const onNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] };
  const spec = {
    storageClassName,
    accessModes,
    capacity: resources.requests,
    claimRef: { uid, name, namespace },
    local: { path: folderOf(claim) },
    nodeAffinity: { required: { nodeSelectorTerms: [onNode] } },
  };
  await text(await call('POST', VOLUMES, { metadata: { name: `pvc-${uid}` }, spec }));
  provisioned.add(uid);
}

async function reclaim({ metadata, spec, status }) {
  if (status.phase !== 'Released' || metadata.deletionTimestamp) return;
  rmSync(spec.local.path, { recursive: true, force: true });
  await text(await call('DELETE', `${VOLUMES}/${metadata.name}`));
}

const applied = {};

function enforce() {
  const ignored = namespaces.get('sandboxd')?.metadata.labels.policies === 'ignored';
  const rules = rulesFor(ignored ? [] : [...policies.values()], [...pods.values()]);
  for (const node of ['a', 'b'].filter((name) => applied[name] !== rules)) {
    const nft = spawnSync('nsenter', [`--net=/run/netns/${netns}-${node}`, 'nft', rules], { stdio: 'inherit' });
    applied[node] = nft.status === 0 ? rules : null;
  }
}

const claims = follow('/api/v1/namespaces/sandboxd/persistentvolumeclaims', provision);
const namespaces = follow('/api/v1/namespaces', enforce);
const pods = follow('/api/v1/namespaces/sandboxd/pods', enforce);
const policies = follow('/apis/networking.k8s.io/v1/namespaces/sandboxd/networkpolicies', enforce);
follow(VOLUMES, reclaim);
