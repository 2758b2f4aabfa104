// Checks after a task, in the sandbox's own browser, and repairs.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { api, createSandbox, exec, modelRequests, otherTenant, preview, restartStack, runTask, sh, startTask } from '../lib/index.mjs';

const agent = 'claude-code';
const write = (html) => `echo '${html}' > public/index.html`;
const statuses = ({ checks }) => checks.map(({ status }) => status);
const roundsOf = (events) => events.filter(({ type }) => type === 'verification').map(({ data }) => data);

let id;
before(async () => {
  await restartStack({ SANDBOXD_BROWSER_CHECK: '', SANDBOXD_REPAIR_ATTEMPTS: '' });
  ({ id } = await createSandbox(null, { runtime_preset: 'static' }));
});

test('an app that is broken only in the browser is caught and repaired', async (t) => {
  await api.get(`/v1/sandboxes/${id}/screenshot`, { expect: 404 });
  const prompt = [
    `RUN: ${write('<div id=root></div><script>render()</script>')}`,
    `REPAIR: ${write('<h1>Shop</h1><script src=cart.js></script>')}`,
    'REPAIR: echo "let cart" > public/cart.js',
  ].join('\n');
  const task = await startTask(id, { agent, prompt });
  const events = await task.events();
  const [thrown, missing, mended] = roundsOf(events);

  assert.deepEqual(statuses(thrown), ['skipped', 'passed', 'failed'], JSON.stringify(thrown));
  assert.match(thrown.checks[2].message, /ReferenceError: render is not defined[^]*The page is blank/);
  assert.equal(missing.checks[2].message, 'GET http://localhost:3000/cart.js answered 404');
  assert.deepEqual(statuses(mended), ['skipped', 'passed', 'passed']);
  assert.notEqual((await modelRequests('render is not defined')).length, 0);
  assert.equal(events.filter(({ data }) => data.phase === 'repairing').length, 2);

  const { status, verification, files_changed, tokens } = await task.get();
  assert.deepEqual([status, verification.status, verification.repair_attempts], ['succeeded', 'passed', 2]);
  assert.deepEqual(files_changed, ['public/cart.js', 'public/index.html']);
  assert.equal(verification.repair_tokens, 480);
  assert.ok(verification.repair_cost > 0 && verification.repair_cost < tokens.cost, JSON.stringify([verification, tokens]));
  assert.match((await preview(id)).text, /Shop/);

  await t.test('nothing of the browser is left', async () => {
    assert.equal((await exec(id, ['pgrep', '-a', 'chrom'])).stdout, '');
    assert.equal(await sh(id, 'find /tmp -maxdepth 1 -name "browser-check-*"'), '');
  });

  await t.test('the screenshot is served while the sandbox sleeps, to its tenant only', async () => {
    const { body: sandbox } = await api.post(`/v1/sandboxes/${id}/pause`, {}, { expect: 200 });
    assert.equal(sandbox.screenshot_url, verification.screenshot_url);
    const { bytes } = await api.get(sandbox.screenshot_url, { expect: 200 });
    const frame = bytes.indexOf(Buffer.from([0xff, 0xc0]));
    assert.deepEqual([bytes.readUInt16BE(frame + 7), bytes.readUInt16BE(frame + 5)], [1280, 800]);
    assert.deepEqual((await api.get(`/v1/sandboxes/${id}/screenshot`, { expect: 200 })).bytes, bytes);
    await otherTenant.get(sandbox.screenshot_url, { expect: 404 });
    assert.equal((await api.get(`/v1/sandboxes/${id}`)).body.status, 'stopped');
  });
});

