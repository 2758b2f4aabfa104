// The real agents, run on the host with a scratch home, after `sbx install`.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { before, test } from 'node:test';
import { containerOf, createSandbox, modelRequests, sh } from '../lib/index.mjs';
import { SERVER_DOWN, fails, home, ok, output, repository, sandboxOf, scratch } from './sbx/program.mjs';

const { MODEL_URL, MODEL_KEY } = process.env;
const read = (path) => readFileSync(path, 'utf8');

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const AGENTS = {
  'claude-code': {
    find: 'realpath /opt/tools/bin/claude',
    args: ['--print'],
    env: {
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: MODEL_KEY,
      ANTHROPIC_MODEL: 'claude-sonnet-4-6',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      IS_SANDBOX: '1',
    },
    file: `${home}/.claude/settings.json`,
    settings: '{\n    "permissions": { "defaultMode": "bypassPermissions", "deny": ["Bash(touch denied)"] },\n    "sandbox": { "enabled": true }\n}\n',
  },
  opencode: {
    find: 'realpath /opt/tools/bin/opencode',
    args: ['run'],
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', OPENCODE_PURE: '1', npm_config_offline: 'true' },
    file: `${home}/.config/opencode/opencode.jsonc`,
    settings: `{
      // My own provider.
      "$schema": "https://opencode.ai/config.json",
      "shell": "/bin/sh", "autoupdate": false, "share": "disabled", "permission": "allow", "model": "mine/m1", "enabled_providers": ["mine"],
      "provider": { "mine": { "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": "${MODEL_URL}/v1", "apiKey": "${MODEL_KEY}" }, "models": { "m1": {} } } },
    }`,
  },
  codex: {
    find: 'echo /opt/tools/node_modules/@openai/codex-linux-*/vendor/*/bin/codex',
    args: ['exec'],
    env: { MY_KEY: MODEL_KEY },
    file: `${home}/.codex/config.toml`,
    settings: `# My own provider.
model = "gpt-5.5"
model_provider = "mine"
sandbox_mode = "workspace-write" # the default
check_for_update_on_startup = false
analytics.enabled = false

[features]
plugins = false
apps = false
hooks = false

[model_providers.mine]
name = "mine"
base_url = "${MODEL_URL}/v1"
env_key = "MY_KEY"
`,
  },
};

// The image has the agents' own programs, and the host can run them from where the engine keeps its files.
before(async () => {
  const { id } = await createSandbox(null, { template: 'blank' });
  const files = (await containerOf(id)).GraphDriver.Data.MergedDir;
  for (const agent of Object.values(AGENTS)) agent.program = files + (await sh(id, agent.find));
  write(`${home}/.codex/hooks.json`, '{"hooks":{"PreToolUse":[{"matcher":"Other","hooks":[{"type":"command","command":"true"}]}]}}');
});

const ask = ({ program, args, env }, cwd, lines, extraEnv) =>
  output([program, ...args], { cwd, env: { ...env, ...extraEnv }, input: ['go', ...lines].join('\n') });

