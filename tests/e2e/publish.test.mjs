import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { describe, test } from 'node:test';
import {
  api, createApp, createTenant, eventually, otherTenant, preview, proveDomain, request, restartStack, sh, startApp, timeline,
} from '../lib/index.mjs';
import { publish, statuses, underLoad, visit } from './publish/fixture.mjs';

// Counts its visits in the data folder, a line each.
const SERVER = `
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
createServer(({ url, headers }, response) => {
  if (url === '/add') appendFileSync('store/rows', 'row\\n');
  if (url === '/headers') return response.end(JSON.stringify(headers));
  const read = (name) => readFileSync(name, 'utf8').trim();
  const answer = () => response.end(url === '/rows' ? read('store/rows') : url === '/env' ? JSON.stringify(process.env) : read('built'));
  setTimeout(answer, url === '/slow' ? 8000 : 0);
}).listen(process.env.PORT);`;

const RELEASE = { build: 'cp version built', command: 'exec node server.mjs', migration: 'echo migrated >> store/rows', data: './store/' };

async function createProject(t, owner = api, fields = {}) {
  const app = await createApp(t, {}, owner);
  const id = await startApp(app, { template: 'blank', egress: { mode: 'none' }, ...fields }, owner);
  const edit = (version, release = {}) =>
    sh(id, 'cd app && mkdir -p store && echo development > store/rows && cat > server.mjs && echo $V > version && echo "$M" > sandbox.yaml', {
      stdin: SERVER,
      env: { V: version, M: JSON.stringify({ web: { command: 'sleep infinity' }, release: { ...RELEASE, ...release } }) },
    }, owner);
  await edit('one');
  return { app, id, edit };
}

