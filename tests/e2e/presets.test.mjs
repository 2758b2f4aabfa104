// The starters and the recipes. No package registry can be reached from the stack.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { filesOf } from '../lib/files.mjs';
import { api, createApp, createSandbox, eventually, openPage, preview, previewHost, startApp } from '../lib/index.mjs';
import { importProject } from '../recipes/import.mjs';
import { offlineProjects, onlineProjects } from '../recipes/projects.mjs';
import { publish, visit } from './publish/fixture.mjs';

async function start(t, preset, fields) {
  const { id } = await createSandbox(t, { runtime_preset: preset, ...fields });
  return { id, ...filesOf(id) };
}

const shows = (id, path, pattern) => eventually(async () => assert.match((await preview(id, path)).text, pattern));
const log = async (id, name) => (await api.get(`/v1/sandboxes/${id}/processes/${name}/logs`)).body.lines.join('\n');

test('the presets are listed', async () => {
  const { presets } = (await api.get('/v1/presets', { expect: 200 })).body;
  assert.deepEqual(
    presets.map((preset) => preset.id),
    ['react-vite', 'nextjs', 'node-express', 'fastapi', 'worker', 'static', 'blank'],
  );
});

test('react-vite runs from its ready bundle, reloads hot and builds', async (t) => {
  const { id, read, write, run } = await start(t, 'react-vite');
  await shows(id, '/', /main\.tsx/);
  const page = await openPage(t);
  await page.goto(`http://${previewHost(id)}:${new URL(`http://${process.env.EDGE}`).port || 80}/`);
  await page.getByRole('button', { name: 'Count: 0' }).click();

  await write('src/App.tsx', (await read('src/App.tsx')).text.replace('Your app is running', 'Edited'));
  await page.getByRole('heading', { name: 'Edited' }).waitFor();
  assert.equal(await page.getByRole('button').textContent(), 'Count: 1');
  assert.doesNotMatch(await log(id, 'web'), /optimiz/i);
  await run('pnpm build && test -f dist/index.html');
});

test('nextjs renders its page', async (t) => {
  const { id } = await start(t, 'nextjs');
  await shows(id, '/', /Your app is running/);
});

test('node-express serves its page and API, and pnpm can add to it', async (t) => {
  const { id, run } = await start(t, 'node-express');
  await shows(id, '/', /Your app is running/);
  assert.deepEqual((await preview(id, '/health')).body, { status: 'ok' });
  await run(`mkdir /tmp/extra && echo '{"name":"extra","version":"1.0.0"}' >/tmp/extra/package.json &&
    touch /tmp/extra/index.js && pnpm add --offline --config.trust-lockfile=true /tmp/extra &&
    node -e 'import("extra").then(() => import("express"))'`);
});

test('fastapi reloads, and has a pip of its own', async (t) => {
  const { id, read, write, run } = await start(t, 'fastapi');
  await shows(id, '/api/hello?name=you', /Hello, you/);
  await write('main.py', (await read('main.py')).text.replace('Hello', 'Goodbye'));
  await shows(id, '/api/hello', /Goodbye, world/);

  const info = 'wheel/extra-1.dist-info';
  await write('wheel/extra.py', '');
  await write(`${info}/METADATA`, 'Metadata-Version: 2.1\nName: extra\nVersion: 1\n');
  await write(`${info}/WHEEL`, 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
  await write(`${info}/RECORD`, '');
  await run('(cd wheel && zip -qr /tmp/extra-1-py3-none-any.whl .) && .venv/bin/pip install --no-index /tmp/*.whl');
  assert.match(await run('.venv/bin/python -c "import extra; print(extra.__file__)"'), /app\/\.venv\//);
});

test('worker runs with no preview', async (t) => {
  const { id } = await start(t, 'worker');
  await eventually(async () => assert.match(await log(id, 'worker'), /worker is running/));
  assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.preview.status, 'none');
});

test('static serves public/ and nothing else', async (t) => {
  const { id } = await start(t, 'static');
  await shows(id, '/style.css', /\.welcome/);
  assert.equal((await preview(id, '/sandbox.yaml')).status, 404);
});

test('blank is empty, and its manifest is reported as it changes', async (t) => {
  const { call, paths, write } = await start(t, 'blank');
  const manifest = async () => (await call('GET', 'runtime/manifest')).body;
  const inspect = async () => (await call('GET', 'runtime-inspect')).body;
  assert.deepEqual(await paths({ all: true }), []);

  const none = await manifest();
  assert.deepEqual([none.present, none.source, none.effective.web.port], [false, 'default', 3000]);
  assert.deepEqual((await inspect()).suggestions, []);

  const text = 'version: 1\nweb:\n  command: sleep 1000\n  port: 4000\n';
  await write('sandbox.yaml', text);
  const valid = await manifest();
  assert.deepEqual([valid.source, valid.manifest, valid.validation.valid], ['sandbox.yaml', text, true]);
  assert.deepEqual((await inspect()).existing_manifest, {
    present: true,
    authoritative: true,
    valid: true,
    web_command: 'sleep 1000',
    web_port: 4000,
    health_path: '/',
  });

  await write('sandbox.yaml', text.replace('4000', '70000'));
  await write('package.json', '{"dependencies":');
  assert.equal((await manifest()).effective, undefined);
  const broken = await inspect();
  assert.match(broken.existing_manifest.errors[0], /line 4/);
  assert.match(broken.warnings[0], /package\.json/);
});

test('every verified recipe has a sample project', async () => {
  const { recipes } = (await api.get('/v1/runtime/recipes', { expect: 200 })).body;
  const samples = Object.keys({ ...offlineProjects, ...onlineProjects }).filter((name) => !name.includes(' '));
  assert.deepEqual(recipes.filter((recipe) => recipe.verified).map((recipe) => recipe.id).sort(), samples.sort());
});

for (const [name, project] of Object.entries(offlineProjects)) {
  test(`an imported ${name} project starts from its suggested manifest, and no dev server is published`, async (t) => {
    const app = await createApp(t);
    const id = await startApp(app, { runtime_preset: 'blank', env: { PIP_RETRIES: '0' } });
    const call = async (method, path, body) =>
      (await api.call(method, `/v1/sandboxes/${id}${path}`, { body, expect: 200 })).body;
    await importProject(call, name, project);
    await shows(id, '/', /it works/);
    await eventually(async () => (await call('GET', '')).preview.status === 'ready');
    if (project.refusal) {
      assert.match((await api.post(`${app.path}/publish`, {}, { expect: 422 })).body.error.message, project.refusal);
      return;
    }

    if (name === 'node') await filesOf(id).write('dist/main.js', 'an old build');
    const { url } = await publish(app);
    const page = await visit(url);
    assert.match(page.text, /it works/);
    assert.doesNotMatch(page.headers.server ?? '', /Werkzeug|SimpleHTTP/);
    for (const path of Object.keys(project.files).filter((file) => file.startsWith('.'))) {
      assert.deepEqual([(await preview(id, `/${path}`)).status, (await visit(url, `/${path}`)).status], [404, 404]);
    }
  });
}
