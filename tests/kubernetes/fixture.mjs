// What the cluster's tests share.
import { api, createSandbox, eventually, kubectl, preview, request, restartStack, sh } from '../lib/index.mjs';

export const STATIC = { runtime_preset: 'static' };
export const GUEST_PORT = 61000;

export const get = async (id) => (await api.get(`/v1/sandboxes/${id}`, { expect: 200 })).body;

export const podsOf = async (component) =>
  JSON.parse(await kubectl('get', 'pods', '--selector', `app.kubernetes.io/component=${component}`, '--output', 'json')).items;

export const gatewayAddresses = async () => (await podsOf('gateway')).map(({ status }) => status.podIP);

/** A sandbox on that node, whose preview answers with its id at /who. */
export async function sandboxOn(t, node) {
  const other = node === 'a' ? 'b' : 'a';
  await kubectl('cordon', other);
  const { id } = await createSandbox(t, STATIC).finally(() => kubectl('uncordon', other));
  await sh(id, `echo -n ${id} > ~/workspace/app/public/who`);
  return id;
}

export const who = async (id, edge) => (await preview(id, '/who', { edge })).text;

/** The requests with that word in their path which reached internet.test or other.test. */
export const seenOutside = async (word) => (await request(`${process.env.INTERNET_ADDRESS}:80`, `/seen/${word}`)).body;

/** A script that makes files whose modes keep even their owner out, and one that prints SHUT_FILES.found for them. */
export const SHUT_FILES = {
  make: 'mkdir -p ~/shut/in ~/cache; seq 3000 > ~/shut/in/file; touch ~/cache/file; chmod 555 ~/cache; chmod 0 ~/shut{/in/file,/in,}',
  check: 'for path in ~/cache ~/shut{,/in,/in/file}; do stat -c %a $path; chmod u+rx $path; done; tail -n 1 ~/shut/in/file',
  found: '555\n0\n0\n0\n3000',
};

export async function reaches(id, host, port) {
  const script = `timeout 20 bash -c 'exec 3<>/dev/tcp/${host}/${port}' 2>/dev/null && echo yes || echo no`;
  return (await sh(id, script)) === 'yes';
}

/** Restarts with these settings and chart values, and waits until sandboxes can start. */
export async function restartReady(changes) {
  await restartStack(changes);
  await eventually(() => api.get('/readyz', { expect: 200 }), { timeout: 120_000 });
}
