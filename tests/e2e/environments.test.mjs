// Own images, Dockerfiles and devcontainer.json.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import {
  api,
  changeEnvironment,
  containerOf,
  createSandbox,
  createTenant,
  docker,
  eventually,
  exec,
  importBusybox,
  otherTenant,
  posixSh,
  preview,
  request,
  serve,
  writeFiles,
} from '../lib/index.mjs';

const BUSYBOX = 'test-busybox:1';
const LABELLED = 'test-labelled:1';
const SMALL = { image: BUSYBOX };
const MANIFEST = 'version: 1\nweb:\n  command: httpd -f -p 3000\n  port: 3000\n';

const PROJECT = {
  'sandbox.yaml': MANIFEST,
  'index.html': 'from the project',
  'tools/greet': '#!/bin/sh\necho "hello $WHO"\n',
  'tools/secret.key': 'not for the image',
  'tools/public.key': 'for the image',
  '.dockerignore': '# keys\r\n**/*.key\r\n!tools/public.key\r\nmade\r\n',
  '.devcontainer/Dockerfile': `ARG BASE=missing:1
    FROM \${BASE} AS dev
    RUN echo built at step two && echo 'dev:x:1000:1000::/home/dev:/bin/sh' >>/etc/passwd
    COPY tools /opt/tools
    RUN chmod 755 /opt/tools/greet
    FROM dev AS unwanted
    RUN false`,
  '.devcontainer/devcontainer.json': `\ufeff// A project's own.\r
    {
      "name": "http://not-a-comment", /* a comment */
      "build": { "dockerfile": "Dockerfile", "context": "..", "target": "dev", "args": { "BASE": "${BUSYBOX}" }, "options": ["--network=host"], },
      "containerEnv": { "WHO": "\${localEnv:SANDBOXD_DATA_DIR:world}" },
      "remoteEnv": { "PATH": "\${containerEnv:PATH}:/opt/tools", "GONE": null },
      "remoteUser": "dev",
      "forwardPorts": [8080, "db:5432",],
      "onCreateCommand": "mkdir -p made && echo create >>made/order",
      "postCreateCommand": { "greet": "greet | tee -a made/order", "copy": ["cp", "\${containerWorkspaceFolder}/index.html", "made/"] },
      "postStartCommand": "echo start >>made/order; httpd -f -p 8080 -h made",
      "privileged": true,
      "mounts": ["source=/,target=/host,type=bind"],
      "features": {},
    }`,
};

const environmentPath = (id) => `/v1/sandboxes/${id}/environment`;
const refusal = async (id, fields, expect, owner = api) => (await owner.put(environmentPath(id), fields, { expect })).body.error.message;
const keysOf = ({ ignored }) => ignored.map(({ key }) => key).sort();
const builtImages = async () => (await docker('images', '--format={{.Repository}}:{{.Tag}}', '--filter=reference=sandboxd-custom-*', '--filter=reference=sandboxd-clean')).split('\n').filter(Boolean);
const offer = (images) => api.patch('/v1/settings', { environments: { images } }, { expect: 200 });

before(async () => {
  await importBusybox(BUSYBOX);
  await importBusybox(
    LABELLED,
    'LABEL traefik.http.routers.stolen.rule="Host(`stolen.localhost`)" traefik.http.routers.stolen.service=api@internal',
    'VOLUME /var/lib/old',
    'ENV ODD="a \\"b\\" \\$c"',
  );
  await offer([BUSYBOX, LABELLED]);
});

after(async () => docker('rmi', '--force', BUSYBOX, LABELLED, ...(await builtImages())));

