// The web console in Chromium: the way from a login to a published app, the chat, the home page and how it is served.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import {
  CONSOLE, PASSWORD, PHONE, api, clickNotification, createApp, createLogin, createRepository, createTenant, createThread, eventually, focusReturned, look,
  modelRequests, open, openConsole, openPane, preview, pushTo, request, restartStack, sh, startApp, startTask, toyAgentSettings, visit,
} from '../lib/index.mjs';

const { EDGE, MODEL_URL, MODEL_KEY } = process.env;
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

before(async () => restartStack({ ...(await toyAgentSettings()), SANDBOXD_BROWSER_CHECK: true }));

const button = (within, name) => within.getByRole('button', { name, exact: typeof name === 'string' });
const previewOf = (page) => page.frameLocator('iframe[title=Preview]');
const lastTurn = (page) => page.getByRole('article').last();

async function prompt(page, text) {
  await focusReturned(page);
  await page.getByLabel('Prompt', { exact: true }).fill(text);
  await page.keyboard.press('Enter');
  await page.waitForFunction(() => document.querySelector('textarea[aria-label=Prompt]')?.value === '');
}

async function choose(page, menu, item) {
  await focusReturned(page);
  await button(page, menu).click();
  await page.getByRole('menu').getByText(item, { exact: true }).click();
}

async function logIn(page, { tenant, username }, password = PASSWORD) {
  await page.getByLabel('Username').fill(username);
  await page.getByLabel('Tenant').fill(tenant);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}

/** A new tenant with the scripted model, and a login of its admin. */
async function createAccount(t) {
  const tenant = await createTenant(t);
  for (const [agent, kind] of [['claude-code', 'anthropic'], ['toy', 'openai']]) {
    await tenant.admin.post(`/v1/agents/${agent}/api-key`, { api_key: MODEL_KEY, base_url: MODEL_URL, api: kind }, { expect: 200 });
  }
  return { ...tenant, login: await createLogin(tenant.id, 'admin') };
}

