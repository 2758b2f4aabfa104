// Plain HTTP for tests. Unlike fetch, it sends any Host header and path as given, and follows no redirect.
import { once } from 'node:events';
import http from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';

/**
 * Sends a request to `address` (host:port) and resolves with the response stream once its headers are in.
 * `body` is a string, Buffer or stream; `json` is any value.
 */
export async function open(address, path, { json, body, method, headers, timeout = 120_000, signal } = {}) {
  if (json !== undefined) {
    body = JSON.stringify(json);
    headers = { 'content-type': 'application/json', ...headers };
  }
  const isStream = body instanceof Readable;
  if (body !== undefined && !isStream) headers = { 'content-length': Buffer.byteLength(body), ...headers };
  method ??= body === undefined ? 'GET' : 'POST';

  const outgoing = http.request(`http://${address}`, { path, method, headers, timeout, signal, agent: false });
  outgoing.on('timeout', () => outgoing.destroy(new Error(`${method} ${path}: silent for ${timeout} ms`)));
  // A server that refuses a body may hang up while it is still being sent.
  outgoing.on('error', () => {});
  if (isStream) body.pipe(outgoing);
  else outgoing.end(body);
  return (await once(outgoing, 'response'))[0];
}

/** Reads a response to its end: `{status, headers, bytes, text, body}`, where `body` is parsed if it is JSON. */
export async function read(response) {
  const bytes = await buffer(response);
  const isJson = bytes.length > 0 && /^application\/json\b/.test(response.headers['content-type']);
  return {
    status: response.statusCode,
    headers: response.headers,
    bytes,
    get text() {
      return bytes.toString();
    },
    get body() {
      return isJson ? JSON.parse(this.text) : this.text;
    },
  };
}

export const request = async (address, path, options) => read(await open(address, path, options));

/** Yields the server-sent events of a response as `{id, event, data, json}`. Leaving the loop hangs up. */
export async function* serverEvents(response) {
  let pending = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const blocks = (pending + chunk).split(/\r?\n\r?\n/);
    pending = blocks.pop();
    for (const block of blocks) {
      const field = (name) => [...block.matchAll(new RegExp(`^${name}: ?(.*)$`, 'gm'))].map((match) => match[1]);
      if (field('data').length === 0) continue;
      yield {
        id: field('id').at(-1),
        event: field('event').at(-1) ?? 'message',
        data: field('data').join('\n'),
        get json() {
          return JSON.parse(this.data);
        },
      };
    }
  }
}
