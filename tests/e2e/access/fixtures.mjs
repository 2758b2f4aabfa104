// What access.test.mjs needs to know of each route. A new kind of object needs an entry in FIXTURES.
import { PASSWORD, createKey, createLogin, createSandbox, createToken, pushReceiver, startTask, uniqueName } from '../../lib/index.mjs';

const SECRET = { value: 'a-secret-value', hosts: ['internet.test'] };

const post = async (owner, path, fields) => {
  const reply = await owner.post(path, fields);
  if (reply.status >= 300) throw new Error(`POST ${path} answered ${reply.status}: ${reply.text}`);
  return reply.body;
};

const putSecret = async ({ owner, collection }) => {
  const name = uniqueName('SECRET').replace('-', '_');
  const reply = await owner.put(`${collection}/${name}`, SECRET);
  if (reply.status >= 300) throw new Error(`PUT ${collection} answered ${reply.status}: ${reply.text}`);
  return name;
};

/**
 * By a path's parameter with the segment before it or, where that is ambiguous, with all of the path before it.
 * `make` resolves with the parameter's value, and is given
 *   owner       a client logged in as an admin of the tenant
 *   tenant      that tenant's id
 *   collection  the path before the parameter, filled in
 *   at(path)    which fills in any other path, making its objects once
 * `chosen` marks a name that callers choose or share, so that each tenant or sandbox has its own of that name.
 * `same` names an equivalent path.
 */