test('an image with neither glibc nor bash runs commands and serves a preview', async (t) => {
  const { id } = await createSandbox(t, SMALL, otherTenant);
  assert.equal(await posixSh(id, 'cat /etc/issue; id -u; ls /lib /bin/bash 2>/dev/null || true', otherTenant), `${BUSYBOX}\n1000`);
  assert.equal((await otherTenant.post(`/v1/sandboxes/${id}/exec`, { cmd: 'echo $((6 * 7))' })).body.stdout, '42\n');
  await writeFiles(id, { 'index.html': 'from busybox', 'sandbox.yaml': MANIFEST }, otherTenant);
  await eventually(async () => (await preview(id)).text === 'from busybox');

  await changeEnvironment(id, { image: null }, { owner: otherTenant });
  assert.equal(await posixSh(id, 'command -v bash >/dev/null && cat app/index.html', otherTenant), 'from busybox');
});

test("an image's labels and volumes are left out, and its environment is kept", async (t) => {
  const { id } = await createSandbox(t, { image: LABELLED }, otherTenant);
  const { Config, Mounts } = await containerOf(id);
  assert.deepEqual(Object.keys(Config.Labels).filter((label) => label.includes('stolen')), []);
  assert.deepEqual(Mounts.filter(({ Type }) => Type === 'volume'), []);
  assert.equal(await posixSh(id, 'echo "$ODD"; ls /var/lib/old', otherTenant), 'a "b" $c\nfile');
  assert.equal((await request(process.env.EDGE, '/api/rawdata', { headers: { host: 'stolen.localhost' } })).status, 404);
});

test("Traefik heeds no container that lacks the sandboxes' key, as those of a build do", async (t) => {
  const { id } = await createSandbox(t, SMALL, otherTenant);
  const key = (await containerOf(id)).Config.Labels['sandboxd.route-key'];
  const { text } = await otherTenant.get(`/sandbox/${id}`, { expect: 200 });
  assert.ok(text.includes('sandboxd.managed') && !text.includes(key));

  const status = async (name) => (await request(process.env.EDGE, '/healthz', { headers: { host: `${name}.localhost` } })).status;
  for (const [name, ...more] of [['keyless'], ['keyed', `sandboxd.route-key=${key}`]]) {
    const labels = [
      'sandboxd.managed=true',
      'traefik.enable=true',
      `traefik.http.routers.${name}.rule=Host(\`${name}.localhost\`)`,
      `traefik.http.routers.${name}.service=noop@internal`,
      `traefik.http.services.${name}.loadbalancer.server.url=http://127.0.0.1:1`,
      ...more,
    ];
    const container = await docker('run', '--detach', '--network=none', ...labels.map((label) => `--label=${label}`), BUSYBOX, 'sleep', '600');
    t.after(() => docker('rm', '--force', container));
  }
  // Traefik reads all containers at once, so by now it has seen the first too.
  await eventually(async () => assert.equal(await status('keyed'), 418));
  assert.notEqual(await status('keyless'), 418);
});

test('a devcontainer project is built, set up and served, and the same again is cached', async (t) => {
  const { id } = await createSandbox(t, SMALL);
  await writeFiles(id, PROJECT);
  const first = await changeEnvironment(id, { devcontainer: true });
  assert.match(first.log, /Ignoring 'privileged': .*isolation[^]*built at step two[^]*Running postCreateCommand.greet\nhello world/);
  assert.deepEqual(keysOf(first), ['build.options', 'features', 'forwardPorts: db:5432', 'mounts', 'privileged']);
  assert.equal(first.dockerfile, '.devcontainer/Dockerfile');

  assert.equal(await posixSh(id, 'whoami; greet; ls /opt/tools'), 'dev\nhello world\ngreet\npublic.key');
  for (const port of [3000, 8080]) await eventually(async () => (await preview(id, '/', { port })).text === 'from the project');
  const container = await containerOf(id);
  assert.equal(container.HostConfig.Privileged, false);

  assert.doesNotMatch((await changeEnvironment(id, { devcontainer: true })).log, /Step|Restarting/);
  await posixSh(id, 'echo changed >app/unused');
  assert.match((await changeEnvironment(id, { devcontainer: true })).log, /Using cache/);
  assert.equal((await containerOf(id)).State.StartedAt, container.State.StartedAt);

  await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
  await eventually(async () => (await posixSh(id, 'cat app/made/order')) === 'create\nhello world\nstart\nstart');
});

