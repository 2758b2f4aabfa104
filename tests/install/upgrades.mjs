// Upgrades and backups of the installation that install.test.mjs has made. The tests build on each other.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, previewHost, request, sh, startTask } from '../lib/index.mjs';
import { populate, viewOf } from '../lib/populate.mjs';
import { asRoot, asUser, inClone } from './host.mjs';

const DATA = '/var/lib/sandboxd';
const migration = (sql) => `perl -0pi -e 's/(MIGRATIONS\\[\\] = \\{.*?),?\\s*\\};/$1, "${sql}"};/s' server/store/migrate.c`;

/** Commits a release on top of `base`, in the repository that the checkout fetches from. */
const release = (name, base, ...edits) =>
  asUser(`cd releases; git checkout -qB ${name} ${base}; ${edits.join('; ')}
    git -c user.name=test -c user.email=test@localhost commit -qam 'The ${name} release'`);

/** The commit, the schema's version (from the database's header), and the image of each service. */
const installed = () =>
  inClone(`git rev-parse HEAD; git status --short
    sudo docker exec $(sudo docker ps -qf label=com.docker.compose.service=sandboxd) sh -c 'sandboxd copy-database /tmp/db; od -An -j60 -N4 -tu4 --endian=big /tmp/db'
    sudo docker inspect --format '{{index .Config.Labels "com.docker.compose.service"}} {{.Image}} {{.State.Status}}' \
      $(sudo docker ps -aqf label=com.docker.compose.project) | sort`);