test('repairs stop early, or at their bound', async (t) => {
  const manifest = "printf 'workers: []\\nbuild:\\n  command: cat error; exit 1\\n' > sandbox.yaml";
  const { id } = await createSandbox(t, { template: 'blank' });
  const cases = [
    ['no_change', 1, 5, [`RUN: ${manifest}; echo first > error`, 'REPAIR: true']],
    ['no_change', 0, 5, ['what does this app do?']],
    ['same_failure', 1, 5, ['RUN: touch one', 'REPAIR: touch two', 'REPAIR: touch three']],
    ['attempts_used', 1, 1, ['RUN: touch four', 'REPAIR: echo second > error']],
    ['repair_off', 0, 0, ['RUN: touch five']],
  ];
  for (const [reason, attempts, repair_attempts, lines] of cases) {
    const { verification } = await runTask(id, { agent, prompt: lines.join('\n'), repair_attempts });
    assert.deepEqual([verification.status, verification.stopped_because, verification.repair_attempts], ['failed', reason, attempts]);
    assert.deepEqual(statuses(verification), ['failed', 'skipped', 'skipped']);
  }

  const task = await startTask(id, { agent, prompt: 'RUN: touch six\nREPAIR: sleep 600' });
  await task.until(({ data }) => data.phase === 'repairing');
  await task.cancel();
  const { status, verification } = await task.result();
  assert.deepEqual([status, verification.repair_attempts], ['cancelled', 1]);
});

test('a worker passes if it stays up, and fails with its output if it does not', async (t) => {
  const { id } = await createSandbox(t, { runtime_preset: 'worker' });
  const prompt = "RUN: cp worker.sh good.sh; echo 'echo no queue; exit 7' > worker.sh\nREPAIR: mv good.sh worker.sh";
  const [crashing, mended] = roundsOf(await (await startTask(id, { agent, prompt })).events());
  assert.match(crashing.checks[1].message, /^'worker' exited with code 7\n[^]*no queue/);
  assert.equal(mended.status, 'passed');
  const { verification, app_healthy } = await runTask(id, { agent, prompt: 'RUN: touch note' });
  assert.deepEqual([verification.status, verification.repair_attempts, app_healthy], ['passed', 0, true]);
});

test("the agent's own server does not pass for the app, which needs no build script", async (t) => {
  const { id } = await createSandbox(t, { template: 'blank' });
  const serve = 'python3 -m http.server 3000';
  const start = `RUN: nohup ${serve} >/dev/null 2>&1 & echo $! > ~/stray; until curl -so /dev/null localhost:3000; do sleep 0.1; done`;
  const { verification: unlisted } = await runTask(id, { agent, prompt: start, browser_check: false });
  const prompt = `RUN: echo {} > package.json; printf 'web:\\n  command: ${serve}\\n' > sandbox.yaml\nREPAIR: kill $(cat ~/stray)`;
  const [displaced, mended] = roundsOf(await (await startTask(id, { agent, prompt, browser_check: false })).events());
  for (const round of [unlisted, displaced]) assert.match(round.checks[1].message, /^port 3000 is served by `python3 -m http.server 3000`/);
  assert.deepEqual(statuses(mended), ['skipped', 'passed', 'skipped']);
});

test('a task can switch the browser or all checks off', async () => {
  const prompt = `RUN: ${write('<script>render()</script>')}`;
  const { verification } = await runTask(id, { agent, prompt, browser_check: false });
  assert.deepEqual([...statuses(verification), verification.screenshot_url], ['skipped', 'passed', 'skipped', undefined]);
  assert.equal((await runTask(id, { agent, prompt, checks: false })).verification, undefined);
  const { body } = await api.post(`/v1/sandboxes/${id}/tasks`, { prompt, repair_attempts: 6 }, { expect: 400 });
  assert.match(body.error.message, /repair_attempts/);
});

test("what is not the app's fault does not fail the check", async () => {
  const browserOn = async (html) => (await runTask(id, { agent, prompt: `RUN: ${write(html)}` })).verification.checks[2];
  const harmless = '<canvas></canvas><img src="http://missing.test/a.png"><script>console.error(1); alert(2)</script>';
  assert.deepEqual(await browserOn(harmless), { name: 'browser', status: 'passed' });
  const { status, message } = await browserOn('<script src="http://missing.test/lib.js"></script><script>lib()</script>');
  assert.deepEqual([status, message], ['skipped', 'the page needs http://missing.test/lib.js, which the sandbox cannot reach']);
});
