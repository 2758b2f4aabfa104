// Agent sets, as the real agents pass them on to the model.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { api, createSandbox, createThread, eventually, modelRequests, otherTenant, runTask, sh, startTask } from '../lib/index.mjs';

const SERVER = '/home/sandbox/mcp-server.mjs';
const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nUse \${key} and \${model}.\n`;
const sentWith = async (marker) => JSON.stringify((await modelRequests(marker)).map(({ body }) => body));

async function putSet(t, name, fields) {
  t.after(() => api.delete(`/v1/agent-sets/${name}`));
  return (await api.put(`/v1/agent-sets/${name}`, fields, { expect: 200 })).body;
}

/** Starts a git server and an MCP server inside the sandbox. */
async function startServers(id) {
  await sh(id, `cat > ${SERVER}`, { stdin: readFileSync(new URL('fixtures/mcp-server.mjs', import.meta.url), 'utf8') });
  await sh(id, `mkdir -p ~/repos/skills/pdf && cd ~/repos/skills && cat > pdf/SKILL.md && git init -q && git add . && git commit -qm add
    git daemon --detach --listen=127.0.0.1 --export-all --base-path="$HOME/repos"
    node ${SERVER} 7100 >/dev/null 2>&1 &`, { stdin: skill('pdf', 'Fills forms from git') });
  await eventually(() => sh(id, 'curl -s 127.0.0.1:7100 && git ls-remote git://127.0.0.1/skills'));
}

test("every agent gets the tenant's global set and the sandbox's", async (t) => {
  const { id } = await createSandbox(t, { template: 'blank', limits: { memory_mb: 2048 } });
  const choice = `/v1/sandboxes/${id}/agent-set`;
  await startServers(id);
  await putSet(t, 'house', {
    global: true,
    instructions: 'Write British English, and leave ${key} as it is.',
    skills: { tone: { content: skill('tone', 'Overridden tone') }, pdf: { git: { url: 'git://127.0.0.1/skills', path: 'pdf' } } },
    mcp_servers: { local: { command: 'node', args: [SERVER], env: { SECRET: 'stdio-secret-${key}' } } },
  });
  const shop = await putSet(t, 'shop', {
    instructions: 'Prices are in euros.',
    skills: {
      tone: { content: `\uFEFF${skill('tone', 'Cheerful tone').replaceAll('\n', '\r\n')}`, files: { 'words/good.txt': 'splendid' } },
      databases: { content: skill('databases', 'Our own Postgres') },
    },
    mcp_servers: { remote: { url: 'http://127.0.0.1:7100/mcp', headers: { 'X-Secret': 'http-secret-4711' } } },
  });
  assert.deepEqual(shop.mcp_servers.remote.headers, { 'X-Secret': null });
  await api.put('/v1/agent-sets/shop', shop, { expect: 200 });
  const { body: inForce } = await api.put(choice, { name: 'shop' }, { expect: 200 });
  assert.deepEqual(
    { ...inForce, skills: inForce.skills.sort() },
    { name: 'shop', global: 'house', skills: ['databases', 'pdf', 'previews', 'publishing', 'tone'], mcp_servers: ['local', 'remote'] },
  );

  for (const agent of ['opencode', 'codex', 'claude-code']) {
    await t.test(agent, async () => {
      await runTask(id, { agent, prompt: `${agent} in ${id}\nFIND: look_up`, checks: false });
      const sent = await sentWith(`${agent} in ${id}`);
      const expected = [
        'leave ${key} as it is', 'Prices are in euros', 'Cheerful tone', 'Fills forms from git', 'Our own Postgres',
        'preview reaches the app', 'ready for real visitors', 'Unlocked by stdio-secret-${key}', 'Unlocked by http-secret-4711',
      ];
      assert.deepEqual(expected.filter((text) => !sent.includes(text)), []);
      assert.doesNotMatch(sent, /Overridden tone|How to store an app/);
    });
  }

  await t.test('the project is untouched, and no secret is stored in the clear', async () => {
    assert.equal(await sh(id, 'ls -A ~/workspace/app'), '');
    assert.equal(await sh(id, 'cat ~/.agents/skills/tone/words/good.txt'), 'splendid');
    const { body } = await api.get('/v1/agent-sets', { expect: 200 });
    assert.deepEqual(body.agent_sets.map(({ name, global }) => [name, global]), [['house', true], ['shop', false]]);
    const folder = `${process.env.DATA_DIR}/db`;
    const stored = readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, 'latin1')).join();
    assert.ok(stored.includes('house') && !/http-secret-4711|stdio-secret/.test(stored));
  });

  await t.test("a change reaches the next task; the user's own skills stay; a missing one is told", async () => {
    await sh(id, 'mkdir ~/.claude/skills/mine && cat > ~/.claude/skills/mine/SKILL.md', { stdin: skill('mine', 'Made by hand') });
    await api.delete('/v1/agent-sets/shop', { expect: 204 });
    await putSet(t, 'next', { global: true, skills: { lost: { git: { url: 'git://127.0.0.1/skills' } } } });
    const { id: thread_id } = await createThread(id, { agent: 'claude-code' });
    const events = await (await startTask(id, { thread_id, prompt: `changed ${id}`, checks: false })).events();
    assert.match(events.find(({ type }) => type === 'notice').data.text, /'lost' is left out: .* has no SKILL.md/);
    assert.equal(events.at(-1).data.status, 'succeeded');
    assert.equal(await sh(id, 'echo $(ls ~/.claude/skills)'), 'databases mine previews publishing');
    const sent = await sentWith(`changed ${id}`);
    assert.match(sent, /How to store an app/);
    assert.doesNotMatch(sent, /British|euros|Cheerful|Unlocked/);
  });
});

test('a set belongs to one tenant, and a bad one changes nothing', async (t) => {
  const before = await putSet(t, 'own', { instructions: 'Keep this.' });
  const { id } = await createSandbox(t, { template: 'blank' }, otherTenant);
  await otherTenant.get('/v1/agent-sets/own', { expect: 404 });
  await otherTenant.delete('/v1/agent-sets/own', { expect: 404 });
  await otherTenant.put(`/v1/sandboxes/${id}/agent-set`, { name: 'own' }, { expect: 404 });

  const content = skill('a', 'b');
  const url = 'git://127.0.0.1/skills';
  const bad = [
    [{ skills: { 'Not/Good': { content } } }, /a-z/],
    [{ skills: { a: { content: 'no front matter' } } }, /skills.a: .*SKILL.md/],
    [{ skills: { b: { content } } }, /name: b/],
    [{ skills: { a: { content, files: { 'x/../../y': '' } } } }, /'files'/],
    [{ skills: { a: { git: { url: url.replace('//', '//me:pw@') } } } }, /credentials/],
    [{ skills: { a: { git: { url, ref: '--all' } } } }, /'ref'/],
    [{ skills: [] }, /skills/],
    [{ mcp_servers: { a: { args: [] } } }, /command/],
    [{ mcp_servers: { a: { command: 'x', env: { KEY: null } } } }, /'KEY'/],
    [{ mcpServers: {} }, /mcpServers/],
  ];
  for (const [fields, message] of bad) {
    assert.match((await api.put('/v1/agent-sets/own', fields, { expect: 400 })).body.error.message, message);
  }
  assert.deepEqual((await api.get('/v1/agent-sets/own')).body, before);
});