for (const [name, agent] of Object.entries(AGENTS)) {
  test(`${name} makes a worktree, and its next command runs in a new sandbox`, async () => {
    const main = await repository(name);
    const added = `${scratch}/${name}-feature`;
    write(agent.file, agent.settings);
    await ok(['install', name]);
    await ok(['install', name]);

    const commands = ['hostname > where', `git worktree add -b feature ../${name}-feature`, `cd ${added} && hostname > where && echo "it's $((6 * 7))"`];
    const transcript = await ask(agent, main, commands.map((command) => `RUN: ${command}`));
    const [first, second] = [await sandboxOf(main), await sandboxOf(added)];
    assert.ok(first && second, transcript);
    assert.notEqual(first.id, second.id);
    assert.equal(read(`${main}/where`), `s-${first.id}\n`);
    assert.equal(read(`${added}/where`), `s-${second.id}\n`);
    assert.match(JSON.stringify((await modelRequests(added)).map(({ body }) => body)), /it's 42/);

    const marker = `${main}/ran-while-down`;
    await ask(agent, main, [`RUN: touch ${marker}`], SERVER_DOWN);
    assert.ok(!existsSync(marker));
    assert.match(JSON.stringify((await modelRequests(marker)).map(({ body }) => body)), /cannot reach the server/);
  });
}

test('Claude Code keeps its folder between commands, and its permission rules', async () => {
  const main = `${scratch}/claude-code`;
  await ask(AGENTS['claude-code'], main, ['RUN: mkdir -p "$PWD/sub" && cd "$PWD/sub"', 'RUN: touch denied', 'RUN: touch allowed']);
  assert.deepEqual(['allowed', 'denied'].map((file) => existsSync(`${main}/sub/${file}`)), [true, false]);
});

test("Codex's patches still apply, and a command behind one is not let through", async () => {
  await ask(AGENTS.codex, `${scratch}/codex`, [`WRITE: ${scratch}/codex/patched.txt hello`]);
  assert.equal(read(`${scratch}/codex/patched.txt`), 'hello\n');

  const input = JSON.stringify({ tool_input: { command: "apply_patch <<'END'\nEND\nid\nEND" } });
  assert.match(await ok(['codex-hook'], { input }), /agent-shell/);
});

test('Codex runs nothing while its hook is out of place, and works again after another install', async () => {
  const [cwd, file] = [`${scratch}/codex`, `${home}/.codex/hooks.json`];
  const settings = JSON.parse(read(file));
  settings.hooks.PreToolUse.reverse();
  write(file, JSON.stringify(settings));
  const command = `RUN: hostname > ${cwd}/moved`;
  await ask(AGENTS.codex, cwd, [command]);
  assert.ok(!existsSync(`${cwd}/moved`));
  assert.match(JSON.stringify((await modelRequests(`${cwd}/moved`)).map(({ body }) => body)), /run 'sbx install codex'/);

  await ok(['install', 'codex']);
  await ask(AGENTS.codex, cwd, [command]);
  assert.equal(read(`${cwd}/moved`), `s-${(await sandboxOf(cwd)).id}\n`);
});

test("uninstall gives back the user's settings, with what was changed meanwhile", async () => {
  const claude = AGENTS['claude-code'];
  assert.equal(JSON.parse(read(claude.file)).sandbox.enabled, false);
  const edit = (text) => text.replace('"sandbox"', '"theme": "dark", "sandbox"');
  write(claude.file, edit(read(claude.file)));
  for (const name of Object.keys(AGENTS)) await ok(['uninstall', name]);

  assert.equal(read(claude.file), edit(claude.settings));
  assert.equal(read(AGENTS.opencode.file), AGENTS.opencode.settings);
  // Codex adds the projects that it has seen.
  assert.equal(read(AGENTS.codex.file).replace(/\[projects\..*\n.*\n/g, '').trim(), AGENTS.codex.settings.trim());
  assert.deepEqual(JSON.parse(read(`${home}/.codex/hooks.json`)).hooks.PreToolUse.map(({ matcher }) => matcher), ['Other']);
});

test('settings that cannot be understood are left as they are', async () => {
  const hooks = read(`${home}/.codex/hooks.json`);
  write(AGENTS.codex.file, 'model = "gpt-5.5"\nbroken = "\n');
  await fails(['install', 'codex'], 1, /config\.toml: line 2/);
  assert.equal(read(`${home}/.codex/hooks.json`), hooks);
});

test('an install that fails leaves the earlier one in force', async () => {
  const { file, settings } = AGENTS.opencode;
  const plain = file.replace(/c$/, '');
  rmSync(file);
  await ok(['install', 'opencode']);
  const installed = read(plain);

  write(file, '{ "broken');
  await fails(['install', 'opencode'], 1, /opencode\.jsonc/);
  assert.equal(read(plain), installed);

  write(file, settings);
  await ok(['install', 'opencode']);
  assert.match(read(file), /sbx\/opencode\/bash/);
  assert.ok(!existsSync(plain));
});
