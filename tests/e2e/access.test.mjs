// Every route in the server's table, called by those who must not get through.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { actingFor, anonymous, api, client, createKey, createLogin, createSandbox, createToken, docker, open, read } from '../lib/index.mjs';
import { HARMLESS, IDEMPOTENT, INPUTS, MAY_BE_EMPTY, OPEN } from './access/fixtures.mjs';
import { createWorld, fill, parametersOf } from './access/world.mjs';

const SCOPES = ['read', 'write', 'admin', 'operator'];

const table = (await docker('exec', process.env.SANDBOXD_CONTAINER, 'sandboxd', 'routes')).split('\n').map((line) => {
  const [method, path, access, token] = line.split(' ');
  return { name: `${method} ${path}`, method, path, access, takesTokens: token === 'token' };
});
const routes = table.filter(({ access }) => access !== 'open');
const routesWithObjects = routes.filter(({ path }) => path.includes('{'));

let victim, intruder, viewBefore;

/** The status and text of a reply; of a stream, the status alone. */
async function attempt(caller, route, values) {
  const { query, json = route.method === 'GET' ? undefined : {}, headers } = INPUTS[route.name] ?? {};
  const path = fill(route.path, values) + (query ? `?${query}` : '');
  const options = { method: route.method, json, headers: { ...caller.headers, ...headers } };
  const response = await open(new URL(process.env.API).host, path, options);
  if (!/event-stream/.test(response.headers['content-type'])) return { status: response.statusCode, text: (await read(response)).text };
  response.destroy();
  return { status: response.statusCode, text: '' };
}

/** A value of the same shape that names nothing. */
const ghostOf = (value) => value.slice(0, -4) + (value.endsWith('0000') ? '1111' : '0000');

/** Calls a route for real objects, and again with the one at `position` replaced. The replies must be alike. */
async function refusal(caller, route, values, position = 0) {
  const real = await attempt(caller, route, values);
  if (values.length === 0) return real;
  const ghost = await attempt(caller, route, values.with(position, ghostOf(values[position])));
  const text = ghost.text.replaceAll(ghostOf(values[position]), values[position]);
  assert.deepEqual(real, { status: ghost.status, text }, 'the reply shows whether the object exists');
  return real;
}

/** Checks each route, and reports all that fail. */
async function forEach(chosen, check) {
  const failures = [];
  assert.ok(chosen.length > 0);
  for (const route of chosen) {
    await check(route, await victim.valuesOf(route.path)).catch((error) =>
      failures.push(`${route.name}: ${error.message.split('\n')[0]} ${JSON.stringify([error.actual, error.expected]).slice(0, 400)}`),
    );
  }
  assert.deepEqual(failures, []);
}

const expectStatus = (caller, status) => async (route, values) => {
  const reply = await refusal(caller, route, values);
  assert.equal(reply.status, status, reply.text);
};

/** Which GETs find their object for the victim, and which of its objects each one names. */
async function victimsView() {
  const view = {};
  for (const route of routes.filter(({ name, access }) => name.startsWith('GET') && access !== 'operator' && !INPUTS[name]?.headers)) {
    const { status, text } = await attempt(victim.owner, route, await victim.valuesOf(route.path));
    view[route.name] = { found: status !== 404, names: [...victim.ids].filter((id) => text.includes(id) && !/audit|events/.test(route.path)) };
  }
  return view;
}

before(async () => {
  routes.forEach(({ path }) => parametersOf(path));
  [victim, intruder] = await Promise.all([createWorld(), createWorld()]);
  for (const { path } of routes) await victim.valuesOf(path);
  viewBefore = await victimsView();
});

test('only the listed routes are open, and the scope read changes nothing', () => {
  const names = (chosen) => chosen.map(({ name }) => name).sort();
  assert.deepEqual(names(table.filter(({ access }) => access === 'open')), OPEN.toSorted());
  assert.deepEqual(names(routes.filter(({ method, access }) => access === 'read' && method !== 'GET')), HARMLESS.toSorted());
});

test('the objects are really there for their owner', () => {
  assert.deepEqual(routesWithObjects.map(({ name }) => name).filter((name) => viewBefore[name]?.found === false && !MAY_BE_EMPTY.includes(name)), []);
});

test('nobody, a made-up key and a revoked key get 401', async () => {
  const revoked = await createKey(victim.owner);
  await victim.owner.delete(`/v1/api-keys/${revoked.id}`, { expect: 204 });
  for (const caller of [anonymous, client(`sk_${'A'.repeat(43)}`), revoked]) await forEach(routes, expectStatus(caller, 401));
});

