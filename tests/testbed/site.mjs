// A web site outside the host. On ports 80 and 8080 it answers each request with a description of it.
import http from 'node:http';
import { text } from 'node:stream/consumers';

async function describe(request, response) {
  const { method, url, headers, socket } = request;
  const body = await text(request).catch(() => null);
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ site: process.argv[2], client: socket.remoteAddress, method, url, headers, body }));
}

for (const port of [80, 8080]) http.createServer(describe).listen(port, '0.0.0.0');
