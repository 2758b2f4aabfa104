// An installation with one of everything, and a view of it that an upgrade or a restore must not change.
import { PASSWORD } from './accounts.mjs';
import { client } from './api.mjs';
import { eventually } from './eventually.mjs';
import { exec, sh } from './sandbox.mjs';
import { takeSnapshot } from './snapshots.mjs';
import { createThread, runTask } from './tasks.mjs';

const { MODEL_KEY, MODEL_URL } = process.env;

/** Makes the tenant `acme` and fills it. Resolves with `owner` (a client), `app` (a path), and `id` of its sandbox. */
export async function populate(operator, taskFields = { checks: false }) {
  await operator.post('/v1/tenants', { id: 'acme', name: 'Ácme & Söhne', policy: { max_sandboxes: 12 } }, { expect: 201 });
  const acting = client(operator.token, undefined, { 'x-sandboxd-tenant': 'acme' });
  const owner = client((await acting.post('/v1/api-keys', { name: 'deploy' }, { expect: 201 })).body.key);
  const send = async (method, path, json) => {
    const reply = await owner[method](path, json);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.text}`);
    return reply.body;
  };

  await send('post', '/v1/users', { username: 'member', password: PASSWORD, role: 'member' });
  await send('post', '/v1/agents/claude-code/api-key', { api_key: MODEL_KEY, base_url: MODEL_URL, api: 'anthropic' });
  await send('post', '/v1/git-credentials', { name: 'forge', token: 'a-git-token' });
  await send('put', '/v1/agent-sets/house', { instructions: 'Be brief.' });
  const app = `/v1/apps/${(await send('post', '/v1/apps', { name: 'Shop', tags: ['live'], runtime_preset: 'static' })).id}`;
  await send('post', `${app}/config`, { key: 'COLOUR', value: 'grün', sensitive: true, access_policy: 'both' });
  await send('post', `${app}/domains`, { name: 'shop.owned.test' });
  const { id } = await send('post', `${app}/sandbox`, { egress: { mode: 'allowlist', allow: ['internet.test'] } });
  const sandbox = `/v1/sandboxes/${id}`;
  await send('put', `${sandbox}/secrets/PAYMENTS`, { value: 'a-secret-value', hosts: ['internet.test'] });
  await send('put', `${sandbox}/agent-set`, { name: 'house' });
  await send('post', `${sandbox}/share-links`, {});
  await send('post', `${sandbox}/comments`, { path: 'public/index.html', body: 'Why?' });

  const thread = await createThread(id, { agent: 'claude-code' }, owner);
  await runTask(id, { thread_id: thread.id, prompt: 'go\nRUN: echo made by the agent > public/note.txt', ...taskFields }, owner);
  await eventually(async () => /"calls":[1-9]/.test((await owner.get('/v1/usage')).text));
  await exec(id, 'curl -s http://other.test', {}, owner);
  await eventually(async () => (await owner.get(`${sandbox}/egress`)).body.refusals.length > 0);
  const snapshot = await takeSnapshot(id, owner);
  const { url } = await send('post', `${app}/publish`, {});
  await send('post', '/v1/webhooks', { url: `${MODEL_URL}/hook`, enabled: false });
  return { owner, app, id, url, snapshot, volumes: [id, `snap-${snapshot.id}`, `data-${app.split('/').at(-1)}`] };
}

/** What the API says of all that, and what the sandbox holds. It wakes the sandbox. */
export async function viewOf({ owner, app, id }) {
  const sandbox = `/v1/sandboxes/${id}`;
  const paths = [
    ...['users', 'git-credentials', 'agent-sets/house', 'snapshots', 'webhooks', 'usage'].map((name) => `/v1/${name}`),
    ...['config', 'domains', 'releases'].map((name) => `${app}/${name}`),
    ...['secrets', 'agent-set', 'share-links', 'comments', 'threads', 'tasks', 'egress'].map((name) => `${sandbox}/${name}`),
  ];
  const view = { inside: await sh(id, 'echo $COLOUR; cd ~/workspace/app; find public -type f | sort | xargs sha256sum', {}, owner) };
  for (const path of paths) view[path] = (await owner.get(path, { expect: 200 })).body;
  return view;
}
