// Folders and large files, in and out.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { test } from 'node:test';
import { filesOf } from '../lib/files.mjs';
import { api, createSandbox, eventually } from '../lib/index.mjs';

const MIB = 1 << 20;
const { id } = await createSandbox(null, { template: 'blank' });
const { call, url, write, read, paths, run } = filesOf(id);

/** The bytes that a shell line writes to the file $OUT. */
async function madeBy(line) {
  await run(`OUT=/tmp/made.zip && rm -f $OUT && ${line}`);
  return (await call('GET', 'files/download', { root: '/tmp', path: 'made.zip' })).bytes;
}

async function startUpload(query) {
  const route = `files/uploads/${(await call('POST', 'files/uploads', query, { expect: 201 })).body.id}`;
  return {
    route,
    send: (offset, body, options) => call('PUT', route, { offset }, { body, ...options }),
    complete: (fields, options) => call('POST', `${route}/complete`, fields, options),
  };
}

const stagedFiles = () => run('find ~ /tmp -name ".sandboxd-staging-*" | wc -l');

test('an export is a zip of the sources that other programs can read', async () => {
  await run('mkdir -p src/empty node_modules .git && echo hi >src/é.txt && touch node_modules/x .git/y && ln -s src link');
  const reply = await call('GET', 'export');
  assert.equal(reply.headers['content-type'], 'application/zip');
  assert.equal(reply.headers['content-disposition'], `attachment; filename="${id}.zip"`);

  await call('PUT', 'files', { root: '/tmp', path: 'export.zip' }, { body: reply.bytes });
  const listing = 'import zipfile; z = zipfile.ZipFile("/tmp/export.zip"); print(z.namelist(), z.read("src/é.txt"))';
  assert.equal(await run(`unzip -tqq /tmp/export.zip && python3 -c '${listing}'`), "['src/empty/', 'src/é.txt'] b'hi\\n'");

  const tar = await call('GET', 'export', { format: 'tar.gz', all: true });
  await call('PUT', 'files', { root: '/tmp', path: 'export.tgz' }, { body: tar.bytes });
  assert.equal(await run('echo $(tar tzf /tmp/export.tgz)'), '.git/y link node_modules/x src/empty/ src/é.txt');
  await call('GET', 'export', { format: 'rar' }, { expect: 400 });
});

test('a folder goes up as tar, tar.gz or zip', async () => {
  await run(`mkdir -p ~/project/top/{bin,empty} && cd ~/project/top && echo 'echo ran' >bin/run && chmod +x bin/run &&
    echo a >'日本 語' && echo b >caf$'\\xe9' && ln -s bin/run link`);
  for (const [path, line] of Object.entries({
    tar: 'tar cf $OUT top',
    pax: 'tar czf $OUT --format=pax ./top',
    zip: 'zip -qry $OUT top',
  })) {
    const reply = await call('POST', 'import', { path, strip: 1 }, { body: await madeBy(`cd ~/project && ${line}`) });
    assert.deepEqual(reply.body, { path, files: 4, size: 13 });
    assert.equal(await run(`diff -r --no-dereference ~/project/top ${path} && ${path}/link`), 'ran');
  }
});

test('a bad archive is refused and leaves nothing', async () => {
  const zip = (code) =>
    madeBy(`python3 -c 'import zipfile
with zipfile.ZipFile("/tmp/made.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z: z.writestr("first", "ok"); ${code}'`);
  const whole = await zip('z.writestr("second", "text")');

  for (const [body, expect, message] of [
    ['', 400, /empty/],
    ['just some text', 400, /archive/],
    [whole.subarray(0, -30), 400, /archive/],
    [await zip('z.writestr("../../up", "x")'), 400, /escapes/],
    [await madeBy('cd /tmp && ln -sfn /home/sandbox out && tar cf $OUT out'), 400, /symlink/],
    [await zip('f = z.open("bomb", "w"); [f.write(bytes(1 << 20)) for i in range(400)]; f.close()'), 413, /256 MiB/],
  ]) {
    const reply = await call('POST', 'import', { path: 'refused' }, { body, expect });
    assert.match(reply.body.error.message, message);
  }
  await call('GET', 'files', { path: 'refused' }, { expect: 404 });
  assert.equal(await stagedFiles(), '0');
});