test('from the login through prompt, preview, edit, review comment, terminal and undo to a published app', async (t) => {
  const { id: tenant, admin } = await createTenant(t);
  const { name } = await createLogin(tenant, 'admin');
  const page = await openConsole(t, { login: null });
  const hosts = new Set();
  page.on('request', (sent) => sent.frame() === page.mainFrame() && hosts.add(new URL(sent.url()).origin));

  await logIn(page, name, 'not the password');
  await page.getByRole('alert').getByText(/password/i).waitFor();
  await look(page, 'login');
  await logIn(page, name);

  await page.getByRole('heading', { name: 'First, connect a model' }).waitFor();
  await page.getByText('No apps yet').waitFor();
  await page.getByLabel('Provider').selectOption('Another, Anthropic-compatible');
  await page.getByLabel('Base URL').fill(MODEL_URL);
  await page.getByLabel('API key').fill('a-wrong-key');
  await button(page, 'Connect').click();
  await page.getByRole('main').getByRole('alert').waitFor();
  await look(page, 'first-run');
  await page.getByLabel('API key').fill(MODEL_KEY);
  await button(page, 'Connect').click();

  await prompt(page, 'Build me a todo app with tags');
  await page.getByRole('heading', { name: 'Todo app' }).waitFor();
  await lastTurn(page).getByText('Checks passed').waitFor();
  await lastTurn(page).getByText(/tokens · \$0\.\d+/).waitFor();
  await previewOf(page).getByRole('heading', { name: 'Todos' }).waitFor();
  await look(page, 'workspace');
  const [{ current_sandbox_id: id }] = (await admin.get('/v1/apps')).body.apps;
  assert.equal((await preview(id)).status, 401);

  await openPane(page, 'Files');
  const source = page.getByRole('treeitem', { name: /^src/ });
  if ((await source.getAttribute('aria-expanded')) !== 'true') await source.click();
  await page.getByRole('treeitem', { name: /^App\.tsx/ }).click();
  await page.getByRole('textbox', { name: 'Contents of src/App.tsx' }).click();
  await page.keyboard.press('Control+A');
  await page.keyboard.insertText((await sh(id, 'cat app/src/App.tsx', {}, admin)).replace('>Todos<', '>Chores<'));
  await button(page, 'Save').click();
  await page.getByText('Saved', { exact: true }).waitFor();
  await openPane(page, 'Preview');
  await previewOf(page).getByRole('heading', { name: 'Chores' }).waitFor();

  await button(page, '1 file changed').click();
  await button(page, 'Comment on line 15').click();
  await page.getByRole('textbox', { name: 'Comment' }).fill('Say it louder\nRUN: sed -i s/Chores/CHORES/ src/App.tsx');
  await button(page, 'Add comment').click();
  await button(page, 'Send to agent').click();
  const second = page.getByRole('article').filter({ hasText: 'Say it louder' });
  await button(second, '1 file changed').waitFor();

  await openPane(page, 'Terminal');
  await page.locator('.xterm-rows').getByText('$').first().waitFor();
  await page.getByRole('textbox', { name: 'Terminal input' }).focus();
  await page.keyboard.type('grep h1 src/App.tsx\n');
  await page.locator('.xterm-rows').getByText('>CHORES<').waitFor();

  await openPane(page, 'Preview');
  await previewOf(page).getByText('CHORES', { exact: true }).waitFor();
  await button(second, 'Undo').click();
  await second.getByText(/^Undone/).waitFor();
  await previewOf(page).getByText('Chores', { exact: true }).waitFor();

  await button(page, 'Publish').click();
  await button(page, 'Publish now').click();
  const published = await page.getByRole('link', { name: 'Visit' }).getAttribute('href', { timeout: 180_000 });
  await look(page, 'published');
  await button(page.getByRole('dialog'), 'Close').click();
  const visitor = await page.context().browser().newPage();
  await visitor.goto(published);
  await visitor.getByText('Chores', { exact: true }).waitFor();
  await visitor.close();

  await page.getByRole('link', { name: 'All apps' }).click();
  const card = page.getByRole('listitem').filter({ hasText: 'Todo app' });
  await eventually(() => card.locator('img').evaluate((image) => image.naturalWidth > 0));
  await look(page, 'home');
  assert.deepEqual([...hosts], [CONSOLE]);

  await page.getByLabel('Prompt', { exact: true }).fill('a private idea');
  assert.ok(await button(page, 'Landing page').isDisabled());
  await choose(page, 'Account', 'Log out');
  await button(page.getByRole('dialog'), 'Log out').click();
  await page.getByRole('heading', { name: 'Log in to sandboxd' }).waitFor();
  assert.doesNotMatch(JSON.stringify(await page.context().storageState()), /a private idea/);
  await page.goto(`http://s-${id.toLowerCase()}-3000.preview.localhost/deep?a=1`);
  await page.getByRole('link', { name: 'Log in' }).click();
  await logIn(page, name);
  await page.waitForURL(/preview\.localhost\/deep\?a=1$/);
});

