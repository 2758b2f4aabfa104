// The API, as each tenant sees it.
import assert from 'node:assert/strict';
import { checkReply } from './contract.mjs';
import { open, read, serverEvents } from './http.mjs';

/**
 * A client for one bearer token (none if undefined), with `headers` on every call.
 * Calls resolve with `{status, headers, body, text, bytes}`.
 * Their options are those of `open`, and `expect`: a status that the reply must have.
 */
export function client(token, base = process.env.API, headers = {}) {
  assert.ok(base, 'API is not set: run this through tests/stack run, or tests/run');
  const common = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
  const start = (method, path, options) =>
    open(new URL(base).host, path, { ...options, method, headers: { ...common, ...options.headers } });

  async function finish(method, path, response, expect) {
    const reply = await read(response);
    if (expect !== undefined && reply.status !== expect) {
      assert.fail(`${method} ${path} answered ${reply.status}, not ${expect}: ${reply.text.slice(0, 2000)}`);
    }
    checkReply(method, path, reply);
    return reply;
  }

  async function call(method, path, options = {}) {
    return finish(method, path, await start(method, path, options), options.expect);
  }

  /** For replies too long to hold: resolves with the response stream, which must be a success. */
  async function stream(method, path, options = {}) {
    const response = await start(method, path, options);
    if (response.statusCode >= 300) await finish(method, path, response, 200);
    checkReply(method, path, { status: response.statusCode, headers: response.headers });
    return response;
  }

  const withJson = (method) => (path, json, options) => call(method, path, { json, ...options });
  return {
    token,
    headers: common,
    call,
    stream,
    get: (path, options) => call('GET', path, options),
    delete: (path, options) => call('DELETE', path, options),
    post: withJson('POST'),
    put: withJson('PUT'),
    patch: withJson('PATCH'),
    /** Resolves, once subscribed, with an iterator of server-sent events. */
    events: async (path, options) => serverEvents(await stream('GET', path, options)),
  };
}

export const api = client(process.env.TOKEN);
export const otherTenant = client(process.env.TOKEN2);
export const anonymous = client();
