// The program's own checks of its settings, and the documents that must agree with it.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { contract } from '../lib/contract.mjs';
import { anonymous, docker } from '../lib/index.mjs';

const ROOT = new URL('../../', import.meta.url);

/** Runs a shell line in the control plane's container, and resolves with its output and exit code. */
const inServer = (line, env = {}) =>
  docker(
    'exec', ...Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
    process.env.SANDBOXD_CONTAINER, 'sh', '-c', `{ ${line}; } 2>&1; echo "exit $?"`,
  );

test('the OpenAPI file and the route table list the same routes, with the same ones open', async () => {
  const table = (await docker('exec', process.env.SANDBOXD_CONTAINER, 'sandboxd', 'routes'))
    .split('\n')
    .map((line) => line.split(/\s+/))
    .map(([method, path, access]) => `${method} ${path}${access === 'open' ? ' open' : ''}`);
  const operations = Object.entries(contract.paths).flatMap(([path, item]) =>
    Object.entries(item).filter(([verb]) => verb !== 'parameters').map(([verb, operation]) => ({ path, verb, ...operation })),
  );
  const described = operations.map(({ path, verb, security }) => `${verb.toUpperCase()} ${path}${security?.length === 0 ? ' open' : ''}`);
  const without = (routes, others) => routes.filter((route) => !others.includes(route));
  assert.deepEqual({ undescribed: without(table, described), unrouted: without(described, table) }, { undescribed: [], unrouted: [] });
  assert.equal(new Set(operations.map(({ operationId }) => operationId).filter(Boolean)).size, operations.length);

  const served = (await anonymous.get('/v1/openapi.json', { expect: 200 })).body;
  assert.deepEqual({ ...served, info: null }, { ...contract, info: null });
});

test('.env.example lists every setting that the server reads', () => {
  const example = readFileSync(new URL('.env.example', ROOT), 'utf8');
  const read = readdirSync(new URL('server', ROOT), { recursive: true })
    .filter((path) => path.endsWith('.c') && !/^(guest|cli)\//.test(path))
    .flatMap((path) => [...readFileSync(new URL(`server/${path}`, ROOT), 'utf8').matchAll(/\(\s*"((?:SANDBOXD|PREVIEW|HTTP|CONSOLE)_[A-Z_]+)"/g)])
    .map((match) => match[1]);
  assert.ok(read.includes('SANDBOXD_POOL'));
  assert.deepEqual(read.filter((name) => !new RegExp(`^#?${name}=`, 'm').test(example)), []);
});

test('a bad setting is refused by name', async () => {
  const bad = {
    SANDBOXD_API_AUTH_DISABLED: 'flase',
    SANDBOXD_API_TOKENS: 'sk_bare_token',
    SANDBOXD_API_BIND: '9090',
    SANDBOXD_DATA_DIR: 'relative',
    SANDBOXD_EDGE: 'nginx',
    SANDBOXD_IDLE_THRESHOLD_SECONDS: '5m',
    SANDBOXD_MEM_HEADROOM_PCT: '101',
    SANDBOXD_POOL: 'rails=1',
    SANDBOXD_PRIVATE_ALLOW: 'lan',
    SANDBOXD_SECRETS_KEY: 'c2hvcnQ=',
    PREVIEW_DOMAIN: 'https://example.com',
    PREVIEW_HOST_STYLE: 'deep',
    HTTP_PORT: '0',
  };
  for (const [name, value] of Object.entries(bad)) {
    const output = await inServer('sandboxd check-config', { SANDBOXD_ENV_FILE: '', [name]: value });
    assert.match(output, new RegExp(`${name}.*\nexit 1$`));
    assert.doesNotMatch(output, /sk_bare_token|c2hvcnQ/);
  }
  const typed = { PREVIEW_TLS: ' No\r', PREVIEW_DOMAIN: 'Example.COM ', SANDBOXD_POOL: ' React-Vite = 1 , ', HTTP_PORT: '' };
  assert.equal(await inServer('sandboxd check-config', typed), 'exit 0');
});

test("the original's data directory is refused and left untouched, and so is one in use", async () => {
  const env = { SANDBOXD_DATA_DIR: '/dev/shm/original', SANDBOXD_API_BIND: '127.0.0.1:9190' };
  const serve = 'timeout 20 sandboxd serve';
  const output = await inServer(`mkdir -p $SANDBOXD_DATA_DIR/state && cd $SANDBOXD_DATA_DIR && touch state/sandboxd.db && ${serve}`, env);
  assert.match(output, /written by the original.*\nexit 1$/);
  assert.equal(await inServer('cd $SANDBOXD_DATA_DIR && find . | sort', env), '.\n./state\n./state/sandboxd.db\nexit 0');
  assert.match(await inServer(serve, { SANDBOXD_API_BIND: env.SANDBOXD_API_BIND }), /another sandboxd.*\nexit 1$/);
});
