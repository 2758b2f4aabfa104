import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { filesOf } from '../lib/files.mjs';
import { api, createSandbox, eventually, otherTenant } from '../lib/index.mjs';

const MIB = 1 << 20;
const { id } = await createSandbox(null, { template: 'blank' });
const { call, url, write, read, stat, paths, run } = filesOf(id);

async function refused(status, message, method, route, query, options) {
  const reply = await call(method, route, query, { ...options, expect: status });
  assert.match(reply.body.error.message, message);
}

test('an empty folder lists as null', async () => {
  assert.deepEqual((await call('GET', 'files')).body, { path: '', recursive: false, entries: null });
});

test('a write makes its parents, and reads back byte for byte', async () => {
  const bytes = randomBytes(5000);
  const written = await write('basic/deep/a.bin', bytes);
  assert.deepEqual(written.body, { path: 'basic/deep/a.bin', size: 5000, etag: written.headers.etag });

  const reply = await read('basic/deep/a.bin');
  assert.deepEqual(reply.bytes, bytes);
  assert.match(reply.headers['content-type'], /^text\/plain/);
  assert.equal(reply.headers.etag, written.headers.etag);
  assert.equal(await run('stat -c "%a %U" basic/deep/a.bin'), '644 sandbox');

  await write('basic/empty', '');
  assert.equal((await read('basic/empty')).text, '');
  await refused(404, /basic\/missing/, 'GET', 'files/content', { path: 'basic/missing' });
  await refused(400, /folder/, 'GET', 'files/content', { path: 'basic' });
});

test('listings are sorted and leave out links and generated folders', async () => {
  await run(`mkdir -p list/{a/b,node_modules/x,.git,dist,.vite} && cd list && echo hi >a.txt && touch a/b/c.ts && ln -s a link`);
  assert.deepEqual((await call('GET', 'files', { path: 'list', recursive: true })).body, {
    path: 'list',
    recursive: true,
    entries: [
      { path: 'list/a', type: 'dir' },
      { path: 'list/a.txt', type: 'file', size: 3 },
      { path: 'list/a/b', type: 'dir' },
      { path: 'list/a/b/c.ts', type: 'file' },
    ],
  });
  assert.deepEqual(await paths({ path: 'list/' }), ['list/a', 'list/a.txt']);
  assert.deepEqual(await paths({ path: 'list', depth: 2 }), ['list/a', 'list/a.txt', 'list/a/b']);
  assert.deepEqual(await paths({ path: 'list', recursive: true, glob: '*.{ts,js}' }), ['list/a/b/c.ts']);

  const { entries } = (await call('GET', 'files', { path: 'list', all: true, details: true })).body;
  assert.equal(entries.length, 7);
  assert.equal(entries.find((entry) => entry.type === 'symlink').target, 'a');
  await refused(404, /nowhere/, 'GET', 'files', { path: 'nowhere' });
  await refused(400, /recursive/, 'GET', 'files', { recursive: 'maybe' });
  await refused(400, /glob/, 'GET', 'files', { glob: '{a' });
});

test('50,000 files are all listed, in order', async () => {
  await run('mkdir many && cd many && seq 50000 | xargs touch');
  const listed = await paths({ path: 'many' });
  assert.deepEqual(listed, Array.from({ length: 50_000 }, (_, i) => `many/${i + 1}`).sort());
  await call('DELETE', 'files', { path: 'many', recursive: true }, { expect: 204 });
});

test('any legal name works', async () => {
  const names = [' a b ', '100%+&=#?', '-rf', 'new\nline', 'q"\\\'', '日本語🎉', 'e\u0301', '...', 'x'.repeat(255)];
  for (const name of names) {
    await write(`names/${name}`, name);
    assert.equal((await call('GET', 'files/download', { path: `names/${name}` })).text, name);
  }
  assert.deepEqual(new Set(await paths({ path: 'names' })), new Set(names.map((name) => `names/${name}`)));

  await write(Buffer.from('latin/caf\xe9', 'latin1'), 'bytes');
  assert.equal(await run("cat latin/caf$'\\xe9'"), 'bytes');
  const [entry] = (await call('GET', 'files', { path: 'latin' })).body.entries;
  assert.equal(entry.path_encoded, 'latin/caf%E9');
  assert.equal((await api.get(`${url('files/content')}path=${entry.path_encoded}`)).text, 'bytes');
});