test('parts arrive in any order, and the file appears only when whole', async () => {
  const upload = await startUpload({ path: 'parts/file', size: 9, mode: '600' });
  await upload.send(6, 'ghi');
  await upload.send(0, 'xxx');
  assert.match((await upload.complete({}, { expect: 409 })).body.error.message, /offset 3/);
  assert.deepEqual((await call('GET', upload.route)).body.received, [
    { offset: 0, length: 3 },
    { offset: 6, length: 3 },
  ]);
  await upload.send(7, 'too long', { expect: 400 });
  await upload.send(-1, 'x', { expect: 400 });
  await upload.send(3, 'def');

  const sha256 = createHash('sha256').update('abcdefghi').digest('hex');
  await upload.complete({ sha256 }, { expect: 400 });
  await upload.send(0, 'abc');
  await upload.complete({}, { headers: { 'if-match': '"old"' }, expect: 412 });
  await call('GET', 'files', { path: 'parts' }, { expect: 404 });

  assert.equal((await upload.complete({ sha256 })).body.size, 9);
  assert.equal(await run('echo $(cat parts/file) $(stat -c %a parts/file)'), 'abcdefghi 600');
  await call('GET', upload.route, {}, { expect: 404 });
});

test('a condition given when an upload begins still holds when it is completed', async () => {
  const { etag } = (await write('contested', 'first')).body;
  const { id: upload } = (await call('POST', 'files/uploads', { path: 'contested' }, { headers: { 'if-match': etag }, expect: 201 })).body;
  await call('PUT', `files/uploads/${upload}`, { offset: 0 }, { body: 'editor' });
  await run('printf agent >contested');
  await call('POST', `files/uploads/${upload}/complete`, {}, { expect: 412 });
  assert.equal((await read('contested')).text, 'agent');
  await call('POST', `files/uploads/${upload}/complete`, {}, { headers: { 'if-match': '*' } });
  assert.equal((await read('contested')).text, 'editor');
});

test('a write makes the app directory again after it was removed', async (t) => {
  const emptied = filesOf((await createSandbox(t, { template: 'blank' })).id);
  await emptied.run('rm -r ../app');
  await emptied.write('src/new', 'text');
  assert.deepEqual(await emptied.paths({ recursive: true }), ['src', 'src/new']);
});

test('an archive can go up in parts', async () => {
  const archive = await madeBy('zip -qr $OUT src');
  const upload = await startUpload({ path: 'unpacked', unpack: true });
  await upload.send(0, archive.subarray(0, 100));
  await upload.send(100, archive.subarray(100));
  await upload.complete();
  assert.equal((await read('unpacked/src/é.txt')).text, 'hi\n');
});

test('uploads are limited, and a cancelled or interrupted one leaves nothing', async () => {
  await call('POST', 'files/uploads', { path: '../out' }, { expect: 400 });
  await call('POST', 'files/uploads', { path: 'src' }, { expect: 400 });
  const uploads = await Promise.all(Array.from({ length: 32 }, () => startUpload({ path: 'never' })));
  await call('POST', 'files/uploads', { path: 'never' }, { expect: 429 });
  await call('DELETE', uploads[0].route, {}, { expect: 204 });
  assert.equal(await stagedFiles(), '31');

  await api.post(`/v1/sandboxes/${id}/stop`, undefined, { expect: 200 });
  await uploads[1].send(0, 'late', { expect: 404 });
  assert.equal(await stagedFiles(), '0');
});