test('the chat and the preview', async (t) => {
  const { admin, login } = await createAccount(t);
  const app = await createApp(t, { name: 'Shop', runtime_preset: 'static' }, admin);
  const id = await startApp(app, { visibility: 'private' }, admin);
  await admin.put(`/v1/sandboxes/${id}/files?path=public/cart.html`, undefined, { body: '<h1>The cart</h1>', expect: 200 });
  await api.patch('/v1/settings', { agents: { browser_check: false } }, { expect: 200 });
  const page = await openConsole(t, { login, path: `/apps/${app.id}`, colorScheme: 'dark' });

  await t.test("an agent's plan, edits and Markdown are shown, and its markup stays text", async () => {
    await page.getByText('What should change?').waitFor();
    await look(page, 'new-thread');
    await choose(page, /^Agent:/, 'Toy');
    await prompt(page, 'report');
    const turn = lastTurn(page);
    await turn.getByText('Checks passed').waitFor();
    await turn.getByRole('heading', { name: 'Dark mode' }).waitFor();
    assert.deepEqual(await turn.getByRole('list', { name: 'Plan' }).getByRole('img').evaluateAll((marks) => marks.map((mark) => mark.ariaLabel)), ['completed', 'in progress']);
    await button(turn, /^Edit/).click();
    await turn.getByText('+ <b>dark</b>').waitFor();
    await turn.getByText('<img src=x onerror="document.title=1"> a trap a picture').waitFor();
    assert.equal(await turn.locator('img, b').count(), 0);
    assert.deepEqual(await turn.locator('a').evaluateAll((links) => links.map(({ href }) => href)), ['https://internet.test/guide']);
    await look(page, 'chat');
  });

  await t.test('prompts queue behind a running one, and each can be cancelled', async () => {
    for (const text of ['hang', 'never sent', 'steps 30']) await prompt(page, text);
    const queued = page.getByRole('list', { name: 'Queued prompts' }).getByRole('listitem');
    await eventually(async () => assert.deepEqual(await queued.allInnerTexts(), ['never sent', 'steps 30']));
    await look(page, 'queue');
    await button(queued.first(), 'Remove from the queue').click();
    await queued.getByText('never sent').waitFor({ state: 'detached' });
    await button(page, 'Stop').click();
    await lastTurn(page).getByText('Checks passed').waitFor();
    assert.equal(await page.getByText(/^Stopped/).count(), 2);
    assert.equal(await page.getByText('Step 1 of 30').count(), 0);
    await button(page, /earlier steps/).click();
    await page.getByText('Step 1 of 30').waitFor();
  });

  await t.test('a second thread takes a pasted image, and asks for a permission', async () => {
    await button(page, 'New thread').click();
    await choose(page, /^Agent:/, 'Claude Code');
    await choose(page, /^Agent:/, 'Ask me first');
    const paste = (type) => page.getByLabel('Prompt', { exact: true }).evaluate((box, [type, pixel]) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([Uint8Array.from(atob(pixel), (letter) => letter.charCodeAt(0))], 'pasted', { type }));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    }, [type, PIXEL]);
    await paste('application/pdf');
    await page.getByText('is not a PNG, JPEG, GIF or WebP image').waitFor();
    await paste('image/png');
    await page.getByAltText('Attachment 1').waitFor();
    await prompt(page, `Like this picture, for ${id}\nRUN: echo made > made.txt`);

    const asked = page.getByRole('group', { name: 'Permission request' });
    await asked.getByText('echo made > made.txt').waitFor();
    await page.getByRole('banner').getByText('Needs you').waitFor();
    await page.reload();
    await asked.waitFor();
    await look(page, 'permission');
    await button(asked, /^(Allow|Yes)( once)?$/i).click();
    await button(page, '1 file changed').waitFor();
    assert.equal(await page.getByRole('tab').count(), 2);
    assert.ok((await modelRequests(id)).some(({ body }) => JSON.stringify(body).includes('"type":"image"')));
  });

  await t.test('an undo asks before it loses a later edit, and can be redone', async () => {
    await sh(id, 'echo mine > app/made.txt', {}, admin);
    await button(page, 'Undo').click();
    await page.getByRole('dialog').getByText('changed made.txt since').waitFor();
    await look(page, 'conflict');
    await button(page, 'Undo anyway').click();
    await page.getByText(/^Undone/).waitFor();
    assert.doesNotMatch(await sh(id, 'ls app', {}, admin), /made/);
    await button(page, 'Redo').click();
    await button(page, 'Undo').waitFor();
    assert.match(await sh(id, 'cat app/made.txt', {}, admin), /mine/);
  });

  await t.test("a provider's refusal says what to do", async () => {
    await prompt(page, 'FAIL: 401');
    await lastTurn(page).getByRole('link', { name: 'Check the provider in Settings.' }).waitFor();
    await look(page, 'failure');
    await button(page, 'Use this prompt again').click();
    assert.equal(await page.getByLabel('Prompt', { exact: true }).inputValue(), 'FAIL: 401');
  });

  await t.test('the preview has an address, device widths and other ports', async () => {
    await page.getByLabel('Address').fill('cart.html');
    await page.keyboard.press('Enter');
    await button(page, 'Phone width').click();
    await eventually(async () => assert.equal(await previewOf(page).getByText('The cart').evaluate(() => innerWidth), 390));

    const server = "require('http').createServer((_, reply) => reply.end('the other port')).listen(4000)";
    await admin.post(`/v1/sandboxes/${id}/commands`, { cmd: ['node', '-e', server] }, { expect: 201 });
    await eventually(async () => (await admin.get(`/v1/sandboxes/${id}`)).body.listening_ports.includes(4000));
    await page.getByLabel('Port', { exact: true }).hover();
    await page.getByLabel('Port', { exact: true }).selectOption('4000');
    await button(page.getByRole('dialog'), 'Open').click();
    await previewOf(page).getByText('the other port').waitFor();
  });

  await t.test('a share link lets a stranger in until it is revoked', async () => {
    await button(page, 'Share').click();
    await button(page, 'Create link').click();
    const link = await page.getByLabel('Share link').inputValue();
    await look(page, 'share');
    assert.ok((await visit(link)).headers['set-cookie']);
    await button(page, 'Revoke link').click();
    await button(page, 'Revoke').click();
    await page.getByText('No links yet').waitFor();
    assert.equal((await visit(link)).status, 401);
    await page.getByLabel('Who can see it').selectOption('public');
    await page.getByLabel('Preview address').waitFor();
    assert.equal((await preview(id)).status, 200);
    await page.keyboard.press('Escape');
    await eventually(() => button(page, 'Share').evaluate((element) => element === document.activeElement));
  });

  await t.test('a phone shows the chat or the preview, and a draft outlasts the tab', async () => {
    await page.setViewportSize(PHONE);
    await page.reload();
    await page.getByRole('tab', { name: 'Report' }).click();
    await page.keyboard.press('/');
    await page.keyboard.type('half a thought');
    await look(page, 'phone-chat');
    assert.equal(await page.locator('iframe').isVisible(), false);
    await openPane(page, 'Preview');
    await previewOf(page).locator('h1').waitFor();
    await look(page, 'phone-preview');
    await choose(page, 'More', 'Config');
    await page.getByText('No variables yet').waitFor();
    await openPane(page, 'Chat');
    const other = await page.context().newPage();
    await other.goto(page.url());
    await other.getByRole('tab', { name: 'Report' }).click();
    assert.equal(await other.getByLabel('Prompt', { exact: true }).inputValue(), 'half a thought');
    await other.close();
  });

  await t.test('the draft of a thread that is closed goes to a new one', async () => {
    await choose(page, 'Thread actions', 'Close');
    await button(page, 'Close thread').click();
    await page.getByText('Your unsent prompt is now under New thread.').waitFor();
    await button(page, 'New thread').click();
    assert.equal(await page.getByLabel('Prompt', { exact: true }).inputValue(), 'half a thought');
  });
});