test('a bad path is refused and nothing is written', async () => {
  await run('mkdir -p bad ~/outside && echo secret >~/outside/s && ln -s ~/outside bad/out && ln -s ~/outside/s bad/s');
  for (const [path, message] of [
    ['', /required/],
    ['/tmp/x', /relative/],
    ['../x', /escapes/],
    ['bad/../../x', /escapes/],
    ['bad/out/new/x', /escapes/],
    ['bad/s', /symlink/],
    ['bad/x/', /slash/],
    ['bad', /dir/],
    ['.runtimed/x', /reserved/],
    ['lost+found/x', /reserved/],
    ['bad/x\0y', /NUL/],
    [`bad/new/${'x'.repeat(256)}`, /255/],
  ]) {
    await refused(400, message, 'PUT', 'files', { path }, { body: 'x' });
  }
  for (const route of ['files/content', 'files/download', 'files/stat']) {
    await refused(400, /escapes/, 'GET', route, { path: 'bad/out/s' });
  }
  for (const route of ['files', 'files/search', 'files/watch', 'export']) {
    await refused(400, /escapes/, 'GET', route, { path: 'bad/out', query: 'secret' });
  }
  await refused(400, /escapes/, 'GET', 'files/content', { path: 'bad/s' });
  await refused(400, /escapes/, 'DELETE', 'files', { path: 'bad/out/s' });
  await refused(400, /escapes/, 'PATCH', 'files', { path: 'bad/s', mode: 777 });
  await refused(400, /escapes/, 'POST', 'files/move', { path: 'bad/s', to: 'bad/out/t' });
  await refused(400, /escapes/, 'POST', 'files/mkdir', { path: 'bad/out/d' });
  assert.equal(await run('echo $(ls -A bad) $(ls -A ~/outside) $(cat ~/outside/s)'), 'out s s secret');

  await call('DELETE', 'files', { path: 'bad', recursive: true }, { expect: 204 });
  assert.equal(await run('cat ~/outside/s'), 'secret');
});

test('a link that stays inside is followed, and a FIFO holds nothing up', async () => {
  await run('mkdir -p links/real && ln -s real links/alias && mkfifo links/pipe');
  await write('links/alias/a', 'through');
  assert.equal((await read('links/real/a')).text, 'through');
  await refused(400, /regular/, 'GET', 'files/content', { path: 'links/pipe' });
  assert.equal((await stat('links/pipe')).type, 'other');
});

test('root reaches the rest of the sandbox', async () => {
  await call('PUT', 'files', { root: '/tmp', path: 'elsewhere/a' }, { body: 'tmp' });
  assert.equal(await run('echo $(cat /tmp/elsewhere/a) $(ls -A /tmp | grep -c staging)'), 'tmp 0');
  assert.match((await call('GET', 'files/content', { root: '/', path: 'etc/os-release' })).text, /Debian/);
  await refused(403, /etc/, 'PUT', 'files', { root: '/', path: 'etc/x' }, { body: 'x' });
  await refused(400, /root/, 'GET', 'files', { root: 'tmp' });
});