test('a file larger than the sandbox has memory goes up and comes down', async (t) => {
  const small = filesOf((await createSandbox(t, { template: 'blank', limits: { memory_mb: 512 } })).id);
  const part = randomBytes(20 * MIB);
  const sent = createHash('sha1');
  const { id: upload } = (await small.call('POST', 'files/uploads', { path: 'large' }, { expect: 201 })).body;
  for (let i = 0; i < 30; i++) {
    part.writeUInt32BE(i);
    sent.update(part);
    await small.call('PUT', `files/uploads/${upload}`, { offset: i * part.length }, { body: part });
  }
  await small.call('POST', `files/uploads/${upload}/complete`);

  const received = createHash('sha1');
  for await (const chunk of await api.stream('GET', small.url('files/download', { path: 'large' }))) received.update(chunk);
  assert.equal(received.digest('hex'), sent.digest('hex'));
});

test('offsets past 4 GiB work, and an export that is abandoned stops', async () => {
  await run('mkdir huge && truncate -s 5G huge/file && printf end >>huge/file');
  assert.equal((await read('huge/file', { headers: { range: `bytes=${5 * 1024 * MIB}-` }, expect: 206 })).text, 'end');

  const isOpen = async () => (await run('ls -l /proc/1/fd | grep -c huge/file || true')) !== '0';
  const stream = await api.stream('GET', url('export', { path: 'huge', format: 'tar' }));
  await once(stream, 'readable');
  assert.ok(await isOpen());
  stream.destroy();
  await eventually(async () => !(await isOpen()));
  await run('rm -r huge');
});

test('on a full disk a write fails whole, and export and delete work', async () => {
  const root = '/var/tmp';
  await call('PUT', 'files', { root, path: 'full/kept' }, { body: 'old' });
  await run(`[ $(stat -f -c %T ${root}) = tmpfs ] && ! cat /dev/zero >${root}/filler`);

  const failed = await call('PUT', 'files', { root, path: 'full/kept' }, { body: randomBytes(MIB), expect: 507 });
  assert.equal(failed.body.error.code, 'disk_full');
  await write('for-archive', randomBytes(MIB));
  await call('POST', 'import', { root, path: 'full' }, { body: await madeBy('tar cf $OUT for-archive'), expect: 507 });
  assert.equal(await run(`echo $(ls -A ${root}/full) $(cat ${root}/full/kept)`), 'kept old');

  assert.ok((await call('GET', 'export', { root, path: 'full', format: 'tar' })).text.includes('old'));
  await call('DELETE', 'files', { root, path: 'filler' }, { expect: 204 });
  await call('PUT', 'files', { root, path: 'full/new' }, { body: randomBytes(MIB) });
  assert.deepEqual(await paths({ root, path: 'full' }), ['full/kept', 'full/new']);
});

test('a home at its disk limit can be woken, exported and cleared', async (t) => {
  const full = (await createSandbox(t, { template: 'blank', limits: { disk_mb: 64 } })).id;
  const files = filesOf(full);
  await files.write('src/kept', 'precious');
  await files.run('mkdir -p dist/small && ! head -c 200M /dev/urandom >dist/large');
  await files.run('for i in $(seq 20000); do head -c 2000 /dev/urandom >dist/small/$i || exit 0; done; exit 1');
  assert.equal((await files.write('src/kept', randomBytes(20 * MIB), { expect: 507 })).body.error.code, 'disk_full');

  await api.post(`/v1/sandboxes/${full}/stop`, undefined, { expect: 200 });
  assert.ok((await files.call('GET', 'export', { format: 'tar' })).text.includes('precious'));
  await files.call('DELETE', 'files', { path: 'dist', recursive: true }, { expect: 204 });
  await eventually(() => files.write('src/new', randomBytes(20 * MIB)), { interval: 1000 });
  assert.deepEqual(await files.paths({ recursive: true }), ['src', 'src/kept', 'src/new']);
});