test('a sandbox of no app', async (t) => {
  const { id: tenant, admin, login } = await createAccount(t);
  const page = await openConsole(t, { login, permissions: ['notifications'] });
  const box = page.getByLabel('Prompt', { exact: true });
  await page.getByText('No apps yet').waitFor();
  let { id } = (await admin.post('/sandbox', { ports: [3000], runtime_preset: 'static' }, { expect: 201 })).body;
  const threads = async () => (await admin.get(`/v1/sandboxes/${id}/threads`)).body.threads;

  await t.test('is listed, and opens with its task', async () => {
    await startTask(id, { agent: 'claude-code', prompt: `Remember ${id}\nRUN: echo '<h1>Bare</h1>' > public/index.html` }, admin);
    await page.getByRole('link', { name: `Sandbox ${id.slice(-4)}` }).waitFor();
    await page.reload();
    await page.getByRole('link', { name: `Sandbox ${id.slice(-4)}` }).waitFor();
    await look(page, 'bare-home');
    await page.getByRole('link', { name: `Sandbox ${id.slice(-4)}` }).click();
    await button(page, '1 file changed').waitFor();
    await previewOf(page).getByText('Bare').waitFor();
  });

  await t.test('a forked thread remembers the conversation', async () => {
    await choose(page, 'Thread actions', 'Fork the conversation');
    await page.getByRole('tab', { name: /^Fork of/, selected: true }).waitFor();
    await look(page, 'fork');
    await prompt(page, `Go on in the fork of ${tenant}\nSAY: Forked.`);
    await lastTurn(page).getByText('Forked.', { exact: true }).waitFor();
    assert.ok((await modelRequests(`fork of ${tenant}`)).some(({ body }) => JSON.stringify(body).includes(`Remember ${id}`)));
  });

  await t.test('a click on a notification opens its thread, each time', async () => {
    const [fork, first] = await threads();
    const shown = page.getByRole('tab', { selected: true });
    await page.getByRole('link', { name: 'All apps' }).click();
    for (let round = 0; round < 2; round++) {
      await pushTo(page, { title: 'sandboxd', body: 'The agent has finished.', sandbox_id: id, thread_id: first.id });
      await clickNotification(page);
      await page.getByRole('article').filter({ hasText: `Remember ${id}` }).waitFor();
      await page.getByRole('tab', { name: fork.title }).click();
      await shown.getByText(fork.title).waitFor();
    }
  });

  await t.test('the page follows it through a restore, with an unsent prompt', async () => {
    await admin.post('/v1/snapshots', { source_sandbox_id: id, name: 'Early' }, { expect: 201 });
    await eventually(async () => (await threads()).every(({ status }) => status === 'idle'));
    await button(page, 'New thread').click();
    await box.fill('not sent yet');
    await openPane(page, 'Versions');
    await button(page, 'Restore Early').click();
    await button(page.getByRole('dialog'), 'Restore').click();
    await page.getByText('Restored Early.').waitFor();
    [{ id }] = (await admin.get('/v1/sandboxes')).body.sandboxes;
    await page.waitForURL(`/sandboxes/${id}/versions`);
    await eventually(async () => assert.equal(await box.inputValue(), 'not sent yet'));
  });

  await t.test('what needs an app offers to make one', async () => {
    await page.getByRole('tab', { name: 'Releases' }).click();
    await page.getByText('Only an app has releases and domains').waitFor();
    await openPane(page, 'Config');
    await page.getByText('Only an app has environment variables').waitFor();
    await look(page, 'bare-config');
    await button(page, 'Publish').click();
    await look(page, 'bare-publish');
    await button(page.getByRole('dialog'), 'Make it an app').click();
    await page.getByRole('dialog').getByLabel('Name').fill('Grown up');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Grown up' }).waitFor();
    await page.getByText('No variables yet').waitFor();
    assert.equal(await box.inputValue(), 'not sent yet');
    await page.getByRole('link', { name: 'All apps' }).click();
    await eventually(async () => assert.deepEqual(await page.getByRole('main').getByRole('listitem').getByRole('link').allInnerTexts(), ['Grown up']));
  });
});

