// The console in Chromium: what a first load fetches, and large lists beside small ones.
import assert from 'node:assert/strict';
import { openPage } from '../../lib/browser.mjs';
import { eventually } from '../../lib/eventually.mjs';
import { restartStack } from '../../lib/stack.mjs';
import { toyAgentSettings } from '../../lib/toy-agent.mjs';
import { alternate, call, quiet, shell } from '../measure.mjs';

const ROUNDS = 5;
const USER = { username: 'bench', password: 'a password for timing', role: 'member' };

async function createApp(name) {
  const app = (await call('POST', '/v1/apps', { json: { name, runtime_preset: 'blank' } })).body.id;
  return { url: `/apps/${app}`, id: (await call('POST', `/v1/apps/${app}/sandbox`, { json: {} })).body.id };
}

/** An app with that many files, and a thread in which the toy agent took that many steps of four events. */
async function createWorkspace(files, steps) {
  const { url, id } = await createApp(`${files} files`);
  const json = { agent: 'toy', prompt: `steps ${steps}`, checks: false };
  const { body: task } = await call('POST', `/v1/sandboxes/${id}/tasks`, { json });
  await eventually(async () => (await call('GET', `/v1/sandboxes/${id}/tasks/${task.id}`)).body.status === 'succeeded');
  assert.ok((await call('GET', task.events_url)).text.match(/^id: /gm).length >= 4 * steps);
  await shell(id, `cd app && seq -f file-%05g.txt ${files} | xargs touch`);
  return { url, lastStep: `make part-${steps}` };
}

export default async function (bench) {
  await restartStack(await toyAgentSettings());
  bench.after(() => restartStack());
  bench.after(async () => {
    for (const { id } of (await call('GET', '/v1/apps')).body.apps) await call('DELETE', `/v1/apps/${id}`);
  });
  const { body: user } = await call('POST', '/v1/users', { json: USER });
  bench.after(() => call('DELETE', `/v1/users/${user.id}`));
  const [small, large] = [await createWorkspace(10, 10), await createWorkspace(10_000, 1250)];

  const page = await openPage(bench, { baseURL: 'http://console.localhost', serviceWorkers: 'block' });
  await page.addInitScript(() => {
    window.longest = 0;
    new PerformanceObserver((list) => (window.longest = Math.max(window.longest, ...list.getEntries().map(({ duration }) => duration))))
      .observe({ type: 'longtask' });
  });
  await page.goto('/');
  await page.getByLabel('Username').fill(USER.username);
  await page.getByLabel('Password').fill(USER.password);
  await page.keyboard.press('Enter');
  await page.getByText('Your apps').waitFor();

  let freezes = [];
  /** The time from the navigation's start to the frame in which the element shows that text. */
  const load = (url, selector, text) => async () => {
    await page.goto(url, { waitUntil: 'commit' });
    const shown = ([selector, text]) => document.querySelector(selector)?.textContent.includes(text) && performance.now();
    const time = await (await page.waitForFunction(shown, [selector, text])).jsonValue();
    freezes.push(await page.evaluate(() => window.longest));
    return time;
  };
  const home = (name) => load('/', 'main ul', name);
  const thread = ({ url, lastStep }) => load(url, 'article:has(.markdown)', lastStep);
  const tree = ({ url }) => load(`${url}/files`, '[role=tree]', 'file-00001');

  for (const [name, open] of [['the home page', home('10 files')], ['a workspace', thread(small)]]) {
    await open();
    const scripts = await page.evaluate(() => performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js')).map((entry) => entry.encodedBodySize));
    bench.row({ name: `gzipped JavaScript of ${name}`, unit: 'kB', ours: scripts.reduce((sum, size) => sum + size) / 1000, atMost: 200 });
  }

  await quiet();
  freezes = [];
  const [few] = await alternate(ROUNDS, home('10 files'));
  for (let count = 3; count <= 500; count++) await call('POST', '/v1/apps', { json: { name: `App ${count}` } });
  const [many] = await alternate(ROUNDS, home('App 500'));
  bench.row({ name: 'load the home page with 500 apps', ours: many, baseline: few, against: '2 apps', within: 2 });

  const [long, short] = await alternate(ROUNDS, thread(large), thread(small));
  bench.row({ name: 'load a thread of 5,000 events', ours: long, baseline: short, against: '40 events', within: 3 });
  const [wide, narrow] = await alternate(ROUNDS, tree(large), tree(small));
  bench.row({ name: 'load a tree of 10,000 files', ours: wide, baseline: narrow, against: '10 files', within: 3 });
  bench.row({ name: 'the longest that any of those loads holds up input', ours: Math.max(...freezes), atMost: 200 });
}