export async function testUpgradesAndBackups(t, operator) {
  const world = await populate(operator);
  const { owner, id } = world;
  const hosts = [previewHost(id), new URL(world.url).host];
  const visit = (host) => request('127.0.0.1:80', '/note.txt', { headers: { host } });
  const started = () => asRoot(`docker inspect --format '{{.State.StartedAt}}' $(docker ps -qf label=sandboxd.id=${id})`);
  let view = await viewOf(world);
  let state = await installed();

  /** Visits the preview and the published app from four clients until `work` is done. Every visit must succeed. */
  async function underLoad(t, work) {
    const outcomes = {};
    let running = true;
    const clients = [...hosts, ...hosts].map(async (host) => {
      while (running) {
        const outcome = await visit(host).then(({ status, text }) => `${status} ${text.trim()}`, String);
        outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
        await sleep(40);
      }
    });
    const result = await work().finally(() => (running = false));
    await Promise.all(clients);
    t.diagnostic(JSON.stringify(outcomes));
    assert.deepEqual(Object.keys(outcomes), ['200 made by the agent']);
    return result;
  }

  async function assertRolledBack() {
    assert.equal(await installed(), state);
    assert.deepEqual(await viewOf(world), view);
    await operator.patch('/v1/tenants/acme', { name: 'Acme' }, { expect: 200 });
  }

  await asUser('git clone -q .sandboxd/src releases; git -C .sandboxd/src remote set-url origin ~/releases');
  await release('next', 'main', migration('CREATE TABLE added (n)'), 'echo "# changed" >>server/guest/git/git.sh',
    `sed -i "s/^  version: '.*/  version: '99.0.0',/" meson.build`, 'echo "Something new" >>CHANGELOG.md');
  await release('stuck', 'next', `sed -i 's/upgrade_confirm/{ echo $$ >\\/tmp\\/stuck; sleep 600; }/' install.sh`);
  await release('broken', 'next', migration('DELETE FROM comments'), `sed -i 's/gateway_main()/3/' server/gateway/main.c`);

  await t.test('--check only reports, and what cannot be done is refused', async () => {
    assert.match(await inClone('./upgrade.sh --check'), /^Up to date/);
    assert.match(await inClone('./upgrade.sh --check next'), /The next release\nIt adds 1 commits and drops 0.\n {2}Something new$/);
    assert.match(await inClone('./upgrade.sh nowhere', { status: 1 }), /no branch, tag or commit 'nowhere'/);
    assert.match(await inClone('echo >>README.md; ./upgrade.sh next || git checkout -q README.md'), /has changed files/);
    assert.equal(await installed(), state);
  });

  await t.test('an upgrade that is killed at its last step rolls back by itself', (t) => underLoad(t, async () => {
    const upgrade = asRoot('echo $$ >/tmp/upgrade; cd ~admin/.sandboxd/src; HOME=/root exec ./upgrade.sh stuck', { status: null });
    await Promise.race([upgrade, eventually(() => asRoot('test -s /tmp/stuck'), { timeout: 600_000, interval: 500 })]);
    assert.equal((await operator.get('/version')).body.version, '99.0.0');
    await owner.post('/v1/apps', { name: 'Would be lost' }, { expect: 503 });
    assert.match(await inClone('./upgrade.sh next', { status: 1 }), /an upgrade is running/);

    await asRoot('kill -KILL -- $(cat /tmp/upgrade) -$(cat /tmp/stuck)');
    await upgrade;
    await asRoot(`flock ${DATA} true`);
    assert.match(await asRoot(`cat ${DATA}/backups/upgrade.log`), /The previous release is running/);
    await assertRolledBack();
  }));

  await t.test('an upgrade under load loses no request, task or terminal', async (t) => {
    const terminal = `/v1/sandboxes/${id}/terminals/kept`;
    const type = (body) => owner.call('POST', `${terminal}/input`, { body, expect: 204 });
    await owner.post(`/v1/sandboxes/${id}/terminals`, { name: 'kept' }, { expect: 201 });
    await type('WORD=remembered\r');
    const prompt = 'go\nRUN: touch /tmp/begun; until test -s /tmp/word; do sleep 0.2; done';
    const task = await startTask(id, { agent: 'claude-code', prompt, checks: false }, owner);
    await eventually(() => sh(id, 'test -e /tmp/begun', {}, owner));
    const startedAt = await started();

    assert.match(await underLoad(t, () => inClone('./upgrade.sh next')), /Upgraded to \w+ The next release$/);
    assert.equal((await operator.get('/version')).body.version, '99.0.0');
    const [before, after] = [state.split('\n'), (await installed()).split('\n')];
    assert.equal(Number(after[1]), Number(before[1]) + 1);
    assert.deepEqual(after.map((line, i) => line === before[i]), [false, false, false, false, true], 'all but Traefik is new');
    assert.equal(await started(), startedAt);

    await type('echo $WORD >/tmp/word\r');
    assert.equal((await task.result()).status, 'succeeded');
    assert.equal(await eventually(() => sh(id, 'grep . /tmp/word', {}, owner)), 'remembered');
    const now = await viewOf(world);
    const apartFromTasks = (entries) => Object.entries(entries).filter(([path]) => !/(tasks|threads|usage|egress)$/.test(path));
    assert.deepEqual(apartFromTasks(now), apartFromTasks(view));
    state = await installed();
  });

  await t.test('a release that destroys data and has a broken gateway is rolled back', async (t) => {
    view = await viewOf(world);
    const output = await underLoad(t, () => inClone('./upgrade.sh broken', { status: 1 }));
    assert.match(output, /the new gateway does not start[^]*the upgrade failed and was rolled back$/);
    await assertRolledBack();
  });

  await t.test('a backup brings everything to an empty host', async () => {
    const listing = () => asRoot(`cd ${DATA}/volumes; find ${world.volumes.join(' ')} -path '*/.sandboxd*' -prune -o -type f \
      -printf '%p %m %U %T@ %s\\n' | grep -v '\\.log ' | sort | tee /tmp/listing | sha256sum; test -s /tmp/listing`);
    await owner.post(`/v1/sandboxes/${id}/stop`, {}, { expect: 200 });
    const files = await listing();

    await inClone(`echo SANDBOXD_BACKUPS_KEPT=2 >>.env; sudo touch ${DATA}/backups/sandboxd-2020010{1,2}-000000.tar.zst`);
    await asRoot(`touch --date=yesterday ${DATA}/backups/sandboxd-20200103-000000.tar.zst.partial-abcd`);
    const cramped = 'mkdir /tmp/small; mount -t tmpfs -o size=64k small /tmp/small; sandboxd backup /tmp/small/backup && exit 1; ls /tmp/small; umount /tmp/small';
    assert.match(await asRoot(cramped), /has room for only 0 MB of backup.*another disk$/);
    const file = await asUser('sandboxd backup');
    assert.match(await asRoot(`ls ${DATA}/backups | xargs`), /^(\d{8}-\d{6} ){2}sandboxd-20200102\S+ sandboxd-\S+ upgrade.log$/);
    await asRoot(`mv ${file} /tmp/backup; test $(stat -c %a /tmp/backup) = 600`);
    assert.match(await asUser('sandboxd restore /tmp/backup', { status: 1 }), /already holds an installation/);

    await inClone(`./uninstall.sh --data --yes; test ! -e .env; test ! -e ${DATA}`);
    await inClone('./install.sh --restore /tmp/backup');
    assert.equal(await listing(), files);
    assert.deepEqual(await viewOf(world), view);
    for (const host of hosts) assert.equal((await visit(host)).text, 'made by the agent\n');
    assert.equal(await asRoot(`stat -c %i ${DATA}/volumes/${id}`), '256', 'a home is a btrfs subvolume');
    const { body: copy } = await owner.post('/v1/sandboxes', { from_snapshot: world.snapshot.id }, { expect: 201 });
    assert.equal(await sh(copy.id, 'cat ~/workspace/app/public/note.txt', {}, owner), 'made by the agent');
    await operator.delete('/v1/tenants/acme', { expect: 204 });
  });
}
