// A model provider that follows directives in the prompt instead of thinking. See docs/testing.md.
// It listens at MODEL_URL and accepts only MODEL_KEY.
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { APIS, USAGE } from './apis.mjs';
import { nextStep } from './script.mjs';

const { MODEL_URL, MODEL_KEY } = process.env;
const MAX_REMEMBERED = 500;
const MODELS = ['claude-sonnet-4-6', 'gpt-5.5'];
const PACKERS = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const received = [];

function send(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

// One shape that both vendors' clients read.
function fail(response, status, message) {
  send(response, status, { type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } });
}

function failInStream(api, response, status) {
  const error = { type: ERROR_TYPES[status], code: ERROR_TYPES[status].replace('_error', '_exceeded'), message: `scripted failure ${status}` };
  const event = api === APIS.get('/v1/responses') ? { type: 'response.failed', response: { error } } : { type: 'error', error };
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

async function complete(api, body, response) {
  const toolNames = (body.tools ?? []).map((tool) => tool.name ?? tool.function?.name ?? tool.type);
  const { status = 200, failsLate, waitSeconds = 0, encoding, ...step } = nextStep(api.turns(body), toolNames);
  if (failsLate) return failInStream(api, response, status);
  if (status !== 200) return fail(response, status, `scripted failure ${status}`);

  const reply = api.reply(step, body);
  if (encoding) {
    const whole = body.stream ? api.events(reply, body).join('') : JSON.stringify(reply);
    return response.writeHead(200, { 'content-encoding': encoding }).end(PACKERS[encoding](whole));
  }
  if (!body.stream) {
    await sleep(waitSeconds * 1000);
    return send(response, 200, reply);
  }
  const [first, ...rest] = api.events(reply, body);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(first);
  await sleep(waitSeconds * 1000);
  for (const event of rest) response.write(event);
  response.end();
}

async function handle(request, response) {
  const { method, url, headers } = request;
  const { pathname, searchParams } = new URL(url, MODEL_URL);
  if (pathname === '/requests') {
    const wanted = searchParams.get('containing') ?? '';
    return send(response, 200, received.filter((entry) => JSON.stringify(entry).includes(wanted)));
  }

  const raw = await text(request);
  const entry = { method, url, headers, body: raw ? JSON.parse(raw) : null, state: 'open' };
  if (received.push(entry) > MAX_REMEMBERED) received.shift();
  response.on('close', () => {
    Object.assign(entry, { status: response.statusCode, state: response.writableEnded ? 'answered' : 'abandoned' });
  });

  if (headers['x-api-key'] !== MODEL_KEY && headers.authorization !== `Bearer ${MODEL_KEY}`) {
    return fail(response, 401, 'invalid API key');
  }
  if (method === 'GET' && pathname === '/v1/models') {
    return send(response, 200, { object: 'list', has_more: false, data: MODELS.map((id) => ({ id, object: 'model', type: 'model' })) });
  }
  if (method === 'POST' && pathname === '/v1/messages/count_tokens') return send(response, 200, { input_tokens: USAGE.input });
  if (method === 'POST' && APIS.has(pathname)) return complete(APIS.get(pathname), entry.body, response);
  fail(response, 404, `no route for ${method} ${pathname}`);
}

const { hostname, port } = new URL(MODEL_URL);
http
  .createServer((request, response) => handle(request, response).catch((error) => fail(response, 400, error.message)))
  .listen(port, hostname);
