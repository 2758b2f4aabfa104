// From a task's POST to the model's first request, and the cost of a checkpoint.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { serverEvents, open, request } from '../../lib/http.mjs';
import { restartStack } from '../../lib/stack.mjs';
import { alternate, call, quiet, sandbox, shell } from '../measure.mjs';

const { API, TOKEN, MODEL_URL, MODEL_KEY } = process.env;
const FRONT = '127.0.0.9';
const AGENTS = {
  opencode: { api: 'anthropic', command: ['opencode', 'acp'] },
  'claude-code': { api: 'anthropic', command: ['claude-agent-acp'] },
  codex: { api: 'openai', command: ['codex-acp'], model: 'gpt-5.5' },
};
const now = () => performance.timeOrigin + performance.now();

// Runs one prompt through an agent, in the environment of the one that is live, and prints when it began.
const BARE_CLIENT = String.raw`
const [pid, text, program, ...args] = process.argv.slice(1);
const entries = fs.readFileSync('/proc/' + pid + '/environ', 'utf8').split('\0').filter(Boolean);
const env = Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s)));
const cwd = '/home/sandbox/workspace/app';
console.log(performance.timeOrigin + performance.now());
const agent = child_process.spawn(program, args, { cwd, env });
const send = (id, method, params) => agent.stdin.write(JSON.stringify({ jsonrpc: '2.0', id, method, params }) + '\n');
send(1, 'initialize', { protocolVersion: 1, clientCapabilities: {} });
readline.createInterface(agent.stdout).on('line', (line) => {
  const { id, result } = JSON.parse(line);
  if (id === 1) send(2, 'session/new', { cwd, mcpServers: [] });
  if (id === 2) send(3, 'session/prompt', { sessionId: result.sessionId, prompt: [{ type: 'text', text }] });
  if (id === 3) agent.stdin.end();
});`;

// Prints the milliseconds of `git status` and of a checkpoint, after each of several one-file changes.
const CHECKPOINT_TIMER = String.raw`
const script = fs.readFileSync(0, 'utf8');
const env = { PATH: process.env.PATH, GIT_DIR: process.env.HOME + '/bench.git', GIT_WORK_TREE: process.cwd() };
const time = (program, args, options) => {
  const start = performance.now();
  child_process.execFileSync(program, args, options);
  return performance.now() - start;
};
for (let i = 0; i < 5000; i++) {
  fs.mkdirSync('d' + (i % 100), { recursive: true });
  fs.writeFileSync('d' + (i % 100) + '/' + i + '.ts', ('export const n = ' + i + ';\n').repeat(40));
}
// Git reads a file again while it is no older than the index.
child_process.execSync('sleep 2; git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm a');
const rounds = Array.from({ length: 31 }, (_, round) => {
  fs.writeFileSync('d0/0.ts', String(round));
  return [time('git', ['status']), time('sh', ['-c', script, 'checkpoint', 'before', 'bench'], { env })];
});
console.log(JSON.stringify(rounds.slice(1)));`;

/** Stands before the scripted model; resolves with its URL and a function that tells when a prompt first came. */
async function startFront(bench) {
  const arrivals = [];
  const server = http.createServer(async (incoming, response) => {
    const at = now();
    const body = await text(incoming);
    arrivals.push({ at, body });
    const headers = { authorization: `Bearer ${MODEL_KEY}` };
    const reply = await request(new URL(MODEL_URL).host, incoming.url, { method: incoming.method, body, headers });
    response.writeHead(reply.status, { 'content-type': reply.headers['content-type'] }).end(reply.bytes);
  });
  await once(server.listen(0, FRONT), 'listening');
  bench.after(() => server.close().closeAllConnections());
  const arrival = (prompt) => arrivals.find(({ body }) => body.includes(prompt) && body.includes('"tools":[{')).at;
  return { url: `http://${FRONT}:${server.address().port}`, arrival };
}

async function measureAgent(bench, front, agent, { command, ...provider }) {
  const connect = (base_url) => call('POST', `/v1/agents/${agent}/api-key`, { json: { api_key: MODEL_KEY, base_url, ...provider } });
  await connect(front.url);
  bench.after(() => connect(MODEL_URL));
  const id = await sandbox(bench);
  const newThread = async () => (await call('POST', `/v1/sandboxes/${id}/threads`, { json: { agent } })).body.id;
  const endThread = (thread) => call('DELETE', `/v1/sandboxes/${id}/threads/${thread}`);

  async function timeTask(thread_id) {
    const prompt = crypto.randomUUID();
    await quiet();
    const start = now();
    const { body } = await call('POST', `/v1/sandboxes/${id}/tasks`, { json: { thread_id, prompt, checks: false } });
    const stream = await open(new URL(API).host, body.events_url, { headers: { authorization: `Bearer ${TOKEN}` } });
    for await (const { event } of serverEvents(stream)) if (event === 'done') break;
    return front.arrival(prompt) - start;
  }

  const live = await newThread();
  const [warm] = await alternate(7, () => timeTask(live));
  const pid = await shell(id, ['pgrep', '--oldest', '--full', `^(node \\S*)?${command.join(' ')}$`]);
  const [cold, bare] = await alternate(
    5,
    async () => {
      const thread = await newThread();
      return timeTask(thread).finally(() => endThread(thread));
    },
    async () => {
      const prompt = crypto.randomUUID();
      await quiet();
      const start = Number(await shell(id, ['node', '-e', BARE_CLIENT, pid, prompt, ...command]));
      return front.arrival(prompt) - start;
    },
  );
  await endThread(live);
  bench.row({ name: `POST to first model request, ${agent}`, ours: cold, baseline: bare, against: 'the bare agent', extra: 100 });
  bench.row({ name: `The same on a live thread, ${agent}`, ours: warm, atMost: 100 });
}

export default async function agents(bench) {
  await restartStack({ SANDBOXD_PRIVATE_ALLOW: `${new URL(MODEL_URL).hostname},${FRONT}` });
  bench.after(() => restartStack());
  const front = await startFront(bench);
  for (const [agent, row] of Object.entries(AGENTS)) await measureAgent(bench, front, agent, row);

  const stdin = readFileSync(new URL('../../../server/guest/agent/checkpoint.sh', import.meta.url), 'utf8');
  const id = await sandbox(bench, { template: 'blank' });
  const rounds = JSON.parse(await shell(id, ['node', '-e', CHECKPOINT_TIMER], { stdin, cwd: 'app' }));
  const [baseline, ours] = [0, 1].map((column) => rounds.map((round) => round[column]));
  bench.row({ name: 'Checkpoint of 5,000 files, one changed', ours, baseline, against: '`git status`', within: 2 });
}