test('the log streams while the work goes on, and a second change waits its turn', async (t) => {
  const { id } = await createSandbox(t, SMALL);
  const postCreateCommand = 'echo waiting; until test -e go; do sleep 0.1; done; echo broken >&2; exit 3';
  await writeFiles(id, { '.devcontainer.json': JSON.stringify({ ...SMALL, postCreateCommand }) });
  await api.put(environmentPath(id), { devcontainer: true }, { expect: 202 });

  const response = await fetch(`${process.env.API}${environmentPath(id)}/log`, { headers: { authorization: `Bearer ${process.env.TOKEN}` } });
  let log = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    log += text;
    if (!log.endsWith('waiting\n')) continue;
    assert.equal((await api.get(environmentPath(id))).body.status, 'setting_up');
    await refusal(id, { image: null }, 409);
    await posixSh(id, 'touch app/go');
  }
  assert.match(log, /broken\nFailed: postCreateCommand exited with code 3\n$/);
  assert.equal((await api.get(environmentPath(id))).body.status, 'failed');
});

test('a failed build or pull leaves the sandbox as it was', async (t) => {
  const registry = await serve(t, () => ({ status: 404 }));
  const { id } = await createSandbox(t, SMALL);
  const { StartedAt } = (await containerOf(id)).State;
  await writeFiles(id, { Dockerfile: `FROM ${BUSYBOX}\nRUN echo no such package && false\n` });

  const build = await changeEnvironment(id, { dockerfile: 'Dockerfile' }, { status: 'failed' });
  assert.match(build.error, /the build failed: .*non-zero[^]*no such package/);
  assert.equal(build.image, BUSYBOX);
  const pull = await changeEnvironment(id, { image: `127.0.0.1:${registry.port}/absent` }, { status: 'failed' });
  assert.match(pull.error, /the pull failed/);
  assert.equal((await containerOf(id)).State.StartedAt, StartedAt);
});

