// Certificates by ACME, from Debian's pebble. The suite `install` has the operator's own certificate.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { json } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { makeCertificate, requestOverTls } from '../lib/certificates.mjs';
import { PASSWORD, api, createApp, createLogin, docker, eventually, openConsole, openPane, request, restartStack, sh, startApp } from '../lib/index.mjs';

const { DATA_DIR, EDGE, HOST_PUBLIC_ADDRESS } = process.env;
const DNS = `${HOST_PUBLIC_ADDRESS}:5353`;
const folder = mkdtempSync(`${tmpdir()}/tls-`);
const children = [];
const setText = (host, value) => request('127.0.0.1:8055', '/set-txt', { json: { host, value } });

// The API of a DNS provider, as Traefik's provider `httpreq` calls it.
const challenges = [];
const provider = createServer(async (incoming, response) => {
  const { fqdn, value } = await json(incoming);
  if (incoming.url === '/present') {
    challenges.push(fqdn);
    await setText(fqdn, value);
  }
  response.end();
});

let app, id, authority;

before(async () => {
  const pebbleCertificate = await makeCertificate(`${folder}/pebble`, ['localhost']);
  const pebble = {
    listenAddress: '127.0.0.1:14000', managementListenAddress: '127.0.0.1:15000', httpPort: 80, tlsPort: 443,
    certificate: `${folder}/pebble.crt`, privateKey: `${folder}/pebble.key`,
  };
  writeFileSync(`${folder}/pebble.json`, JSON.stringify({ pebble }));
  const env = { ...process.env, PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0' };
  const dnsOptions = ['-dns01', DNS, '-management', '127.0.0.1:8055', '-defaultIPv6=', '-http01=', '-https01=', '-tlsalpn01='];
  children.push(
    spawn('pebble-challtestsrv', dnsOptions, { stdio: 'ignore' }),
    spawn('pebble', ['-config', `${folder}/pebble.json`, '-dnsserver', DNS], { env, stdio: 'ignore' }),
  );
  provider.listen(8056, '127.0.0.1');
  authority = (await eventually(() => requestOverTls('https://localhost:15000/roots/0', pebbleCertificate))).text;

  // Its container is older than the change to TLS.
  app = await createApp(null, { runtime_preset: 'static' });
  id = await startApp(app);
  process.env.SSL_CERT_FILE = `${folder}/pebble.crt`;
  await restartStack({
    PREVIEW_DOMAIN: 'example.test',
    PREVIEW_TLS: true,
    SANDBOXD_ACME_EMAIL: 'operator@example.test',
    SANDBOXD_ACME_SERVER: 'https://localhost:14000/dir',
    SANDBOXD_ACME_DNS: 'httpreq',
    TRAEFIK_ENV_HTTPREQ_ENDPOINT: 'http://127.0.0.1:8056',
    TRAEFIK_ENV_HTTPREQ_POLLING_INTERVAL: 1,
    TRAEFIK_ENV_LEGO_DISABLE_CNAME_SUPPORT: true,
    TRAEFIK_ENV_TRAEFIK_CERTIFICATESRESOLVERS_DNS_ACME_DNSCHALLENGE_PROPAGATION_DISABLECHECKS: true,
  }).finally(() => delete process.env.SSL_CERT_FILE);
});

after(async () => {
  children.forEach((child) => child.kill());
  provider.close();
  provider.closeAllConnections();
  rmSync(folder, { recursive: true });
  await restartStack();
});

const visit = (url, headers) => requestOverTls(url, authority, { headers });
const untilServed = (url) => eventually(async () => assert.equal((await visit(url)).status, 200), { timeout: 120_000 });

test('one certificate, got by DNS, covers previews, the API and the console', async () => {
  const url = `https://s-${id}-3000.preview.example.test`;
  await untilServed(url);
  assert.ok((await api.get(`/v1/sandboxes/${id}`)).text.includes(url));
  assert.equal((await visit('https://api.preview.example.test/v1/sandboxes', api.headers)).status, 200);
  assert.equal((await visit('https://console.example.test/healthz')).status, 200);
  assert.deepEqual(challenges.toSorted(), ['_acme-challenge.console.example.test.', '_acme-challenge.preview.example.test.']);
  await assert.rejects(visit('https://other.example.test'), /self.signed/);
});

test('the console logs in, and has a private preview, a terminal and its service worker', async (t) => {
  const { name } = await createLogin('default');
  await api.patch(`/v1/sandboxes/${id}`, { visibility: 'private' }, { expect: 200 });
  t.after(() => api.patch(`/v1/sandboxes/${id}`, { visibility: 'public' }, { expect: 200 }));
  await sh(id, 'echo over https >~/workspace/app/public/index.html');
  const args = ['--host-resolver-rules=MAP *.example.test 127.0.0.1', '--ignore-certificate-errors'];
  const page = await openConsole(t, { args, login: null, baseURL: 'https://console.example.test', path: `/apps/${app.id}` });
  await page.getByLabel('Username').fill(name.username);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await page.frameLocator('iframe[title=Preview]').getByText('over https').waitFor();
  await openPane(page, 'Terminal');
  await page.locator('.xterm-rows').getByText('$').first().waitFor();
  assert.equal(await page.evaluate(async () => (await navigator.serviceWorker.ready).scope), 'https://console.example.test/');
  assert.deepEqual([...new Set((await page.context().cookies()).map(({ secure }) => secure))], [true]);
});

test('plain HTTP only redirects', async () => {
  const { status, headers } = await request(EDGE, '/v1/sandboxes?limit=1', { headers: { host: 'api.preview.example.test', ...api.headers } });
  assert.deepEqual([status, headers.location], [301, 'https://api.preview.example.test/v1/sandboxes?limit=1']);
});

test("an app's own domain gets its certificate by HTTP, once it is verified", async () => {
  await sh(id, 'echo published >~/workspace/app/public/index.html');
  await api.post(`${app.path}/publish`, {}, { expect: 201 });
  const { body: domain } = await api.post(`${app.path}/domains`, { name: 'shop.owned.test' }, { expect: 201 });
  await assert.rejects(visit(domain.url), /self.signed/);

  await setText(`${domain.txt_name}.`, domain.txt_value);
  await eventually(() => api.post(`${app.path}/domains/${domain.name}/verify`, {}, { expect: 200 }));
  await untilServed(domain.url);
  assert.equal((await visit(domain.url)).text, 'published\n');
  assert.equal(challenges.length, 2);
});

test('the certificates outlive a restart, with the authority gone', async () => {
  await eventually(() => readFileSync(`${DATA_DIR}/acme/http.json`, 'utf8').includes('shop.owned.test'));
  children.pop().kill();
  await docker('restart', '--time=0', 'sandboxd-traefik-1');
  await untilServed('https://shop.owned.test');
  await untilServed('https://console.example.test/healthz');
});