test('the home page', async (t) => {
  const { admin, login } = await createAccount(t);
  const page = await openConsole(t, { login });
  const card = page.getByRole('main').getByRole('listitem');
  await page.clock.install();
  await page.reload();
  await page.getByText('No apps yet').waitFor();

  await t.test('it follows an app that others make and change, and asks for nothing while they do not', async () => {
    const app = await createApp(t, { name: '<i>Notes</i>', runtime_preset: 'blank' }, admin);
    await card.filter({ hasText: '<i>Notes</i>' }).getByText('Not started').waitFor();
    const id = await startApp(app, {}, admin);
    await card.getByText('Awake').waitFor();

    const { id: thread_id } = await createThread(id, { agent: 'claude-code', permissions: 'ask' }, admin);
    const task = await startTask(id, { thread_id, prompt: 'RUN: touch made\nWAIT: 300' }, admin);
    const decision = await task.until(({ type }) => type === 'decision');
    await card.getByText('Needs you').waitFor();
    await admin.post(`${task.path}/decisions/${decision.id}`, { allow: true }, { expect: 204 });
    await card.getByText('Working').waitFor();
    await task.cancel();
    await card.getByText('Awake').waitFor();
    await admin.get(`/v1/sandboxes/${id}/disk`, { expect: 200 });
    await choose(page, /^Actions for/, 'Put to sleep');
    await card.getByText('Asleep').waitFor();
    await card.getByText(/\d k?B|\d MB/).waitFor();

    // The last change may still be on its way, but nothing that repeats can stay away for good.
    await eventually(async () => {
      const asked = [];
      const note = (sent) => asked.push(sent.url());
      page.on('request', note);
      await page.clock.fastForward('10:00');
      await page.evaluate(() => fetch('/healthz').then(({ ok }) => ok));
      page.off('request', note);
      assert.deepEqual(asked, [`${CONSOLE}/healthz`]);
    });
  });

  await t.test('an app is renamed, found and, after a question, deleted', async () => {
    await choose(page, /^Actions for/, 'Rename');
    await focusReturned(page);
    await page.getByRole('dialog').getByLabel('Name').fill('Diary');
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: 'Diary' }).waitFor();
    await page.getByLabel('Search apps').fill('notes');
    await page.getByText('No app matches').waitFor();
    await page.getByLabel('Search apps').fill('DIA');
    await choose(page, /^Actions for/, 'Delete');
    await button(page.getByRole('dialog'), 'Delete').click();
    await page.getByText('No apps yet').waitFor();
  });

  await t.test('an import that fails leaves no app, and one that works opens it', async () => {
    const { repo_url } = await createRepository(t, { 'README.md': 'Hello\n' }, { visibility: 'public' });
    await button(page, 'Import from git').click();
    await page.getByLabel('Repository URL').fill(repo_url);
    await page.getByLabel('Branch').fill('no-such-branch');
    await button(page, 'Import').click();
    await page.getByRole('dialog').getByRole('alert').waitFor();
    await look(page, 'import');
    assert.deepEqual((await admin.get('/v1/apps')).body.apps, []);
    await page.getByLabel('Branch').fill('');
    await button(page, 'Import').click();
    await page.getByText('What should change?').waitFor();
  });

  await t.test("the next user to log in gets nothing of the last one's, and `next` leads nowhere else", async () => {
    await page.goto('/?next=//internet.test/');
    await page.getByLabel('Prompt', { exact: true }).fill('a private idea');
    await admin.delete(`/v1/auth/logins/${login.id}`, { expect: 204 });
    await page.getByText('Your login has ended').waitFor();
    await logIn(page, (await createLogin(login.name.tenant)).name);
    await page.getByRole('heading', { name: 'What do you want to build?' }).waitFor();
    assert.equal(await page.getByLabel('Prompt', { exact: true }).inputValue(), '');
  });
});