test('bad requests and files are refused with their cause', async (t) => {
  const { id } = await createSandbox(t, SMALL);
  assert.match(await refusal(id, { devcontainer: true }, 404), /neither .devcontainer/);
  assert.match(await refusal(id, { dockerfile: 'Dockerfile' }, 404), /^Dockerfile: /);
  assert.match(await refusal(id, { dockerfile: '../../x' }, 400), /outside the project's folder/);
  assert.match(await refusal(id, { image: 'a', dockerfile: 'b' }, 400), /only one of/);
  assert.match(await refusal(id, { image: 'a/../b' }, 400), /not an image's name/);
  await writeFiles(id, { 'bad.json': '{"forwardPorts": [0]}' });
  assert.match(await refusal(id, { devcontainer: 'bad.json' }, 400), /^bad.json: 'forwardPorts' holds 0/);
});

test("a tenant without the grant gets the operator's images and the lifecycle commands", async (t) => {
  assert.match((await otherTenant.post('/v1/sandboxes', { image: 'debian:12' }, { expect: 403 })).body.error.message, /own_images/);
  const { body: choices } = await otherTenant.get('/v1/environments', { expect: 200 });
  assert.deepEqual([choices.images, choices.own_images, choices.root_profile], [[BUSYBOX, LABELLED], false, false]);

  const { id } = await createSandbox(t, { template: 'blank' }, otherTenant);
  const file = { build: { dockerfile: 'Dockerfile' }, remoteUser: 'root', postCreateCommand: 'echo "I am $(id -u) in $(hostname)"' };
  await writeFiles(id, { Dockerfile: `FROM ${BUSYBOX}`, '.devcontainer.json': JSON.stringify(file) }, otherTenant);
  await refusal(id, { dockerfile: 'Dockerfile' }, 403, otherTenant);
  const environment = await changeEnvironment(id, { devcontainer: true }, { owner: otherTenant });
  assert.deepEqual(keysOf(environment), ['build', 'remoteUser']);
  assert.match(environment.log, new RegExp(`I am 1000 in s-${id}`));
});

test('remoteUser root runs commands as root under the root profile', async (t) => {
  const { id } = await createSandbox(t, { ...SMALL, profile: 'root' });
  await writeFiles(id, { '.devcontainer.json': JSON.stringify({ ...SMALL, remoteUser: 'root', postCreateCommand: 'id -u >/etc/who' }) });
  assert.deepEqual((await changeEnvironment(id, { devcontainer: true })).ignored, []);
  assert.equal(await posixSh(id, 'cat /etc/who; id -u'), '0\n0');
});

test("no tenant can use another's build, which goes with its tenant", async (t) => {
  const known = await builtImages();
  const { path, operator: owner } = await createTenant(t, { own_images: true });
  const theirs = await createSandbox(null, SMALL, owner);
  await writeFiles(theirs.id, { Dockerfile: `FROM ${BUSYBOX}\nRUN echo theirs >/etc/secret` }, owner);
  await changeEnvironment(theirs.id, { dockerfile: 'Dockerfile' }, { owner });
  const [name] = (await builtImages()).filter((image) => !known.includes(image));
  const imageId = (await containerOf(theirs.id)).Image;

  const { id } = await createSandbox(t, SMALL);
  for (const image of [name, `docker.io/library/${name}`, imageId, imageId.slice(7, 11)]) {
    await refusal(id, { image }, 400);
    for (const Dockerfile of [`ARG A=${image}\nFROM $A`, `FROM ${BUSYBOX}\nCOPY \\\n --from="${image}" /etc/secret /`]) {
      await writeFiles(id, { Dockerfile });
      assert.match(await refusal(id, { dockerfile: 'Dockerfile' }, 400), /^Dockerfile: line \d/);
    }
  }
  await api.delete(path, { expect: 204 });
  assert.deepEqual(await builtImages(), known);
});

test('a build ends when its tenant loses the grant or is suspended', async (t) => {
  const { path, operator: owner } = await createTenant(t);
  const { id } = await createSandbox(null, SMALL, owner);
  const building = async () => (await docker('ps', '--no-trunc', '--format={{.Command}}')).includes(`: ${id}`);
  await writeFiles(id, { Dockerfile: `FROM ${BUSYBOX}\nRUN : ${id}; sleep 600` }, owner);
  for (const [change, cause] of [[{ policy: { own_images: false } }, /own_images/], [{ status: 'suspended' }, /suspended/]]) {
    await api.patch(path, { policy: { own_images: true } }, { expect: 200 });
    await owner.put(environmentPath(id), { dockerfile: 'Dockerfile' }, { expect: 202 });
    await eventually(building);
    await api.patch(path, change, { expect: 200 });
    await eventually(async () => !(await building()));
    assert.match((await owner.get(environmentPath(id))).body.error, cause);
  }
});

test('a sandbox whose built image is gone starts on the default one, and can build it again', async (t) => {
  const { id } = await createSandbox(t, SMALL);
  await writeFiles(id, { Dockerfile: `FROM ${BUSYBOX}\nENV MARK=built` });
  await changeEnvironment(id, { dockerfile: 'Dockerfile' });
  const container = await containerOf(id);
  await api.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
  await docker('rm', container.Id);
  await docker('rmi', container.Image);

  assert.equal((await exec(id, 'echo "$MARK"')).stdout, '\n');
  assert.match((await api.get(environmentPath(id))).body.error, /build it again/);
  await changeEnvironment(id, { dockerfile: 'Dockerfile' });
  assert.equal(await posixSh(id, 'echo "$MARK"'), 'built');
});
