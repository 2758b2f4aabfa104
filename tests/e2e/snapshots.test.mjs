import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  api, createApp, createKey, createSandbox, createTenant, createThread, docker, eventually, importSnapshot, modelRequests, otherTenant,
  preview, restartStack, run, runAttempts, runTask, sh, startApp, startTask, takeSnapshot, timeline, uniqueName, volumes,
} from '../lib/index.mjs';

const BLANK = { template: 'blank' };
const ROOMY = { max_memory_mb: -1, max_disk_mb: -1 };
const S = (id) => `/v1/sandboxes/${id}`;
const create = async (fields, owner) => (await owner.post('/v1/sandboxes', fields, { expect: 201 })).body;
const restore = async (path, snapshot_id, owner = api) => (await owner.post(`${path}/restore`, { snapshot_id }, { expect: 201 })).body;
const listed = async (path, owner = api) => (await owner.get(`${path}/snapshots`, { expect: 200 })).body.snapshots;
const onHost = (...names) => volumes().filter((name) => names.includes(name));
const ownTenant = async (t, policy) => (await createTenant(t, { ...ROOMY, ...policy })).admin;

const FILL = `cd app && git init -q . && echo ignored > .gitignore && echo kept > ignored && mkdir -p node_modules/a empty locked
  echo module > node_modules/a/index.js && echo text > script && chmod 751 script && ln script second && ln -s /etc/passwd out
  ln -s nowhere broken && mkfifo fifo && echo bytes > $'caf\\xe9' && echo text > é && echo in > locked/in && chmod 500 locked
  truncate -s 1G holes && echo end >> holes && truncate -s 2G holes && truncate -s 9M hole && head -c 3M /dev/urandom > ~/random`;
const DESCRIBE = `find app ~/random -printf '%p %y %m %u %l %T@\\n' -type f -printf '%p %s %n\\n' | sort | tr -c '[:print:]\\n' '?'
  find app ~/random -type f -size -10M -print0 | sort -z | xargs -0 cat | md5sum; dd if=app/holes bs=4 skip=$((1 << 28)) count=1 status=none`;

// Made first, so that the other tests fill the wait for the sweep.
const unasked = await createSandbox(null, BLANK);
await sh(unasked.id, 'head -c 5M /dev/urandom > big && sync -f big');

