// sandbox.yaml, the processes that it declares, and their logs.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { api, createSandbox, eventually, exec, preview, sh } from '../lib/index.mjs';

const SERVER = 'exec python3 -m http.server $PORT --bind 127.0.0.1';
const web = (command = SERVER, port = 3000) => `version: 1\nweb:\n  command: ${command}\n  port: ${port}\n`;
const workers = (commands) =>
  `workers:\n${Object.entries(commands).map(([name, command]) => `  - name: ${name}\n    command: ${command}\n`).join('')}`;

/** A blank sandbox, with `manifest` as its sandbox.yaml if that is given. */
async function createApp(t, manifest, fields) {
  const { id } = await createSandbox(t, { template: 'blank', ...fields });
  const S = `/v1/sandboxes/${id}`;
  const app = {
    id,
    S,
    write: (text) => sh(id, 'cat >app/sandbox.yaml', { stdin: text }),
    list: async () => (await api.get(`${S}/processes`, { expect: 200 })).body,
    process: async (name) => (await app.list()).processes.find((process) => process.name === name),
    inState: (name, state) =>
      eventually(async () => {
        const process = await app.process(name);
        return process?.state === state && process;
      }),
    previewIs: (status) => eventually(async () => assert.equal((await api.get(S)).body.preview.status, status)),
    logs: async (name, query = '') => (await api.get(`${S}/processes/${name}/logs?${query}`, { expect: 200 })).body.lines,
  };
  if (manifest) await app.write(manifest);
  return app;
}

const validate = async (manifest) => (await api.post('/v1/runtime/manifest/validate', { manifest }, { expect: 200 })).body;