test('the size limits are 25 MiB up and 2 MiB down, and ranges go past them', async () => {
  const bytes = randomBytes(25 * MIB);
  await write('sizes/most', bytes);
  await refused(413, /25 MiB/, 'PUT', 'files', { path: 'sizes/more' }, { body: Buffer.alloc(25 * MIB + 1) });
  await write('sizes/two', bytes.subarray(0, 2 * MIB));
  assert.equal((await read('sizes/two')).bytes.length, 2 * MIB);
  await refused(400, /2 MiB/, 'GET', 'files/content', { path: 'sizes/most' });

  for (const [path, size] of [['sizes/two', 2 * MIB], ['sizes/most', 25 * MIB]]) {
    const part = await read(path, { headers: { range: 'bytes=-10' }, expect: 206 });
    assert.deepEqual(part.bytes, bytes.subarray(size - 10, size));
    assert.equal(part.headers['content-range'], `bytes ${size - 10}-${size - 1}/${size}`);
    const past = await read(path, { headers: { range: `bytes=${size}-` }, expect: 416 });
    assert.match(past.body.error.message, new RegExp(`${size} bytes`));
  }
  const resumed = await read('sizes/two', { headers: { range: 'bytes=5-', 'if-range': '"older"' } });
  assert.equal(resumed.bytes.length, 2 * MIB);
  await refused(400, /Range/, 'GET', 'files/content', { path: 'sizes/two' }, { headers: { range: 'bytes=5-1' } });
  await run('rm -r sizes');
});

test('If-Match keeps an editor from overwriting another change', async () => {
  const { etag } = (await write('edit/a', 'one', { headers: { 'if-none-match': '*' } })).body;
  await write('edit/a', 'again', { headers: { 'if-none-match': '*' }, expect: 412 });
  await read('edit/a', { headers: { 'if-none-match': etag }, expect: 304 });

  await run('cp -p edit/a /tmp/before && printf two >edit/a && touch -r /tmp/before edit/a');
  const stale = { headers: { 'if-match': etag }, expect: 412 };
  await write('edit/a', 'mine', stale);
  await write('edit/new/b', 'mine', stale);
  await call('DELETE', 'files', { path: 'edit/a' }, stale);
  await write('draft', 'mine');
  await call('POST', 'files/move', { path: 'draft', to: 'edit/a', overwrite: true }, stale);
  assert.equal(await run('echo $(ls -A edit) $(cat edit/a)'), 'a two');

  const headers = { 'if-match': (await stat('edit/a')).etag };
  const racers = await Promise.all([...'abcdefgh'].map((text) => write('edit/a', text, { headers, expect: undefined })));
  assert.deepEqual(racers.map((reply) => reply.status).sort(), [200, ...Array(7).fill(412)]);
});

test('a reader never sees half of a write', async () => {
  const versions = ['a', 'b'].map((letter) => letter.repeat(MIB));
  await write('atomic', versions[0]);
  await Promise.all(
    Array.from({ length: 20 }, async (_, i) => {
      await write('atomic', versions[i % 2]);
      assert.ok(versions.includes((await read('atomic')).text));
    }),
  );
});

test('modes can be set, and last through a write', async () => {
  await call('PUT', 'files', { path: 'run.sh', mode: '755' }, { body: 'echo one' });
  await write('run.sh', 'echo two');
  assert.equal(await run('./run.sh'), 'two');
  assert.equal((await call('PATCH', 'files', { path: 'run.sh', mode: '0600' })).body.mode, '0600');
  await refused(400, /mode/, 'PATCH', 'files', { path: 'run.sh', mode: '4755' });
});

test('mkdir, move and delete', async () => {
  await call('POST', 'files/mkdir', { path: 'tree/a/b' }, { expect: 201 });
  await call('POST', 'files/mkdir', { path: 'tree/a/b' });
  await write('tree/a/b/one', '1');
  await write('tree/two', '2');
  await refused(409, /exists/, 'POST', 'files/mkdir', { path: 'tree/two' });

  assert.equal((await call('POST', 'files/move', { path: 'tree/a', to: 'tree/new/c' })).body.type, 'dir');
  await refused(409, /overwrite/, 'POST', 'files/move', { path: 'tree/two', to: 'tree/new/c/b/one' });
  await refused(400, /inside/, 'POST', 'files/move', { path: 'tree', to: 'tree/x/y' });
  await refused(404, /gone/, 'POST', 'files/move', { path: 'tree/gone', to: 'tree/x/y' });
  await call('POST', 'files/move', { path: 'tree/two', to: 'tree/new/c/b/one', overwrite: true });
  assert.equal(await run('echo $(ls tree) $(cat tree/new/c/b/one)'), 'new 2');

  await run('chmod -R a-w tree/new');
  await refused(409, /recursive/, 'DELETE', 'files', { path: 'tree' });
  await refused(400, /inside the root/, 'DELETE', 'files', { path: '.', recursive: true });
  await call('DELETE', 'files', { path: 'tree', recursive: true }, { expect: 204 });
  await call('DELETE', 'files', { path: 'tree' }, { expect: 404 });
});

