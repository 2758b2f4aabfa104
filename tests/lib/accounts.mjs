// Tenants, users, logins and keys for tests.
import { randomUUID } from 'node:crypto';
import { after } from 'node:test';
import { anonymous, api, client } from './api.mjs';

export const PASSWORD = 'correct horse battery';

export const uniqueName = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`;

const leftovers = [];
after(() => Promise.all(leftovers.map((remove) => remove())));

/** The operator's client, acting for a tenant. */
export const actingFor = (tenant) => client(api.token, undefined, { 'x-sandboxd-tenant': tenant });

/** Makes a key as `creator`; resolves with a client that also has the key's `id`. */
export async function createKey(creator, fields = {}) {
  const { body } = await creator.post('/v1/api-keys', { name: uniqueName('key'), ...fields }, { expect: 201 });
  return { ...client(body.key), id: body.id };
}

/**
 * Makes a tenant, which is erased when the test `t` ends, or the file's tests if `t` is null.
 * Resolves with its `id`, its `path`, and clients: `operator`, acting for it, and `admin`, with a key of its own.
 */
export async function createTenant(t, policy = {}) {
  const { body: { id } } = await api.post('/v1/tenants', { id: uniqueName('tenant'), policy }, { expect: 201 });
  const path = `/v1/tenants/${id}`;
  const remove = () => api.delete(path);
  if (t) t.after(remove);
  else leftovers.push(remove);
  return { id, path, operator: actingFor(id), admin: await createKey(actingFor(id)) };
}

/** A client with the cookie that a reply set; it also has the login's `id` and the `cookie`. */
export function loginOf(reply) {
  const [cookie] = reply.headers['set-cookie'][0].split(';');
  return { ...client(undefined, undefined, { cookie }), cookie, id: reply.headers['x-sandboxd-login'] };
}

export async function logIn(fields, options) {
  return loginOf(await anonymous.post('/v1/auth/login', { password: PASSWORD, ...fields }, { expect: 204, ...options }));
}

/** Makes a user of the tenant and logs in; the client also has the `user`, and the `name` to log in with again. */
export async function createLogin(tenant, role = 'member') {
  const fields = { username: uniqueName(role), password: PASSWORD, role };
  const { body: user } = await actingFor(tenant).post('/v1/users', fields, { expect: 201 });
  const name = { tenant, username: user.username };
  return { ...(await logIn(name)), user, name };
}

/** Makes a token for a sandbox; resolves with a client that also has the token's `id`. */
export async function createToken(creator, sandboxId, fields = {}) {
  const { body } = await creator.post(`/v1/sandboxes/${sandboxId}/tokens`, fields, { expect: 201 });
  return { ...client(body.token), id: body.id };
}