describe('publishing', { concurrency: 2 }, () => {
  test('every web preset publishes unedited, with no network and no dev server', async (t) => {
    const { presets } = (await api.get('/v1/presets')).body;
    for (const runtime_preset of ['static', 'react-vite', 'node-express', 'fastapi', 'nextjs']) {
      assert.ok(presets.some(({ id }) => id === runtime_preset));
      const app = await createApp(t, { runtime_preset });
      await api.post(`/v1/sandboxes/${await startApp(app, { egress: { mode: 'none' } })}/stop`, {}, { expect: 200 });
      const { id, url } = await publish(app);
      const page = await visit(url);
      assert.equal(page.status, 200, runtime_preset);
      assert.doesNotMatch(page.text, /@vite\/client|hmr-client|next-devtools/);
      const manifest = (await api.get(`/v1/sandboxes/${id}/runtime/manifest`)).body;
      assert.doesNotMatch(manifest.effective.web.command, /next dev|vite|--reload|serve\.py/);
      if (runtime_preset === 'react-vite') {
        assert.match((await visit(url, page.text.match(/src="(.*?\.js)"/)[1])).headers['content-type'], /javascript/);
        assert.equal((await visit(url, '/a/route')).text, page.text);
        for (const path of ['/missing.js', '/../package.json', '/%2e%2e/package.json']) assert.equal((await visit(url, path)).status, 404);
      }
      await api.delete(app.path, { expect: 204 });
    }
  });

  test('releases and rollbacks under load lose no request and no row', async (t) => {
    const { app, id, edit } = await createProject(t);
    await api.post(`${app.path}/config`, { key: 'KEY', value: 'k', sensitive: true, access_policy: 'runtime_access' }, { expect: 201 });
    await api.post(`${app.path}/rollback`, {}, { expect: 409 });
    await api.put(`/v1/sandboxes/${id}/secrets/LEAKED`, { value: 'a-long-secret-value', hosts: ['internet.test'] }, { expect: 200 });
    const first = await publish(app, { env: { STAGE: 'live' } });
    const { url } = first;
    await edit('two');
    assert.deepEqual([(await visit(url)).text, (await api.get(app.path)).body.url], ['one', url]);
    const { host } = new URL(url);
    const headers = { host, origin: `https://${host}`, 'x-forwarded-proto': 'https' };
    const seen = JSON.parse((await request(process.env.EDGE_BUILTIN, '/headers', { body: 'form', headers })).text);
    assert.deepEqual([seen.host, seen.origin, seen['x-forwarded-proto']], [host, `https://${host}`, 'https']);
    await api.post(`/v1/sandboxes/${first.id}/exec`, { cmd: ['true'] }, { expect: 409 });
    await api.call('PUT', `/v1/sandboxes/${first.id}/files?path=built`, { body: 'x', expect: 409 });

    let second;
    let visits = await underLoad(url, async () => {
      const slow = visit(url, '/slow');
      second = await publish(app);
      assert.equal(second.url, url);
      assert.equal((await visit(url)).text, 'two');
      assert.equal((await slow).text, 'one');
      await eventually(async () => (await api.get(`/v1/sandboxes/${first.id}`)).body.ports.length === 0);
      assert.equal((await preview(first.id)).status, 404);
      const { KEY, STAGE, NODE_ENV, LEAKED } = JSON.parse((await visit(url, '/env')).text);
      assert.deepEqual([KEY, STAGE, NODE_ENV, typeof LEAKED], ['k', 'live', 'production', 'string']);
    });
    await api.get(`/v1/sandboxes/${first.id}/processes/web/logs`, { expect: 200 });
    assert.deepEqual((await api.get(`/v1/sandboxes/${first.id}/processes`)).body.processes, [], 'reading its log starts no old code');

    await api.patch(`/v1/sandboxes/${second.id}`, { egress: { mode: 'allowlist', allow: ['other.test'] } }, { expect: 200 });
    await api.delete(`/v1/sandboxes/${second.id}/secrets/LEAKED`, { expect: 204 });
    await eventually(async () => assert.equal(JSON.parse((await visit(url, '/env')).text).LEAKED, undefined));
    visits += await underLoad(url, async () => {
      assert.equal((await api.post(`${app.path}/rollback`, {}, { expect: 200 })).body.id, first.id);
      assert.equal((await visit(url)).text, 'one');
      assert.equal(JSON.parse((await visit(url, '/env')).text).LEAKED, undefined);
      assert.deepEqual((await api.get(`/v1/sandboxes/${first.id}`)).body.egress, { mode: 'allowlist', allow: ['other.test'] });
    });
    for (const sleep of ['pause', 'stop']) {
      await api.post(`/v1/sandboxes/${first.id}/${sleep}`, {}, { expect: 200 });
      const rows = (await visit(url, '/rows')).text.split('\n');
      assert.deepEqual([rows.filter((row) => row === 'row').length, rows.filter((row) => row !== 'row')], [visits, ['migrated', 'migrated']]);
    }
    assert.equal(await sh(id, 'cat app/store/rows'), 'development');
    assert.deepEqual(await statuses(app), ['ready', 'live']);

    await api.patch(`/v1/sandboxes/${first.id}`, { egress: { mode: 'none' } }, { expect: 200 });
    await api.delete(`${app.path}/publish`, { expect: 204 });
    await eventually(async () => assert.equal((await api.get(`/v1/sandboxes/${second.id}`)).body.egress.mode, 'none'));
    assert.equal((await visit(url)).status, 404);
    const volumes = () => [`data-${app.id}`, first.id].map((name) => existsSync(`${process.env.DATA_DIR}/volumes/${name}`));
    assert.deepEqual(volumes(), [true, true]);
    await api.delete(app.path, { expect: 204 });
    assert.deepEqual(volumes(), [false, false]);
  });

  test('a release that fails says why, and the old one serves on', async (t) => {
    const { app, edit } = await createProject(t);
    const { url } = await publish(app);
    const failures = [
      [{ build: 'echo it broke; exit 1' }, /the build failed:\nit broke/],
      [{ migration: 'exit 1' }, /the migration failed/],
      [{ data: '../up' }, /sandbox.yaml: line 1: 'data' must be a folder inside/],
      [{ build: 'fallocate -l 100M large' }, /the build failed:\n.*(quota|space)/, { limits: { disk_mb: 32 } }],
      [{ command: 'echo no start; exit 3' }, /exited with code 3[^]*no start/],
    ];
    await underLoad(url, async () => {
      for (const [release, cause, fields = {}] of failures) {
        await edit('two', release);
        assert.match((await api.post(`${app.path}/publish`, fields, { expect: 422 })).body.error.message, cause);
      }
    });
    assert.equal((await visit(url)).text, 'one');
    assert.deepEqual(await statuses(app), [...failures.map(() => 'failed'), 'live']);
    assert.ok((await timeline(app)).includes('release.failed'));
  });

  test("releases and production data count in the tenant's quota, and three releases are kept", async (t) => {
    const tenant = await createTenant(t, { max_disk_mb: 250, max_sandboxes: -1, max_awake_sandboxes: -1, max_memory_mb: -1 });
    const { app } = await createProject(t, tenant.admin, { limits: { disk_mb: 40 }, external: { project_id: 'shop' } });
    await tenant.admin.post(`${app.path}/publish`, { data_mb: 200 }, { expect: 403 });
    for (let i = 0; i < 4; i++) await publish(app, { data_mb: 50 }, tenant.admin);
    const { releases } = (await tenant.admin.get(`${app.path}/releases`)).body;
    assert.deepEqual(releases.map(({ status }) => status), ['live', 'ready', 'ready', 'removed']);
    await tenant.admin.post(`${app.path}/rollback`, { release_id: releases[3].id }, { expect: 404 });

    await tenant.admin.post('/external-projects/shop/purge', {}, { expect: 200 });
    for (const { id } of releases) await tenant.admin.get(`/v1/sandboxes/${id}`, { expect: 404 });
    assert.equal((await visit(releases[0].url)).status, 404);
  });

  test('a domain is served once DNS shows whose it is', async (t) => {
    const { app } = await createProject(t);
    const rival = await createApp(t, {}, otherTenant);
    await publish(app);
    for (const name of ['console.localhost', 'api.preview.localhost', '10.0.0.1', '*.owned.test', 'a`b.owned.test', 'https://owned.test']) {
      await api.post(`${app.path}/domains`, { name }, { expect: 400 });
    }
    const { body: domain } = await api.post(`${app.path}/domains`, { name: 'Shop.Owned.Test.' }, { expect: 201 });
    await otherTenant.post(`${rival.path}/domains`, { name: domain.name }, { expect: 201 });
    const path = `/domains/${domain.name}`;
    await api.post(`${app.path}${path}/verify`, {}, { expect: 409 });
    assert.equal((await visit(domain.url, '/', process.env.EDGE_BUILTIN)).status, 404);

    await proveDomain(t, domain);
    await eventually(() => api.post(`${app.path}${path}/verify`, {}, { expect: 200 }));
    await otherTenant.post(`${rival.path}${path}/verify`, {}, { expect: 409 });
    await eventually(async () => assert.equal((await visit(domain.url)).text, 'one'));

    await api.delete(`${app.path}${path}`, { expect: 204 });
    assert.equal((await visit(domain.url)).status, 404);
  });
});

test('a restart during a build leaves the old release serving', async (t) => {
  const { app, edit } = await createProject(t);
  const { url } = await publish(app);
  await edit('two', { build: 'touch building; sleep 600' });
  const cut = api.post(`${app.path}/publish`, {}).catch(() => {});
  const building = await eventually(async () => {
    const [{ id }] = (await api.get(`${app.path}/releases`)).body.releases;
    return existsSync(`${process.env.DATA_DIR}/volumes/${id}/workspace/app/building`) && id;
  });
  await api.post(`${app.path}/publish`, {}, { expect: 409 });

  await restartStack();
  await cut;
  assert.equal((await visit(url)).text, 'one');
  assert.deepEqual(await statuses(app), ['failed', 'live']);
  await eventually(() => !existsSync(`${process.env.DATA_DIR}/volumes/${building}`));
});
