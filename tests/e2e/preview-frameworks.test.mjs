// Dev servers as they come, in Chromium, under each way of reaching the installation.
import assert from 'node:assert/strict';
import { describe, before, test } from 'node:test';
import { api, createSandbox, eventually, request, restartStack } from '../lib/index.mjs';
import { openPageOnDomain } from './preview/domain.mjs';
import { inApp, sandboxRunning, writeFile } from './preview/fixture.mjs';

const ACTION_PAGE = `
import { cookies } from "next/headers";
import { redirect } from "next/navigation";

async function greet() {
  "use server";
  (await cookies()).set("name", "Ada");
  redirect("/action?done");
}

export default async function Page() {
  return <form action={greet}><p>Hello {(await cookies()).get("name")?.value}</p><button>Send</button></form>;
}`;

const DJANGO_APP = `
import sys
from django.conf import settings
from django.core.management import execute_from_command_line
from django.http import HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.urls import path

settings.configure(DEBUG=True, SECRET_KEY="test", ROOT_URLCONF=__name__, MIDDLEWARE=[
    "django.middleware.csrf.CsrfViewMiddleware", "django.middleware.clickjacking.XFrameOptionsMiddleware"])

def form(request):
    if request.method == "POST":
        return HttpResponseRedirect(request.build_absolute_uri("/done"))
    token = get_token(request)
    return HttpResponse(f'<form method=post><input name=csrfmiddlewaretoken value={token}><button>Send</button></form>')

urlpatterns = [path("", form), path("done", lambda request: HttpResponse("Saved"))]
execute_from_command_line(sys.argv)`;

// Dev servers trust every name under .localhost, so these use another domain.
const SETUPS = {
  'on port 80': { settings: {}, url: (id) => `http://s-${id}-3000.preview.apps.test` },
  'on another port, with flat and tagged hosts': {
    settings: { HTTP_PORT: 8088, PREVIEW_HOST_STYLE: 'flat', PREVIEW_HOST_TAG: 'eu' },
    url: (id) => `http://s-${id}-3000--eu.apps.test:8088`,
  },
  'behind a TLS proxy': { settings: { PREVIEW_URL_SCHEME: 'https' }, url: (id) => `https://s-${id}-3000.preview.apps.test` },
};

async function browse(t) {
  const page = await openPageOnDomain(t);
  page.on('requestfailed', (failed) => t.diagnostic(`${failed.failure().errorText} ${failed.url()}`));
  page.on('response', (reply) => reply.status() >= 400 && t.diagnostic(`${reply.status()} ${reply.url()}`));
  return page;
}

const fromPreset = async (preset) => (await createSandbox(null, { runtime_preset: preset })).id;
const [vite, next, express, fastapi, django] = await Promise.all([
  ...['react-vite', 'nextjs', 'node-express', 'fastapi'].map(fromPreset),
  sandboxRunning(null, 'exec python3 site_app.py runserver 3000 --noreload', { 'site_app.py': DJANGO_APP }),
]);
await writeFile(next, 'app/action/page.tsx', ACTION_PAGE);

async function assertHotReload(page, url, id, file) {
  let frames = 0;
  page.on('websocket', (socket) => socket.on('framereceived', () => frames++));
  await page.goto(url);
  await page.getByText('Your app is running').waitFor();
  await eventually(() => frames > 0);
  await page.evaluate('window.sameDocument = true');

  const edit = `Edit ${Date.now()}`;
  await inApp(id, `sed -i 's|<h1>.*</h1>|<h1>Your app is running. ${edit}</h1>|' ${file}`);
  await page.getByText(edit).waitFor();
  assert.equal(await page.evaluate('window.sameDocument'), true);
}

for (const [name, { settings, url }] of Object.entries(SETUPS)) {
  const post = (id, path, origin, headers, body) =>
    request(`127.0.0.1:${settings.HTTP_PORT ?? 80}`, path, { body, headers: { host: new URL(url(id)).host, origin, ...headers } });

  describe(name, () => {
    before(() => restartStack({ PREVIEW_DOMAIN: 'apps.test', ...settings }));

    test('Vite reloads hot at the URL that the API gives', async (t) => {
      assert.equal((await api.get(`/v1/sandboxes/${vite}`)).body.preview.url, url(vite));
      await assertHotReload(await browse(t), url(vite), vite, 'src/App.tsx');
    });

    test('Next.js reloads hot and runs server actions for its own pages only', async (t) => {
      const page = await browse(t);
      await assertHotReload(page, url(next), next, 'app/page.tsx');
      await page.goto(`${url(next)}/action`);
      const field = await page.locator('input[name^="$ACTION_ID_"]').getAttribute('name');
      await page.getByText('Send').click();
      await page.getByText('Hello Ada').waitFor();

      const callFrom = (origin) => post(next, '/action', origin, { 'next-action': field.slice('$ACTION_ID_'.length) }, '[]');
      assert.ok((await callFrom(new URL(url(next)).origin)).headers['set-cookie']);
      for (const origin of [new URL(url(vite)).origin, 'http://localhost:3000']) assert.equal((await callFrom(origin)).status, 500);
    });

    test('Express and FastAPI serve their pages and their APIs', async (t) => {
      const page = await browse(t);
      for (const id of [express, fastapi]) {
        await page.goto(url(id));
        await page.getByText('Your app is running').waitFor();
        assert.match(await page.evaluate("fetch('/api/hello').then((reply) => reply.text())"), /Hello/);
      }
    });

    test('a Django form passes its CSRF check and redirects to the preview', async (t) => {
      const page = await browse(t);
      await page.goto(url(django));
      await page.getByText('Send').click();
      await page.getByText('Saved').waitFor();
      assert.equal(page.url(), `${url(django)}/done`.toLowerCase());
      assert.equal((await post(django, '/', new URL(url(vite)).origin, {}, '')).status, 403);
    });
  });
}