describe('snapshots', { concurrency: 3 }, () => {
  test('a snapshot is complete, whether its source is awake or asleep, and so is its archive', async (t) => {
    const { admin: owner, operator } = await createTenant(t, ROOMY);
    const receiver = await ownTenant(t);
    const settings = { visibility: 'private', egress: { mode: 'allowlist', allow: ['internet.test'] }, ports: [8080] };
    const { id } = await create({ ...BLANK, ...settings, env: { WORD: 'a-word-in-env' }, limits: { memory_mb: 300 } }, owner);
    await sh(id, FILL, {}, owner);
    const expected = await sh(id, DESCRIBE, {}, owner);

    let snapshot;
    for (const action of ['start', 'pause', 'stop']) {
      const { body: before } = await owner.post(`${S(id)}/${action}`, {}, { expect: 200 });
      snapshot = await takeSnapshot(id, owner);
      assert.equal((await owner.get(S(id))).body.sleep, before.sleep);
      const copy = await create({ from_snapshot: snapshot.id }, owner);
      assert.equal(await sh(copy.id, DESCRIBE, {}, owner), expected, action);
      assert.deepEqual([copy.visibility, copy.egress, copy.limits, copy.env_names], ['private', settings.egress, before.limits, ['WORD']]);
    }

    const { body: disk } = await owner.get(`${S(id)}/disk`, { expect: 200 });
    assert.ok(snapshot.size_bytes > 3 << 20 && disk.workspace_bytes > 3 << 20 && disk.workspace_bytes < 20 << 20, JSON.stringify(disk));
    const inSnapshots = (await listed(S(id), owner)).reduce((sum, { size_bytes }) => sum + size_bytes, 0);
    assert.deepEqual([disk.snapshots, disk.total_bytes], [3, disk.workspace_bytes + inSnapshots]);
    assert.equal((await owner.get(S(id))).body.disk.snapshot_bytes, inSnapshots);
    const { body: page } = await owner.get('/v1/snapshots?limit=2');
    assert.deepEqual([page.snapshots[0].id, (await owner.get(`/v1/snapshots?cursor=${page.next_cursor}`)).body.snapshots.length], [snapshot.id, 1]);

    await (await createKey(operator, { scope: 'read' })).get(`${snapshot.path}/export`, { expect: 403 });
    const { bytes } = await owner.get(`${snapshot.path}/export`, { expect: 200 });
    assert.ok(bytes.length < 5 << 20, 'holes take no room');
    const imported = await importSnapshot(bytes, {}, receiver, 1 << 20);
    assert.equal(imported.body.status, 'ready', imported.text);
    const arrived = await create({ from_snapshot: imported.id }, receiver);
    assert.equal(await sh(arrived.id, DESCRIBE, {}, receiver), expected);
    assert.deepEqual([arrived.visibility, arrived.egress, arrived.ports[0], arrived.env_names], ['private', settings.egress, 8080, []]);
  });

  test('a snapshot or a fork of a busy sandbox is of one moment', async (t) => {
    const owner = await ownTenant(t);
    const { id } = await create(BLANK, owner);
    // Writes the round's number to 200 files in turn, and moves money in a database.
    const writer = `
import os, sqlite3, time
files = [os.open(f'f{i:03}', os.O_WRONLY | os.O_CREAT) for i in range(200)]
db = sqlite3.connect('bank.db')
db.executescript('PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; CREATE TABLE a (n); INSERT INTO a VALUES (0), (0)')
for turn in range(10**7):
    for file in files: os.pwrite(file, b'%08d\\n' % turn, 0)
    db.execute('UPDATE a SET n = n + 1 WHERE rowid = 1'); db.execute('UPDATE a SET n = n - 1 WHERE rowid = 2'); db.commit()
    time.sleep(0.002)`;
    await owner.post(`${S(id)}/commands`, { cmd: ['python3', '-c', writer] }, { expect: 201 });
    const turnOf = async (of) => Number(await sh(of, 'cat f199 2>/dev/null || true', {}, owner));
    await eventually(async () => (await turnOf(id)) > 1);

    const fork = async () => (await owner.post(`${S(id)}/fork`, {}, { expect: 201 })).body;
    const viaSnapshot = async () => create({ from_snapshot: (await takeSnapshot(id, owner)).id }, owner);
    for (const copy of [await fork(), await viaSnapshot(), await fork()]) {
      const turns = (await sh(copy.id, 'cat f??? | uniq', {}, owner)).split('\n').map(Number);
      assert.ok(turns.length === 1 || (turns.length === 2 && turns[0] === turns[1] + 1), `${turns}`);
      const query = "print(*__import__('sqlite3').connect('bank.db').execute('SELECT sum(n), max(n), integrity_check FROM a, pragma_integrity_check').fetchone())";
      const [sum, moved, integrity] = (await sh(copy.id, ['python3', '-c', query], {}, owner)).split(' ');
      assert.deepEqual([sum, integrity], ['0', 'ok']);
      assert.ok([0, 1].includes(moved - turns.at(-1)), `${moved} commits beside turn ${turns}`);
    }
    const turn = await turnOf(id);
    await eventually(async () => (await turnOf(id)) > turn);
  });

  test('a restore keeps the present settings, fits in a full quota, and can be undone', async (t) => {
    const { admin: owner, path: tenant } = await createTenant(t, { ...ROOMY, max_sandboxes: 1, max_awake_sandboxes: 1 });
    const app = await createApp(null, { runtime_preset: 'static' }, owner);
    const first = await startApp(app, { idle_policy: 'always_on' }, owner);
    await sh(first, 'echo one > app/version', {}, owner);
    const snapshot = await takeSnapshot(first, owner);
    await sh(first, 'echo two > app/version', {}, owner);
    const changes = { visibility: 'private', env: { WORD: 'later' }, limits: { memory_mb: 200 }, egress: { mode: 'none' } };
    await owner.patch(S(first), changes, { expect: 200 });
    await owner.put(`${S(first)}/secrets/KEY`, { value: 'a-secret-value', hosts: ['internet.test'] }, { expect: 200 });
    const thread = await createThread(first, { agent: 'claude-code' }, owner);

    const second = await restore(app.path, snapshot.id, owner);
    assert.deepEqual([second.visibility, second.idle_policy, second.limits.memory_mb, second.egress.mode], ['private', 'always_on', 200, 'none']);
    assert.equal(await sh(second.id, 'cat app/version; echo $WORD ${KEY:+bound}', {}, owner), 'one\nlater bound');
    assert.equal((await owner.get(app.path)).body.current_sandbox_id, second.id);
    await owner.get(`${S(second.id)}/threads/${thread.id}`, { expect: 200 });
    await owner.get(S(first), { expect: 404 });
    assert.deepEqual(onHost(first), []);

    let latest = await restore(S(second.id), second.undo_snapshot_id, owner);
    assert.equal(await sh(latest.id, 'cat app/version', {}, owner), 'two');
    for (let i = 0; i < 2; i++) latest = await restore(app.path, snapshot.id, owner);

    await api.patch(tenant, { policy: { max_disk_mb: latest.limits.disk_mb } }, { expect: 200 });
    const undos = (await listed(S(latest.id), owner)).map(({ id }) => id);
    for (const snapshot_id of undos.slice(1)) await owner.post(`${app.path}/restore`, { snapshot_id }, { expect: 403 });
    latest = await restore(app.path, undos[0], owner);
    await api.patch(tenant, { policy: ROOMY }, { expect: 200 });
    const kept = await listed(S(latest.id), owner);
    assert.deepEqual(kept.map(({ id }) => id), [latest.undo_snapshot_id, ...undos.slice(1)]);
    assert.deepEqual(kept.map(({ kind }) => kind), ['undo', 'undo', 'undo', 'named']);

    await owner.delete(S(latest.id), { expect: 204 });
    assert.deepEqual(onHost(...kept.map(({ id }) => `snap-${id}`)), [`snap-${snapshot.id}`]);
    assert.equal(await sh((await restore(app.path, snapshot.id, owner)).id, 'cat app/version', {}, owner), 'one');
    assert.deepEqual((await timeline(app, owner)).filter((type) => type === 'snapshot.restored').length, 6);

    const { body: refused } = await owner.post(`${app.path}/fork`, { snapshot_id: snapshot.id }, { expect: 201 });
    assert.match(refused.sandbox_error, /max_sandboxes/);
    await owner.delete(app.path, { expect: 204 });
    assert.deepEqual([await listed('/v1', owner), onHost(`snap-${snapshot.id}`)], [[], []]);
  });

  test('what cannot be done says why, and changes nothing', async (t) => {
    const owner = await ownTenant(t, { max_snapshots: 2, max_disk_mb: 110, max_sandboxes: 3 });
    const refused = async (reply, status, cause) => {
      const { status: given, body } = await reply;
      assert.equal(given, status, JSON.stringify(body));
      assert.match(body.error.message, cause);
    };
    const { id } = await create({ ...BLANK, limits: { disk_mb: 64 } }, owner);
    const snap = (fields) => owner.post('/v1/snapshots', { source_sandbox_id: id, name: 'x', ...fields });
    await sh(id, 'head -c 24M /dev/urandom > big', {}, owner);
    const large = await takeSnapshot(id, owner);
    await refused(snap(), 403, /max_disk_mb/);
    await sh(id, 'rm big && echo now > mark', {}, owner);
    const small = await takeSnapshot(id, owner);
    await refused(snap(), 403, /max_snapshots/);
    await refused(snap({ name: ' ' }), 400, /blank/);
    await refused(owner.post('/v1/sandboxes', { from_snapshot: small.id, ...BLANK }), 400, /template/);
    await refused(owner.post(`${S(id)}/fork`, {}), 403, /max_disk_mb/);
    await refused(owner.post(`${S(id)}/fork`, { thread: true }), 400, /thread/);
    await refused(owner.post(`${S(id)}/attempts`, { prompts: [] }), 400, /1 to 8/);
    await refused(owner.post(`${S(id)}/attempts`, { prompts: [' '] }), 400, /prompts\[0\]: 'prompt' is blank/);
    await refused(owner.delete(`${S(id)}?snapshots=yes`), 400, /keep or delete/);

    await eventually(async () => (await owner.get(`${S(id)}/disk`)).body.workspace_bytes < 8 << 20);
    await owner.patch(S(id), { limits: { disk_mb: 16 } }, { expect: 200 });
    await refused(owner.post(`${S(id)}/restore`, { snapshot_id: large.id }), 409, /holds 2\d MiB/);
    await owner.post('/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY }, { expect: 200 });
    await refused(owner.post(`${S(id)}/attempts`, { prompts: ['a', 'b', 'c'], agent: 'claude-code' }), 403, /max_sandboxes/);

    const stranger = await createSandbox(t, BLANK, otherTenant);
    await otherTenant.post('/v1/snapshots', { source_sandbox_id: id, name: 'x' }, { expect: 404 });
    await otherTenant.post('/v1/sandboxes', { from_snapshot: small.id }, { expect: 404 });
    await otherTenant.post(`${S(stranger.id)}/restore`, { snapshot_id: small.id }, { expect: 404 });
    await otherTenant.delete(`${S(id)}?snapshots=delete`, { expect: 204 });
    assert.deepEqual((await listed('/v1', owner)).map((snapshot) => snapshot.id), [small.id, large.id]);
    assert.deepEqual((await owner.get('/v1/sandboxes')).body.sandboxes.map((sandbox) => sandbox.id), [id]);
    assert.equal(await sh(id, 'cat mark', {}, owner), 'now');
  });

  test('named snapshots outlive their sandbox unless the call says otherwise, and never their tenant', async (t) => {
    const tenant = await createTenant(t);
    const owner = tenant.admin;
    const project = { id: 'shop', user_id: 'ann' };
    const { id } = await create({ ...BLANK, project }, owner);
    const { body: fork } = await owner.post(`${S(id)}/fork`, {}, { expect: 201 });
    assert.equal((await owner.post('/v1/sandboxes', { project }, { expect: 200 })).body.id, id);
    const other = await create(BLANK, owner);
    const names = [];
    for (const source of [id, fork.id, other.id]) names.push(`snap-${(await takeSnapshot(source, owner)).id}`);
    const left = () => [...names, id].map((name) => onHost(name).length);

    await owner.delete(`/sandbox/${id}?snapshots=delete`, { expect: 204 });
    await owner.delete(S(fork.id), { expect: 204 });
    assert.deepEqual(left(), [0, 1, 1, 1]);
    await owner.post('/external-users/ann/purge?snapshots=delete', {}, { expect: 200 });
    assert.deepEqual(left(), [0, 0, 1, 0]);
    await api.delete(tenant.path, { expect: 204 });
    assert.deepEqual(left(), [0, 0, 0, 0]);
  });

  test("an app's fork has its files and none of its config", async (t) => {
    const app = await createApp(t, { name: 'Shop', runtime_preset: 'static' });
    await api.post(`${app.path}/config`, { key: 'COLOUR', value: 'red', access_policy: 'both' }, { expect: 201 });
    const id = await startApp(app);
    await sh(id, 'echo then > app/public/index.html');
    const snapshot = await takeSnapshot(id);
    await sh(id, 'echo now > app/public/index.html');
    for (const [fields, name, page] of [[{ snapshot_id: snapshot.id }, 'Shop (fork)', /then/], [{ name: 'Other' }, 'Other', /now/]]) {
      const { body } = await api.post(`${app.path}/fork`, fields, { expect: 201 });
      t.after(() => api.delete(`/v1/apps/${body.app.id}`));
      assert.deepEqual([body.app.name, body.app.current_sandbox_id, await sh(body.sandbox.id, 'echo "$COLOUR"')], [name, body.sandbox.id, '']);
      assert.match((await preview(body.sandbox.id)).text, page);
    }
  });

  test('a fork goes on from its threads if asked, and so does an attempt that is kept', async (t) => {
    const app = await createApp(t);
    const id = await startApp(app, BLANK);
    await api.put(`${S(id)}/secrets/KEY`, { value: 'a-secret-value', hosts: ['internet.test'] }, { expect: 200 });
    const thread = await createThread(id, { agent: 'claude-code', title: 'Main' });
    const [first, second, third, fourth] = ['first', 'second', 'third', 'fourth'].map(uniqueName);
    const remembers = async (prompt) => {
      const sent = JSON.stringify(await modelRequests(prompt));
      return [first, second, third].map((earlier) => sent.includes(earlier));
    };
    const running = await startTask(id, { thread_id: thread.id, checks: false, prompt: `${first}\nRUN: echo 1 > one; until [ -e ~/go ]; do sleep 0.1; done` });
    const snapshot = await takeSnapshot(id);
    await api.post(`${S(id)}/restore`, { snapshot_id: snapshot.id }, { expect: 409 });
    await sh(id, 'touch ~/go');
    await running.result();

    const { body: bare } = await api.post(`${S(id)}/fork`, { env: { WORD: 'own' } }, { expect: 201 });
    assert.deepEqual([bare.forked_from, (await api.get(`${S(bare.id)}/threads`)).body.threads], [id, []]);
    assert.equal(await sh(bare.id, 'cat app/one; rm app/one; echo $WORD ${KEY:+bound}'), '1\nown bound');

    const { body: fork } = await api.post(`${S(id)}/fork`, { threads: true }, { expect: 201 });
    const [copy] = (await api.get(`${S(fork.id)}/threads`)).body.threads;
    const [task] = (await api.get(`${S(fork.id)}/tasks`)).body.tasks;
    assert.deepEqual([copy.forked_from, copy.title, task.thread_id, task.can_revert], [thread.id, 'Main', copy.id, false]);
    assert.match((await api.get(`${S(fork.id)}/tasks/${task.id}/events`)).text, new RegExp(`event: tool[^]*event: done.*\\n.*${task.id}`));
    await runTask(fork.id, { thread_id: copy.id, checks: false, prompt: second });
    assert.deepEqual(await remembers(second), [true, true, false]);
    await api.delete(S(fork.id), { expect: 204 });

    const set = await runAttempts(id, { thread_id: thread.id, checks: false, prompts: [`${third}\nRUN: echo 3 > three`] });
    await api.patch(S(id), { env: { WORD: 'since' }, egress: { mode: 'none' } }, { expect: 200 });
    const { body: kept } = await api.post(`${set.path}/keep`, { sandbox_id: set.attempts[0].sandbox_id }, { expect: 200 });
    assert.deepEqual([kept.forked_from, kept.egress.mode, await sh(kept.id, 'echo $WORD')], [undefined, 'none', 'since']);
    assert.deepEqual((await api.get(`${S(kept.id)}/threads`)).body.threads.map((one) => [one.id, one.task_count]), [[thread.id, 2]]);
    await runTask(kept.id, { thread_id: thread.id, checks: false, prompt: fourth });
    assert.deepEqual(await remembers(fourth), [true, false, true]);
    await api.post(`${S(kept.id)}/tasks/${running.id}/revert`, {}, { expect: 200 });
    assert.equal(await sh(kept.id, 'ls app'), '');

    const begin = async () => (await api.post(`${S(kept.id)}/attempts`, { agent: 'claude-code', prompts: ['WAIT: 60'] }, { expect: 201 })).body;
    const [dropped, orphaned] = [await begin(), await begin()];
    const forks = [dropped, orphaned].map(({ attempts }) => attempts[0].sandbox_id);
    await api.post(`${S(kept.id)}/attempts/${dropped.id}/keep`, { sandbox_id: forks[0] }, { expect: 409 });
    await api.post(`${S(kept.id)}/attempts/${dropped.id}/keep`, { sandbox_id: bare.id }, { expect: 404 });
    await api.delete(`${S(kept.id)}/attempts/${dropped.id}`, { expect: 204 });
    assert.deepEqual((await api.get(`${S(kept.id)}/attempts`)).body.attempt_sets.map((one) => one.id), [orphaned.id]);
    await api.delete(S(kept.id), { expect: 204 });
    assert.deepEqual(onHost(...forks, bare.id), [bare.id]);
  });

  test('a hostile or broken archive is refused, and leaves nothing', async (t) => {
    const owner = await ownTenant(t);
    const archive = async (entries, label = '{"format":1}') => {
      const script = `
import base64, io, json, sys, tarfile
out = io.BytesIO()
with tarfile.open(fileobj=out, mode='w:gz', compresslevel=1) as tar:
    for entry in json.loads(sys.argv[1]):
        info = tarfile.TarInfo(entry['name'])
        data = entry.get('text', '').encode() + bytes(entry.get('zeros', 0))
        info.type, info.linkname, info.mode, info.size = entry.get('type', '0').encode(), entry.get('to', ''), entry.get('mode', 0o644), len(data)
        tar.addfile(info, io.BytesIO(data))
print(base64.b64encode(out.getvalue()).decode())`;
      const all = [...(label ? [{ name: 'snapshot.json', text: label }] : []), ...entries];
      return Buffer.from(await run('python3', '-c', script, JSON.stringify(all)), 'base64');
    };
    const { id: neighbour } = await create(BLANK, owner);
    const target = `${process.env.DATA_DIR}/volumes/${neighbour}`;
    const whole = await archive([{ name: 'home/tool', text: 'x', mode: 0o6755 }]);
    const cases = [
      [archive([{ name: `home/../${neighbour}/escaped` }]), 400, /outside home/],
      [archive([{ name: `${target}/escaped` }]), 400, /outside home/],
      [archive([{ name: 'home/link', type: '2', to: target }, { name: 'home/link/escaped' }]), 400, /through a link/],
      [archive([{ name: 'home/link', type: '2', to: `${target}/escaped` }, { name: 'home/link' }]), 400, /clashes/],
      [archive([{ name: 'home/link', type: '2', to: target }, { name: 'home/link', type: '5', mode: 0o777 }]), 400, /through a link/],
      [archive([{ name: 'home/link', type: '2', to: target }, { name: 'home/hard', type: '1', to: 'home/link/.bashrc' }]), 400, /through a link/],
      [archive([{ name: 'home/hard', type: '1', to: `${target}/.bashrc` }]), 400, /outside home/],
      [archive([{ name: 'home/disk', type: '4' }]), 400, /not a file/],
      [archive([{ name: 'home/bomb', zeros: 40 << 20 }]), 413, /16 MiB/],
      [archive([{ name: 'home/a' }], null), 400, /not a snapshot's archive/],
      [archive([], '{"format":2}'), 400, /newer sandboxd/],
      [archive([], '{"format":1,"template":"../x"}'), 400, /template/],
      [whole.subarray(0, -6), 400, /cut short/],
      [Buffer.from('not an archive'), 400, /not a whole tar.gz/],
    ];
    for (const [bytes, status, cause] of cases) {
      const reply = await importSnapshot(await bytes, { disk_mb: 16 }, owner);
      assert.deepEqual([reply.status, onHost(`snap-${reply.id}`)], [status, []], reply.text);
      assert.match(reply.body.error.message, cause);
    }
    assert.deepEqual([await listed('/v1', owner), await sh(neighbour, 'find ~ -name escaped; stat -c %a ~', {}, owner)].flat(), ['700']);

    const { body: { id } } = await owner.post('/v1/snapshots/imports', { name: 'Parts', size: whole.length }, { expect: 201 });
    const send = (from, to, expect) => owner.call('PUT', `/v1/snapshots/${id}/archive?offset=${from}`, { body: whole.subarray(from, to), expect });
    await send(10, 20, 409);
    await send(0, 20, 200);
    assert.equal((await send(0, 10, 200)).body.received_bytes, 20);
    await owner.post('/v1/sandboxes', { from_snapshot: id }, { expect: 409 });
    await send(20, undefined, 200);
    await send(0, 10, 409);
    assert.equal(await sh((await create({ from_snapshot: id }, owner)).id, 'stat -c "%a %U" ~/tool', {}, owner), '755 sandbox');
  });
});

test('disk use is measured without being asked for', async () => {
  await eventually(async () => (await api.get(S(unasked.id))).body.disk.workspace_bytes >= 5 << 20, { timeout: 120_000 });
});

test('a kill in mid-operation leaves the old state or the new, and nothing else', async (t) => {
  const owner = await ownTenant(t);
  await owner.post('/v1/agents/claude-code/api-key', { api_key: process.env.MODEL_KEY }, { expect: 200 });
  const before = volumes();
  const app = await createApp(null, {}, owner);
  const old = await startApp(app, BLANK, owner);
  const { id: busy } = await create(BLANK, owner);
  await sh(old, 'echo one > mark', {}, owner);
  const snapshot = await takeSnapshot(old, owner);
  await sh(old, 'echo two > mark', {}, owner);
  await owner.post('/v1/snapshots/imports', { name: 'Never sent', size: 100 }, { expect: 201 });

  // The run of snapshots makes it likely that the kill finds their source frozen.
  const cutShort = Promise.allSettled([
    owner.post(`${app.path}/restore`, { snapshot_id: snapshot.id }),
    owner.post(`${S(busy)}/attempts`, { agent: 'claude-code', prompts: ['a', 'b'] }),
    ...Array.from({ length: 20 }, () => takeSnapshot(busy, owner)),
  ]);
  await eventually(() => volumes().length >= before.length + 6, { interval: 1 });
  await docker('kill', process.env.SANDBOXD_CONTAINER);
  await cutShort;
  await restartStack();

  await eventually(async () => {
    const current = (await owner.get(app.path)).body.current_sandbox_id;
    const forks = (await owner.get(`${S(busy)}/attempts`)).body.attempt_sets.flatMap(({ attempts }) => attempts.map(({ sandbox_id }) => sandbox_id));
    const snapshots = await listed('/v1', owner);
    assert.ok(forks.length !== 1 && snapshots.every(({ status }) => status === 'ready'));
    assert.deepEqual(volumes().filter((name) => !before.includes(name)), [current, busy, ...forks, ...snapshots.map(({ id }) => `snap-${id}`)].sort());
    assert.equal(await sh(current, 'cat mark', {}, owner), current === old ? 'two' : 'one');
  });
  assert.equal(await sh(busy, 'echo thawed', {}, owner), 'thawed');
});