test("the files are served at the console's host only, compressed, under a policy, and not when it is off", async (t) => {
  const get = (path, headers) => request(EDGE, path, { headers: { host: 'console.localhost', ...headers } });
  const index = await get('/apps/any/screen');
  assert.equal(index.headers['cache-control'], 'no-cache');
  assert.match(index.headers['content-security-policy'], /^default-src 'self';.* frame-src 'self' http:\/\/\*\.preview\.localhost;.* frame-ancestors 'none'$/);

  const [script] = index.text.match(/\/assets\/[\w-]+\.js/);
  const plain = await get(script, { 'accept-encoding': 'gzip;q=0, identity' });
  const packed = await open(EDGE, script, { headers: { host: 'console.localhost', 'accept-encoding': 'gzip, br' } });
  assert.match(packed.headers['cache-control'], /immutable/);
  assert.equal(gunzipSync(Buffer.concat(await packed.toArray())).toString(), plain.text);

  for (const path of ['/assets/gone.js', '/v1/nothing']) assert.equal((await get(path)).status, 404, path);
  const direct = (path, host = 'console.localhost') => request(new URL(process.env.API).host, path, { headers: { host } });
  for (const path of ['/../console/index.html', '/assets/%2e%2e/index.html']) assert.equal((await direct(path)).status, 404, path);
  assert.equal((await direct('/', 'api.preview.localhost')).status, 404);

  t.after(() => restartStack());
  await restartStack({ SANDBOXD_CONSOLE: 0 });
  assert.deepEqual([(await get('/')).status, (await direct('/')).status], [404, 404]);
});