describe('processes', { concurrency: 3 }, () => {
  test('an app that keeps exiting is given up, says why, and keeps its crash log', async (t) => {
    const app = await createApp(t, web('test -e fixed || { echo private detail; exit 3; }; ' + SERVER));
    const failed = await app.inState('web', 'failed');
    assert.deepEqual([failed.restarts, failed.running, failed.last_exit.exit_code], [4, false, 3]);
    assert.deepEqual((await app.logs('web')).join().match(/in \d s/g), ['in 1 s', 'in 2 s', 'in 4 s', 'in 8 s']);
    await app.previewIs('error');
    const visit = await preview(app.id);
    assert.equal(visit.status, 502);
    assert.match(visit.text, /exited with code 3/);
    assert.doesNotMatch(visit.text, /private detail/);

    await sh(app.id, 'touch app/fixed');
    await api.post(`${app.S}/processes/web/restart`, {}, { expect: 200 });
    await app.previewIs('ready');
    assert.deepEqual(await app.logs('web', 'crash=true'), ['private detail', '[sandboxd] web exited with code 3; giving up after 5 tries']);
  });

  test('a blank sandbox runs nothing until it has a manifest, and follows each change', async (t) => {
    const app = await createApp(t);
    assert.equal((await app.process('web')).state, 'idle');
    await app.write(web() + workers({ kept: 'sleep 621', changed: 'sleep 622', dropped: 'sleep 623' }));
    await app.previewIs('ready');
    assert.match((await preview(app.id)).text, /sandbox\.yaml/);
    const [server, kept] = (await app.list()).processes;
    assert.deepEqual([server.kind, kept.kind, kept.running], ['web', 'worker', true]);

    await app.write(web() + workers({ kept: 'sleep 621', changed: 'sleep 624', added: 'sleep 625' }));
    await eventually(async () => assert.equal(await sh(app.id, "pgrep -ax sleep | cut -d' ' -f3 | sort | xargs"), '621 624 625'));
    assert.deepEqual((await app.list()).processes.slice(0, 2), [server, kept]);

    await app.write(workers({ kept: 'sleep 621' }));
    await app.previewIs('none');
    await eventually(async () => (await exec(app.id, 'curl -s localhost:3000')).exit_code === 7);
  });

  test('a new port, and an app directory that is replaced whole, are followed too', async (t) => {
    const app = await createApp(t, web());
    await app.previewIs('ready');
    await sh(app.id, 'mkdir next && cat >next/sandbox.yaml && rm -r app && mv next app', { stdin: web(SERVER, 8123) });
    await eventually(async () => (await api.get(app.S)).body.preview.port === 8123);
    assert.equal((await preview(app.id, '/', { port: 8123 })).status, 200);
    await app.write(workers({ later: 'sleep 626' }));
    await app.inState('later', 'running');
  });

  test('an invalid file is reported with its line, and never runs the default app', async (t) => {
    const app = await createApp(t, web(SERVER, 8080));
    await app.previewIs('ready');
    const before = await app.process('web');
    const broken = web(SERVER, 'eighty');
    await app.write(broken);
    const { errors } = await validate(broken);
    assert.match(errors[0], /^line 4: 'port'/);
    await eventually(async () => assert.deepEqual(await app.list(), { processes: [before], manifest_error: `sandbox.yaml: ${errors[0]}` }));
    assert.deepEqual((await api.get(`${app.S}/runtime/manifest`)).body.validation.errors, errors);

    await sh(app.id, 'echo {} >app/package.json');
    await api.post(`${app.S}/stop`, {}, { expect: 200 });
    assert.deepEqual((await app.list()).processes, []);
    await app.previewIs('error');
    const visit = await preview(app.id, '/', { port: 8080 });
    assert.equal(visit.status, 502);
    assert.match(visit.text, /sandbox\.yaml is invalid/);

    await app.write(web());
    await app.previewIs('ready');
    assert.equal((await app.list()).manifest_error, undefined);
  });

  test('a restart ends all of the last run, and a changed env restarts the app', async (t) => {
    const app = await createApp(t, workers({ job: 'echo "mode $MODE"; setsid sleep 627 & wait' }), { env: { MODE: 'one' } });
    const daemon = await eventually(() => sh(app.id, 'pgrep -x sleep'));
    const { body: restarted } = await api.post(`${app.S}/processes/job/restart`, {}, { expect: 200 });
    assert.deepEqual([restarted.running, restarted.restarts], [true, 1]);
    assert.equal((await exec(app.id, `kill -0 ${daemon}`)).exit_code, 1);
    await eventually(async () => (await app.logs('job')).length === 2);

    await api.patch(app.S, { env: { MODE: 'two' } }, { expect: 200 });
    await eventually(async () => assert.deepEqual(await app.logs('job'), ['mode one', 'mode one', 'mode two']));
  });

  test('the health path decides whether the preview is ready', async (t) => {
    const app = await createApp(t, `${web()}  health_path: /healthy\n`);
    await eventually(async () => (await api.get(app.S)).body.preview.last_http_status === 404);
    await app.previewIs('starting');
    await sh(app.id, 'touch app/healthy');
    await app.previewIs('ready');
    await sh(app.id, 'rm app/healthy');
    await app.previewIs('down');
  });

  test('logs are rotated, tailed and followed', async (t) => {
    const app = await createApp(t, workers({ talker: 'seq 1000000; mkfifo in; cat <>in' }));
    await eventually(async () => assert.deepEqual(await app.logs('talker', 'tail=2'), ['999999', '1000000']));
    assert.equal((await app.logs('talker')).length, 200);
    assert.equal((await app.logs('talker', 'tail=5000')).length, 1000);
    assert.ok(Number(await sh(app.id, 'cat ~/.runtimed/talker.log* | wc -c')) < 4.5 * 2 ** 20);

    const events = await api.events(`${app.S}/processes/talker/logs?follow=true&tail=1`);
    await sh(app.id, String.raw`until [ -p app/in ]; do sleep 0.05; done; printf 'new \377\r\n' >app/in`);
    assert.deepEqual([(await events.next()).value.json, (await events.next()).value.json], [{ line: '1000000' }, { line: 'new \uFFFD' }]);
    await events.return();

    await api.get(`${app.S}/processes/talker/logs?crash=true`, { expect: 404 });
    await api.get(`${app.S}/processes/talker/logs?tail=many`, { expect: 400 });
    await api.get(`${app.S}/processes/absent/logs`, { expect: 404 });
    await api.get(`${app.S}/processes/a.b/logs`, { expect: 400 });
    await api.post(`${app.S}/processes/absent/restart`, {}, { expect: 404 });
  });

  test('a process that runs out of memory is reported so', async (t) => {
    const app = await createApp(t, web(`python3 -c 'b"x" * 2**30'`), { limits: { memory_mb: 128 } });
    await eventually(async () => (await app.process('web')).last_exit.oom_killed === true);
    assert.match((await app.logs('web', 'crash=true')).at(-1), /ran out of memory/);
    await eventually(async () => assert.match((await preview(app.id)).text, /ran out of memory/));
  });

  test('a stop lets the processes finish politely, and a start runs them again', async (t) => {
    const app = await createApp(t, workers({ tidy: "trap 'echo saved >>state; exit' TERM; echo up; sleep 628 & wait" }));
    await eventually(async () => (await app.logs('tidy')).includes('up'));
    await api.post(`${app.S}/stop`, {}, { expect: 200 });
    assert.equal(await sh(app.id, 'cat app/state'), 'saved');
    await app.inState('tidy', 'running');
  });

  test('the starter is written once: an emptied app stays empty', async (t) => {
    const app = await createApp(t, undefined, { template: 'worker-standard' });
    await sh(app.id, 'test -f app/worker.sh -a -f ~/.bashrc && find app -mindepth 1 -delete');
    await api.post(`${app.S}/stop`, {}, { expect: 200 });
    assert.equal(await sh(app.id, 'ls -A app'), '');
  });

  test('validation gives what would run', async () => {
    assert.deepEqual(await validate(`\uFEFF${web('node .', '"8080"') + workers({ job: 'true' })}`.replaceAll('\n', '\r\n')), {
      valid: true,
      errors: [],
      warnings: [],
      parsed: { web: { command: 'node .', port: 8080, health_path: '' }, workers: [{ name: 'job', command: 'true' }] },
      effective: { web: { command: 'node .', port: 8080, health_path: '/' }, workers: [{ name: 'job', command: 'true' }] },
    });
    const invalid = await validate('version: 1\nwebb: {}\n');
    assert.deepEqual([invalid.valid, invalid.effective], [false, undefined]);
    assert.match(invalid.errors[0], /^line 2: unknown key 'webb'/);
    assert.match((await validate('#'.repeat(300_000))).errors[0], /limit/);
    await api.post('/v1/runtime/manifest/validate', { manifest: 1 }, { expect: 400 });
    await api.post('/v1/runtime/manifest/validate', {}, { expect: 400 });
  });
});