export const FIXTURES = {
  'sandboxes/{id}': {
    make: async ({ owner }) => {
      const external = { user_id: uniqueName('user'), project_id: uniqueName('project') };
      return (await createSandbox(null, { runtime_preset: 'static', external }, owner)).id;
    },
  },
  'sandbox/{id}': { same: '/v1/sandboxes/{id}' },
  'wake/{id}': { same: '/v1/sandboxes/{id}' },
  'external-users/{user_id}': {
    chosen: true,
    make: async ({ owner, at }) => (await owner.get(await at('/sandbox/{id}'))).body.row.external_user_id,
  },
  'external-projects/{project_id}': {
    chosen: true,
    make: async ({ owner, at }) => (await owner.get(await at('/sandbox/{id}'))).body.row.external_project_id,
  },

  'commands/{command}': { make: async ({ owner, collection }) => (await post(owner, collection, { cmd: ['sleep', '600'] })).id },
  'terminals/{name}': { make: async ({ owner, collection }) => (await post(owner, collection, { name: uniqueName('shell') })).name },
  'ports/{port}': { chosen: true, make: () => '3000' },
  'processes/{name}': { chosen: true, make: () => 'web' },
  'uploads/{upload}': { make: async ({ owner, collection }) => (await post(owner, `${collection}?path=upload.bin`)).id },

  'agents/{agent}': { chosen: true, make: () => 'claude-code' },
  // It waits for a decision until its sandbox is erased.
  'tasks/{task}': {
    make: async ({ owner, collection }) => {
      await post(owner, '/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY });
      const fields = { agent: 'claude-code', prompt: 'go\nRUN: touch asked', permissions: 'ask' };
      const task = await startTask(collection.split('/')[3], fields, owner);
      await task.until(({ type }) => type === 'decision');
      return task.id;
    },
  },
  'decisions/{decision}': {
    chosen: true,
    make: async ({ owner, at }) => (await owner.get(await at('/v1/sandboxes/{id}/tasks/{task}'))).body.decisions[0].id,
  },
  'threads/{thread}': {
    make: async ({ owner, at }) => (await owner.get(await at('/v1/sandboxes/{id}/tasks/{task}'))).body.thread_id,
  },
  '/v1/tasks/{task}': { same: '/v1/sandboxes/{id}/tasks/{task}' },

  'apps/{id}': {
    make: async ({ owner, collection }) => {
      const { id } = await post(owner, collection, { name: 'An app', runtime_preset: 'static' });
      await post(owner, `${collection}/${id}/sandbox`, {});
      return id;
    },
  },
  'config/{key}': { chosen: true, make: async ({ owner, collection }) => (await post(owner, collection, { key: 'COLOUR', value: 'red' })).key },

  'snapshots/{snapshot}': {
    make: async ({ owner, collection, at }) => {
      const source = (await at('/v1/sandboxes/{id}')).split('/')[3];
      return (await post(owner, collection, { source_sandbox_id: source, name: 'A snapshot' })).id;
    },
  },
  // In a thread of its own, since the task of 'tasks/{task}' may be running.
  'attempts/{set}': {
    make: async ({ owner, collection }) => {
      await post(owner, '/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY });
      const thread = await post(owner, collection.replace(/attempts$/, 'threads'), { agent: 'claude-code' });
      const set = await post(owner, collection, { prompts: ['go'], thread_id: thread.id });
      const [{ sandbox_id: fork, task_id: task }] = set.attempts;
      await post(owner, `/v1/sandboxes/${fork}/tasks/${task}/cancel`, {});
      return set.id;
    },
  },

  'comments/{comment}': { make: async ({ owner, collection }) => (await post(owner, collection, { path: 'a.js', body: 'why?' })).id },
  'webhooks/{webhook}': {
    make: async ({ owner, collection }) => (await post(owner, collection, { url: 'http://internet.test/', enabled: false })).id,
  },
  'push-subscriptions/{subscription}': {
    make: async ({ owner, collection }) => (await post(owner, collection, pushReceiver('http://internet.test/').subscription)).id,
  },
  'agent-sets/{name}': {
    chosen: true,
    make: async ({ owner, collection }) => (await owner.put(`${collection}/house`, {}, { expect: 200 })).body.name,
  },

  // A real one would be built.
  'layers/{layer}': { chosen: true, make: () => 'unknown' },

  'share-links/{link}': { make: async ({ owner, collection }) => (await post(owner, collection, {})).id },
  'secrets/{name}': { chosen: true, make: putSecret },

  'domains/{domain}': { make: async ({ owner, collection }) => (await post(owner, collection, { name: `shop.${uniqueName('site')}` })).name },
  'git-credentials/{credential}': {
    make: async ({ owner, collection }) => (await post(owner, collection, { name: 'host', token: 'a-token' })).id,
  },

  'tenants/{tenant}': { make: ({ tenant }) => tenant },
  'users/{user}': { make: async ({ tenant }) => (await createLogin(tenant)).user.id },
  'logins/{login}': { make: async ({ tenant }) => (await createLogin(tenant)).id },
  'api-keys/{key}': { make: async ({ owner }) => (await createKey(owner)).id },
  'tokens/{token}': { make: async ({ owner, collection }) => (await createToken(owner, collection.split('/')[3])).id },
};

/** Valid input for routes that would otherwise answer 400 before they look for their object: `{json, query, headers}`. */
export const INPUTS = {
  'POST /v1/sandboxes/{id}/commands/{command}/signal': { json: { signal: 'TERM' } },
  'POST /v1/sandboxes/{id}/terminals/{name}/signal': { json: { signal: 'TERM' } },
  'POST /v1/sandboxes/{id}/terminals/{name}/resize': { json: { cols: 80, rows: 24 } },
  'GET /v1/sandboxes/{id}/terminals/{name}/socket': {
    headers: { connection: 'upgrade', upgrade: 'websocket', 'sec-websocket-version': '13', 'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==' },
  },
  'PUT /v1/sandboxes/{id}/files/uploads/{upload}': { query: 'offset=0' },
  'POST /v1/sandboxes/{id}/tasks/{task}/decisions/{decision}': { json: { allow: true } },
  'POST /v1/sandboxes/{id}/attempts/{set}/keep': { json: { sandbox_id: 'none' } },
  'PATCH /v1/users/{user}': { json: { password: PASSWORD } },
};

/** Routes that anyone may call. */
export const OPEN = [
  'GET /healthz',
  'GET /readyz',
  'GET /version',
  'GET /v1/openapi.json',
  'GET /v1/auth/status',
  'POST /v1/auth/setup',
  'POST /v1/auth/login',
  'GET /preview-auth',
  'GET /preview-login',
];

/** Routes other than GETs that change nothing, and so are open to the scope `read`. */
export const HARMLESS = ['POST /v1/runtime/manifest/validate', 'POST /v1/sandboxes/{id}/preview-access'];

/** Routes that report success for an object that is not there. */
export const IDEMPOTENT = ['DELETE /v1/sandboxes/{id}', 'POST /sandbox/{id}/purge'];

/** GETs that answer 404 even to the owner, as the objects above have no such part yet. */
export const MAY_BE_EMPTY = ['GET /v1/sandboxes/{id}/screenshot', 'GET /v1/sandboxes/{id}/tasks/{task}/screenshot'];