test('search finds text and patterns', async () => {
  await write('find/a.ts', 'first\r\né Needle(1)\r\n');
  await write('find/b.md', `${'x'.repeat(5000)}needle${'y'.repeat(5000)}`);
  await write('find/binary', 'needle\0');
  await write('find/node_modules/c.ts', 'needle');
  await write('find/slow', `${'a'.repeat(60)}!`);
  const search = async (query) => (await call('GET', 'files/search', { path: 'find', ...query })).body;
  const found = async (query) => (await search(query)).matches.map((match) => match.path);

  assert.deepEqual(await search({ query: 'Needle(' }), {
    matches: [{ path: 'find/a.ts', line: 2, column: 3, text: 'é Needle(1)' }],
    truncated: false,
    skipped_files: 0,
  });
  assert.deepEqual(await found({ query: 'NEEDLE', ignore_case: true }), ['find/a.ts', 'find/b.md']);
  assert.deepEqual(await found({ query: '\\(\\d\\)$', regex: true }), ['find/a.ts']);
  assert.deepEqual(await found({ query: 'needle', glob: '*.ts', all: true }), ['find/node_modules/c.ts']);
  assert.deepEqual(await found({ query: 'absent' }), []);
  assert.match((await search({ query: 'needle' })).matches[0].text, /^x{100}needley{394}$/);
  assert.equal((await search({ query: 'e', limit: 1 })).truncated, true);
  await refused(400, /query/, 'GET', 'files/search', {});
  await refused(400, /query/, 'GET', 'files/search', { query: '(', regex: true });
  await refused(400, /costly/, 'GET', 'files/search', { path: 'find', glob: 'slow', query: '^(a+)+$', regex: true });
});

test('a watch reports changes in new folders too', async () => {
  await run('mkdir watched');
  const events = await api.events(url('files/watch', { path: 'watched' }));
  assert.equal((await events.next()).value.event, 'ready');

  for (const [line, ...expected] of [
    ['mkdir -p watched/{sub,node_modules}', 'created dir watched/sub'],
    ['echo a >/tmp/a && cp /tmp/a . && mv a watched/sub', 'created file watched/sub/a'],
    ['echo b 1<>watched/sub/a', 'modified file watched/sub/a'],
    ['mv watched moved', 'deleted dir watched/sub', 'deleted file watched/sub/a'],
  ]) {
    await run(line);
    for (const text of expected) {
      const { change, type, path } = (await events.next()).value.json;
      assert.equal(`${change} ${type} ${path}`, text);
    }
  }
  await events.return();
});

test('watches are limited, end with their client and use no inotify', async () => {
  const subscribe = async () => {
    const events = await api.events(url('files/watch', { path: 'basic' }));
    await events.next();
    return events;
  };
  const inotify = () => run('cat /proc/1/fdinfo/* 2>/dev/null | grep -c ^inotify || true');
  const before = await inotify();

  const watches = [];
  while (watches.length < 16) watches.push(await eventually(subscribe));
  await refused(429, /16/, 'GET', 'files/watch');
  assert.equal(await inotify(), before);
  for (const watch of watches) await watch.return();
  await (await eventually(subscribe)).return();
});

test('file calls wake a sleeper', async () => {
  await write('sleeper', 'zzz');
  await api.post(`/v1/sandboxes/${id}/stop`, undefined, { expect: 200 });
  assert.equal((await read('sleeper')).text, 'zzz');
});

test('another tenant finds nothing', async () => {
  const stranger = filesOf(id, otherTenant);
  await stranger.read('sleeper', { expect: 404 });
  await stranger.write('sleeper', 'x', { expect: 404 });
  await stranger.call('GET', 'export', {}, { expect: 404 });
});