test("another tenant, and the operator unless it acts for the owner, find none of the owner's objects", async () => {
  for (const caller of [intruder.owner, api]) {
    await forEach(routesWithObjects.filter(({ access }) => access !== 'operator'), async (route, values) => {
      // It has its own of that name, so there is no refusal to look at. A later test shows that no harm came of it.
      if (parametersOf(route.path)[0].fixture.chosen) return caller === api || attempt(caller, route, values);
      const reply = await refusal(caller, route, values);
      if (caller === api && reply.status === 403) return;
      if (!IDEMPOTENT.includes(route.name)) assert.equal(reply.status, 404, `${reply.text}; if the input is at fault, see INPUTS`);
    });
  }
});

test('nor does it find them under an object of its own', async () => {
  await forEach(routesWithObjects, async (route, values) => {
    for (const [position, { fixture }] of parametersOf(route.path).entries()) {
      if (position === 0 || fixture.chosen) continue;
      const own = await intruder.valuesOf(parametersOf(route.path)[position - 1].prefix);
      const reply = await refusal(intruder.owner, route, [...own, ...values.slice(position)], position);
      assert.equal(reply.status, 404, `${reply.text}; if the input is at fault, see INPUTS`);
    }
  });
});

test("nothing that another tenant can read names the owner's objects", async () => {
  await forEach(routes.filter(({ method, path }) => method === 'GET' && !path.includes('{')), async (route) => {
    const { text } = await attempt(intruder.owner, route, []);
    // Its audit log has the paths that it tried above.
    if (route.path !== '/v1/audit') assert.deepEqual([...victim.ids].filter((id) => text.includes(id)), []);
  });
});

test('a key or login with too small a scope gets 403', async () => {
  const above = (scope) => routes.filter(({ access }) => SCOPES.indexOf(access) > SCOPES.indexOf(scope));
  for (const scope of ['read', 'write', 'admin']) await forEach(above(scope), expectStatus(await createKey(victim.owner, { scope }), 403));
  await forEach(above('write'), expectStatus(await createLogin(victim.tenant.id, 'member'), 403));
  await forEach(above('admin'), expectStatus(await createLogin('default', 'admin'), 403));
});

test("the scope read does not reach outside the app directory, where a sandbox's environment shows", async () => {
  const [id] = await victim.valuesOf('/v1/sandboxes/{id}');
  const files = `/v1/sandboxes/${id}/files`;

  await victim.owner.get(`${files}/stat?root=/proc&path=self`, { expect: 200 });
  for (const reader of [await createKey(victim.owner, { scope: 'read' }), await createToken(victim.owner, id, { scope: 'read' })]) {
    await reader.get(`${files}?root=`, { expect: 200 });
    for (const query of ['root=/proc', 'r%6fot=/proc', 'root=&root=/proc']) await reader.get(`${files}/content?${query}&path=self/environ`, { expect: 403 });
  }
});

test('only the operator can act for a tenant', async () => {
  const pretender = { headers: { ...intruder.tenant.admin.headers, 'x-sandboxd-tenant': victim.tenant.id } };
  await forEach(routes, expectStatus(pretender, 403));
});

test("a sandbox's token reaches that sandbox alone, within its scope", async (t) => {
  const [id] = await victim.valuesOf('/v1/sandboxes/{id}');
  const sibling = await createSandbox(t, { template: 'blank' }, victim.owner);
  const forTokens = routes.filter(({ takesTokens }) => takesTokens);

  await forEach(routes.filter(({ takesTokens }) => !takesTokens), expectStatus(await createToken(victim.owner, id), 403));
  await forEach(forTokens.filter(({ access }) => access !== 'read'), expectStatus(await createToken(victim.owner, id, { scope: 'read' }), 403));
  await forEach(forTokens.filter(({ path }) => path.includes('{')), expectStatus(await createToken(victim.owner, sibling.id), 404));
});

test("a preview's page gets nowhere with the owner's cookie", async () => {
  const [id] = await victim.valuesOf('/v1/sandboxes/{id}');
  const headers = { ...victim.owner.headers, host: 'console.localhost', origin: `http://s-${id}-3000.preview.localhost` };
  await forEach(routes, expectStatus({ headers }, 403));
});

test('after all that, the owner has all that it had', async () => {
  assert.deepEqual(await victimsView(), viewBefore);
});

test("a tenant made under a deleted one's id is as new", async (t) => {
  await api.delete(victim.tenant.path, { expect: 204 });
  await api.post('/v1/tenants', { id: victim.tenant.id }, { expect: 201 });
  const { body: fresh } = await api.post('/v1/tenants', {}, { expect: 201 });
  t.after(() => api.delete(`/v1/tenants/${fresh.id}`));
  const view = async (id, route) => (await attempt(actingFor(id), route, [])).text.replaceAll(id, '').replace(/[\d-]+T[\d:]+Z/g, '');

  await forEach(routes.filter(({ method, path, access }) => method === 'GET' && !path.includes('{') && access !== 'operator'), async (route) =>
    assert.equal(await view(victim.tenant.id, route), await view(fresh.id, route)),
  );
});
