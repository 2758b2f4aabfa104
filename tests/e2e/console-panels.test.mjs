// The workspace's panes, in Chromium.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { focusReturned, look, openConsole, openPane } from '../lib/console.mjs';
import {
  api, createApp, createGitCredential, createLogin, createRepository, eventually, exec, PASSWORD, proveDomain, request, sh, startApp,
} from '../lib/index.mjs';
import { confirm, controls, submit } from './console-panels/controls.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';
const PAGE = '<!doctype html>\n<title>Shop</title>\n<h1>Welcome</h1>\n<p>Open daily</p>\n';

test('the panes of a workspace', async (t) => {
  const remote = await createRepository(t, {
    'public/index.html': PAGE,
    'src/cart.js': 'export function total(items) {\n  let sum = 0; // in cents\n  for (const item of items) sum += item.price;\n  return sum;\n}\n',
    'windows.txt': '\ufeffone\r\ntwo\r\n',
    'sandbox.yaml': `version: 1\nweb:\n  command: "echo '${MARKUP}'; python3 -m http.server 3000 -d public"\n  port: 3000\nrelease:\n  static: public\n`,
  });
  const app = await createApp(t, { name: 'Shop', git: { repo_url: remote.repo_url, credential_id: await createGitCredential(t) } });
  let id = await startApp(app, { egress: { mode: 'allowlist' }, visibility: 'private' });
  const inApp = (line) => sh(id, `cd app && ${line}`);
  const current = async () => (await api.get(app.path, { expect: 200 })).body;
  const login = await createLogin('default', 'operator');
  const page = await openConsole(t, { login, path: `/apps/${app.id}/files` });
  const { button, text, row, choose } = controls(page);
  const show = (pane) => page.goto(`/apps/${app.id}/${pane}`);
  const item = (name) => page.getByRole('treeitem', { name });

  async function typeInEditor(words) {
    await page.getByRole('textbox', { name: /^Contents of/ }).click();
    await page.keyboard.press('Control+End');
    await page.keyboard.insertText(words);
    await text('Unsaved').waitFor();
  }

  await t.test('an edit is saved, marked, and never replaces a change unseen', async () => {
    await item('windows.txt').click();
    await typeInEditor('three\n');
    await page.keyboard.press('Control+s');
    await text('Saved').waitFor();
    assert.equal(await inApp('base64 windows.txt'), Buffer.from('\ufeffone\r\ntwo\r\nthree\r\n').toString('base64'));
    await item('windows.txt').getByRole('img', { name: 'modified' }).waitFor();

    await item('cart.js').click();
    await typeInEditor('// mine');
    await inApp('echo "// theirs" >> src/cart.js');
    await text(/was changed while you were editing/).waitFor();
    assert.ok(await button('Save').isDisabled());
    await look(page, 'files-conflict');
    await button('Overwrite with mine').click();
    await text('Saved').waitFor();
    assert.equal(await inApp('tail -n 1 src/cart.js'), '// mine');

    await inApp('echo " again" >> src/cart.js');
    await text('// mine again').waitFor();
  });

  await t.test('files are found, made, moved and deleted', async () => {
    await show('files');
    await page.getByRole('searchbox').fill('ITEM.PRICE');
    await button(/src\/cart.js:3/).click();
    await page.locator('.cm-activeLine', { hasText: 'item.price' }).waitFor();
    await look(page, 'files-search');
    await page.getByRole('searchbox').clear();

    await choose('File actions', 'New file');
    await submit(page, { Path: 'src/cart.js' }, 'Create', /already exists/);
    await page.mouse.click(5, 5);
    assert.equal(await page.getByLabel('Path', { exact: true }).inputValue(), 'src/cart.js');
    await submit(page, { Path: `notes/${MARKUP}.md` }, 'Create');
    await item(MARKUP).waitFor();
    await choose('File actions', 'Rename or move');
    await submit(page, { Path: 'notes/plan é.md' }, 'Rename');
    assert.equal(await inApp('ls notes'), 'plan é.md');
    await item('plan é.md').waitFor();
    await choose('File actions', 'Delete');
    await confirm(page, 'Delete');
    await item('plan é.md').waitFor({ state: 'detached' });
    assert.equal(await inApp('ls notes; rmdir notes'), '');
  });

  await t.test('files and a folder are uploaded, and replace others only after a question', async () => {
    async function upload(what, files) {
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), choose('File actions', what)]);
      await chooser.setFiles(files);
    }
    const folder = `${mkdtempSync(`${tmpdir()}/upload-`)}/up`;
    t.after(() => rmSync(`${folder}/..`, { recursive: true }));
    const large = randomBytes(5 << 20);
    mkdirSync(`${folder}/deep é`, { recursive: true });
    writeFileSync(`${folder}/deep é/large.bin`, large);
    writeFileSync(`${folder}/note.txt`, 'first');
    await upload('Upload a folder', folder);
    await text('Uploaded 2 files.').waitFor();
    assert.equal(await inApp('sha256sum < "up/deep é/large.bin"'), `${createHash('sha256').update(large).digest('hex')}  -`);

    await item(/^up/).click();
    await upload('Upload files', ['note.txt', 'a.txt', 'b.txt'].map((name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from('second') })));
    await text('The app already has up/note.txt.').waitFor();
    assert.equal(await inApp('cat up/note.txt up/b.txt'), 'firstsecond');
    await confirm(page, 'Replace');
    await text('Uploaded 3 files.').waitFor();
    assert.equal(await inApp('cat up/note.txt && rm -r up'), 'second');
  });

  await t.test('a tree of 10,000 files draws only what is in view, and works by keyboard', async () => {
    await inApp('mkdir zoo && cd zoo && echo "*" > .gitignore && seq -f %g.txt 10000 | xargs touch');
    await show('files');
    await item('zoo').click();
    await page.keyboard.press('End');
    for (const key of ['ArrowUp', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('heading', { name: 'zoo/10000.txt' }).waitFor();
    assert.ok((await page.getByRole('treeitem').count()) < 100);
    await inApp('rm -r zoo');
    await text('This file is gone').waitFor();
  });

  await t.test('changes are commented on, committed, pushed and pulled', async () => {
    await inApp(`sed -i 's/Open daily/Closed on Sundays/' public/index.html && echo x > 'new é.txt'`);
    await show('review');
    await page.getByRole('group', { name: 'new é.txt' }).getByRole('button', { name: 'Comment on line 1' }).waitFor();
    await page.getByRole('group', { name: 'public/index.html' }).getByRole('button', { name: 'Comment on line 4' }).click();
    await page.getByRole('textbox', { name: 'Comment' }).fill(`Say when it opens ${MARKUP}`);
    await page.keyboard.press('Escape');
    await confirm(page, 'Cancel');
    await openPane(page, 'Files');
    await page.getByRole('tree').waitFor();
    await openPane(page, 'Review');
    assert.equal(await page.getByRole('textbox', { name: 'Comment' }).inputValue(), `Say when it opens ${MARKUP}`);
    await button('Add comment').click();
    await text('1 comment waiting').waitFor();
    await look(page, 'review');
    const [{ path, line, quote }] = (await api.get(`/v1/sandboxes/${id}/comments`)).body.comments;
    assert.deepEqual([path, line, quote], ['public/index.html', 4, '<p>Closed on Sundays</p>']);
    await button('Remove comment').click();

    await button('Commit').click();
    await page.getByRole('checkbox', { name: 'new é.txt' }).uncheck();
    await look(page, 'commit');
    await submit(page, { Message: 'Close on Sundays' }, 'Commit');
    assert.equal(await inApp('git -c core.quotePath=off status --short'), '?? "new é.txt"');
    await button('Push').click();
    await submit(page, { Branch: 'main' }, 'Push', /Name another branch/);
    await submit(page, { Branch: 'hours' }, 'Push');
    assert.equal(await remote.tip('hours'), await inApp('git rev-parse HEAD'));

    await remote.commit({ 'upstream.txt': 'from upstream' });
    await button('Pull').click();
    await text('Pulled.').waitFor();
    assert.equal(await inApp('cat upstream.txt'), 'from upstream');
    await button('Pull').click();
    await text('Already up to date.').waitFor();
    await remote.commit({ 'public/index.html': PAGE.replace('daily', 'late') });
    await button('Pull').click();
    await text(/^There are conflicts in public\/index.html, so nothing/).waitFor();
  });

  await t.test('what is typed outlasts a login that ends, and goes only after a question', async () => {
    const asked = page.getByRole('dialog', { name: 'Discard what you typed?' });
    const answer = async (name) => {
      await asked.getByRole('button', { name }).click();
      await asked.waitFor({ state: 'detached' });
      await focusReturned(page);
    };
    await show('files?path=src/cart.js');
    await typeInEditor('// unsaved');
    await choose('File actions', 'New file');
    await page.getByLabel('Path', { exact: true }).fill('half/a/name');
    await api.delete(`/v1/auth/logins/${login.id}`, { expect: 204 });
    await page.getByLabel('Password').fill(PASSWORD);
    await look(page, 'login-ended');
    await button('Log in').click();
    await page.getByRole('dialog', { name: 'New file' }).waitFor();
    await page.keyboard.press('Escape');
    await answer('Cancel');
    assert.equal(await page.getByLabel('Path', { exact: true }).inputValue(), 'half/a/name');
    await button('Close').click();
    await answer('Discard');
    await page.locator('.cm-content', { hasText: '// unsaved' }).waitFor();

    await openPane(page, 'Config');
    await page.getByLabel('Memory (MB)').fill('701');
    await openPane(page, 'Files');
    await answer('Cancel');
    assert.equal(await page.getByLabel('Memory (MB)').inputValue(), '701');
    await page.goBack();
    await answer('Discard');
    await page.locator('.cm-content', { hasText: '// unsaved' }).waitFor();
    await item('windows.txt').click();
    await look(page, 'files-unsaved');
    await page.getByRole('group', { name: 'Unsaved files' }).getByRole('button', { name: 'src/cart.js' }).click();
    await button('Discard').click();
    await confirm(page, 'Discard');
  });

  await t.test('a terminal keeps its shell through a broken connection, and does not wake a sleeping app', async () => {
    await page.addInitScript(() => {
      window.WebSocket = class extends WebSocket {
        constructor(url) {
          super(url);
          window.sockets = [...(window.sockets ?? []), this];
        }
      };
    });
    await show('terminal');
    const printed = (words) => page.locator('.xterm-rows', { hasText: words }).waitFor();
    await printed('$');
    await page.locator('.xterm').click();
    await page.keyboard.type('KEPT=$((6*7)); ls; echo set-$KEPT\n');
    await printed('set-42');
    await page.evaluate(() => window.sockets[0].close());
    await page.waitForFunction(() => window.sockets[1]?.readyState === WebSocket.OPEN);
    await page.keyboard.type('echo still-$KEPT\n');
    await printed('still-42');
    await look(page, 'terminal');

    await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
    await Promise.all([
      page.waitForResponse((response) => response.url().endsWith('terminals?wake=false') && response.status() === 503),
      // A paused guest cannot answer a close, so this connection fails as a cut one does.
      page.evaluate(() => Object.assign(window.sockets[1], { send() {} }).dispatchEvent(new Event('error'))),
    ]);
    assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.sleep, 'paused');
    await button('Wake it').click();
    await eventually(async () => (await api.get(`/v1/sandboxes/${id}`)).body.status === 'running');
    await button('Close terminal').click();
    await confirm(page, 'Close terminal');
    await text('No terminal is open').waitFor();
  });

  await t.test('logs, resources, refused hosts and the timeline are live', async () => {
    await show('activity');
    await page.getByRole('log').filter({ hasText: MARKUP }).waitFor();
    await inApp('curl -s --retry 30 --retry-connrefused --retry-delay 1 localhost:3000/asked-just-now');
    await page.getByRole('log').filter({ hasText: 'asked-just-now' }).waitFor();
    await look(page, 'logs');

    await page.getByRole('tab', { name: 'Resources' }).click();
    for (const [name, hasText] of [['CPU', /\d%/], ['Memory', /\d MB/], ['Disk', /Disk[\d.]+ [kM]B/]]) {
      await page.getByRole('group', { name }).filter({ hasText }).waitFor();
    }
    await look(page, 'resources');

    await page.getByRole('tab', { name: 'Network' }).click();
    await text('Nothing was refused').waitFor();
    assert.notEqual((await exec(id, 'curl -fsS http://other.test/')).exit_code, 0);
    await button('Allow other.test').waitFor();
    await look(page, 'network');
    await button('Allow other.test').click();
    await button('Remove other.test').waitFor();
    await inApp('curl -fsS http://other.test/');

    await page.getByRole('tab', { name: 'Timeline' }).click();
    await text(/egress.refused/).waitFor();
    await look(page, 'timeline');
  });

  await t.test('config, secrets and limits reach the sandbox', async () => {
    await show('config');
    await button('Add variable').click();
    await page.getByRole('checkbox', { name: /Secret/ }).check();
    await submit(page, { Name: ' MODE ', Value: 'hush-hush' }, 'Save');
    await button('Edit MODE').click();
    await submit(page, {}, 'Save');
    await button('Add secret').click();
    await submit(page, { Name: 'PAY_KEY', Value: 'sk_live_12345', Hosts: 'other.test, internet.test' }, 'Save');
    await focusReturned(page);
    await page.getByLabel('Memory (MB)').fill('700');
    await button('Save limits').click();
    await text('Saved.').waitFor();
    await look(page, 'config');

    assert.doesNotMatch(await page.content(), /hush-hush|sk_live/);
    assert.match(await inApp('echo $MODE $PAY_KEY'), /^hush-hush (?!sk_live)\S+$/);
    assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.limits.memory_mb, 700);
  });

  await t.test('releases are published, rolled back and withdrawn, and a domain is verified', async () => {
    await show('versions?tab=releases');
    const served = async () => (await request(process.env.EDGE, '/', { headers: { host: new URL((await current()).url).host } })).text;
    await button('Publish').click();
    await button('Publish now').click();
    await text(/^Release 1, published/).waitFor();
    await look(page, 'publish');
    await inApp('echo second > public/index.html');
    await button('Update').click();
    await text(/^Release 2, published/).waitFor();
    await confirm(page, 'Close');
    await eventually(async () => assert.equal(await served(), 'second\n'));
    await button('Roll back to release 1').click();
    await confirm(page, 'Roll back');
    await row('Release 1').getByText('Live').waitFor();
    await eventually(async () => assert.match(await served(), /Welcome/));

    await button('Add domain').click();
    await submit(page, { Domain: 'shop.owned.test' }, 'Add');
    const [domain] = (await api.get(`${app.path}/domains`)).body.domains;
    assert.equal(await page.getByLabel('Value of the TXT record').inputValue(), domain.txt_value);
    await button('Verify').click();
    await row('shop.owned.test').getByRole('alert').waitFor();
    await look(page, 'releases');
    await proveDomain(t, domain);
    await button('Verify').click();
    await row('shop.owned.test').getByText('Verified').waitFor();
    const atDomain = async () => (await request(process.env.EDGE, '/', { headers: { host: domain.name } })).status;
    await eventually(async () => assert.equal(await atDomain(), 200));

    await button('Unpublish').click();
    await confirm(page, 'Unpublish');
    await text('The app is not published.').waitFor();
    await eventually(async () => assert.equal(await atDomain(), 404));
  });

  /** Waits until the app has another sandbox, and the console shows it. */
  async function replaced(toast) {
    await text(toast).waitFor();
    const before = id;
    id = (await current()).current_sandbox_id;
    assert.notEqual(id, before);
  }

  await t.test('attempts run side by side, and one is kept', async () => {
    await show('versions?tab=attempts');
    await button('Try several attempts').click();
    const prompt = (word) => `Make it ${word}\nRUN: echo '<h1>${word}</h1>' > public/index.html`;
    for (const number of [1, 2]) await page.getByLabel(`Agent of attempt ${number}`).selectOption('claude-code');
    await look(page, 'attempts-form');
    await submit(page, { 'Attempt 1': prompt('calm'), 'Attempt 2': prompt('bold') }, 'Start 2 attempts');
    for (const [index, word] of ['calm', 'bold'].entries()) {
      await page.frameLocator(`[title="Preview of Attempt ${index + 1}"]`).getByText(word).waitFor();
    }
    await look(page, 'attempts');
    await page.getByRole('listitem', { name: 'Attempt 2' }).getByRole('button', { name: 'Keep' }).click();
    await confirm(page, 'Keep');
    await replaced('That attempt is now your app.');
    assert.equal(await inApp('cat public/index.html'), '<h1>bold</h1>');
  });

  await t.test('a snapshot is taken, downloaded, imported, restored and forked', async () => {
    await show('versions');
    await inApp('echo then > when');
    await button('Take snapshot').click();
    await submit(page, { Name: 'Launch day' }, 'Take');
    await inApp('echo now > when');
    const [download] = await Promise.all([page.waitForEvent('download'), choose('More for Launch day', 'Download')]);
    await page.getByRole('region', { name: 'Snapshots' }).locator('input[type=file]').setInputFiles({
      name: 'copy.tar.gz',
      mimeType: 'application/gzip',
      buffer: Buffer.concat(await (await download.createReadStream()).toArray()),
    });
    await button('Restore copy').click({ trial: true });
    await look(page, 'snapshots');
    await button('Restore copy').click();
    await confirm(page, 'Restore');
    await replaced('Restored copy.');
    assert.equal(await inApp('cat when'), 'then');

    await button('Fork').click();
    await submit(page, { Name: 'Shop two' }, 'Fork');
    await page.getByRole('heading', { name: 'Shop two' }).waitFor();
    const fork = await eventually(async () => (await api.get('/v1/apps')).body.apps.find(({ name }) => name === 'Shop two'));
    t.after(() => api.delete(`/v1/apps/${fork.id}`));
    assert.equal(await sh(fork.current_sandbox_id, 'cat app/when'), 'then');
  });
});
