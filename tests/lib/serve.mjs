// Stand-ins for outside services, on loopback.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * Serves until the test `t` ends. `answer` gets `{url, headers, bytes, text}` and gives `{status, json?}`.
 * Resolves with the `port` and the `requests` so far.
 */
export async function serve(t, answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => Buffer.alloc(0));
    requests.push({ url: request.url, headers: request.headers, bytes, text: bytes.toString() });
    const { status, json } = answer(requests.at(-1));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { port: server.address().port, requests };
}
