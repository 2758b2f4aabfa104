// The operations that a fault may cut short. Each sets itself up once and resolves with a function that prepares a
// round: `{run, check}`. `run` makes the call; `check` gets its reply if that was a success, and else undefined.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { api, createApp, createSandbox, eventually, preview, request, sh, startApp } from '../../lib/index.mjs';
import { act, BLANK, createFileServer, listSandboxes, OK, readState, writeManifest } from './world.mjs';

const erase = (id) => api.delete(`/v1/sandboxes/${id}?snapshots=delete`);
const readNote = (id) => sh(id, 'cat app/note');
const noteInSnapshot = (id) => readFileSync(`${process.env.DATA_DIR}/volumes/snap-${id}/workspace/app/note`, 'utf8').trim();

async function writeNote(id) {
  const note = randomUUID();
  await sh(id, `echo ${note} > app/note`);
  return note;
}

async function create() {
  return () => {
    const project = randomUUID();
    const run = () => api.post('/v1/sandboxes', { ...BLANK, external: { project_id: project } }, { headers: { 'idempotency-key': project } });
    async function check(reply) {
      const { status, body, text } = await run();
      assert.equal(status, 201, text);
      assert.equal(body.id, reply?.body.id ?? body.id);
      assert.equal((await listSandboxes()).filter(({ external_project_id }) => external_project_id === project).length, 1);
      await writeNote(body.id);
      await erase(body.id);
    }
    return { run, check };
  };
}

async function sleep(random) {
  const { id } = await createSandbox(null, BLANK);
  return async () => {
    const [action, state] = random() < 0.7 ? ['pause', 'paused'] : ['stop', 'stopped'];
    const note = await writeNote(id);
    async function check(reply, { rebooted } = {}) {
      if (reply) assert.equal(await readState(id), rebooted ? 'stopped' : state);
      // A call that the engine had already received may still take effect under this one.
      assert.equal(await (reply ? readNote(id) : eventually(() => readNote(id))), note);
    }
    return { run: () => act(id, action, {}), check };
  };
}

async function wake(random) {
  const id = await createFileServer(null);
  return async () => {
    const note = await writeNote(id);
    await act(id, random() < 0.5 ? 'pause' : 'stop');
    async function check(reply) {
      if (reply) assert.equal(await readState(id), 'running');
      assert.equal((await preview(id, '/note')).text.trim(), note);
    }
    return { run: random() < 0.5 ? () => act(id, 'start', {}) : () => preview(id, '/note'), check };
  };
}

async function snapshot() {
  const { id } = await createSandbox(null, BLANK);
  return async () => {
    const note = await writeNote(id);
    async function check(reply) {
      await writeNote(id);
      const { snapshots } = (await api.get(`/v1/sandboxes/${id}/snapshots`, OK)).body;
      if (reply) assert.ok(snapshots.some((listed) => listed.id === reply.body.id));
      for (const listed of snapshots) {
        await eventually(async () => assert.equal((await api.get(`/v1/snapshots/${listed.id}`, OK)).body.status, 'ready'));
        assert.equal(noteInSnapshot(listed.id), listed.name);
        await api.delete(`/v1/snapshots/${listed.id}`, { expect: 204 });
      }
    }
    return { run: () => api.post('/v1/snapshots', { source_sandbox_id: id, name: note }), check };
  };
}

async function restore() {
  const app = await createApp(null);
  let id = await startApp(app, BLANK);
  const saved = await writeNote(id);
  const { body: { id: snapshot_id } } = await api.post('/v1/snapshots', { source_sandbox_id: id, name: 'saved' }, { expect: 201 });
  return async () => {
    const [before, latest] = [id, await writeNote(id)];
    const check = (reply) =>
      eventually(async () => {
        id = (await api.get(app.path, OK)).body.current_sandbox_id;
        assert.deepEqual((await listSandboxes()).filter(({ app_id }) => app_id === app.id).map((sandbox) => sandbox.id), [id]);
        assert.equal(id, reply?.body.id ?? id);
        assert.equal(await readNote(id), id === before ? latest : saved);
        if (id === before) return;
        const { snapshots } = (await api.get(`/v1/sandboxes/${id}/snapshots`, OK)).body;
        assert.ok(snapshots.some((listed) => listed.kind === 'undo' && noteInSnapshot(listed.id) === latest), 'the restore can be undone');
      });
    return { run: () => api.post(`${app.path}/restore`, { snapshot_id }), check };
  };
}

async function publish() {
  const app = await createApp(null);
  const id = await startApp(app, BLANK);
  const visit = () => request(process.env.EDGE, '/note', { headers: { host: `app-${app.id.toLowerCase()}.preview.localhost` } });
  await writeManifest(id, { web: { command: 'sleep infinity' }, release: { build: '', command: 'exec python3 -m http.server $PORT' } });
  let live;
  return async () => {
    const note = await writeNote(id);
    async function check(reply) {
      const releases = await eventually(async () => {
        const { body } = await api.get(`${app.path}/releases`, OK);
        return body.releases.every(({ status }) => status !== 'building') && body.releases;
      });
      const current = releases.find(({ status }) => status === 'live')?.id;
      assert.equal(current, reply?.body.id ?? current);
      if (current !== live?.id) live = { id: current, note };
      // With no reply, the gateway may not have heard of the new release yet.
      const served = async () => assert.equal((await visit()).text.trim(), live.note);
      await (reply ? served() : eventually(served));
    }
    return { run: () => api.post(`${app.path}/publish`, {}), check };
  };
}

async function remove() {
  return async () => {
    const { id } = await createSandbox(null, BLANK);
    const note = await writeNote(id);
    async function check(reply) {
      if ((await api.get(`/v1/sandboxes/${id}`)).status === 404) return;
      assert.equal(reply, undefined, 'a deleted sandbox is back');
      assert.equal(await readNote(id), note);
      await erase(id);
    }
    return { run: () => api.delete(`/v1/sandboxes/${id}`), check };
  };
}

export const OPERATIONS = { create, sleep, wake, snapshot, restore, publish, remove };

/** Resolves with the reply if it is a success, and with undefined for a server's failure or a broken connection. */
export async function attempt(run) {
  try {
    const reply = await run();
    assert.ok(reply.status < 300 || reply.status >= 500, `${reply.status} ${reply.text}`);
    return reply.status < 300 ? reply : undefined;
  } catch (error) {
    if (!['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes(error.code)) throw error;
  }
}
