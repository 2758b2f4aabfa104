// Runs in a sandbox: an app that behaves and misbehaves on request, on loopback at 3000 and openly at 4000.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const MEBIBYTE = Buffer.alloc(1 << 20, 'x');

const routes = {
  async '/'(request, response) {
    const hash = createHash('sha256');
    let size = 0;
    for await (const chunk of request) {
      hash.update(chunk);
      size += chunk.length;
    }
    const { method, url, headers, socket } = request;
    if (method !== 'GET') appendFileSync('received.log', `${url}\n`);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ method, url, headers, size, sha256: hash.digest('hex'), port: socket.localPort }));
  },
  '/headers'(request, response, query) {
    response.writeHead(302, Object.fromEntries(query)).end();
  },
  '/raw'(request, response, query) {
    request.socket.end(query.get('bytes'));
  },
  '/stall'() {},
  async '/refuse'({ socket }) {
    await sleep(200); // for the upload to back up
    socket.write('HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n', () => socket.destroy());
  },
  async '/download'(request, response, query) {
    for (let left = Number(query.get('mebibytes')); left > 0 && !response.destroyed; left--) {
      if (!response.write(MEBIBYTE)) await once(response, 'drain');
    }
    response.end();
  },
  async '/events'(request, response, query) {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let sent = 0; !response.destroyed; sent++) {
      response.write(sent < Number(query.get('count')) ? `data: ${sent}\n\n` : ': heartbeat\n\n');
      await sleep(250);
    }
  },
};

function onRequest(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://app');
  Promise.resolve((routes[pathname] ?? routes['/'])(request, response, searchParams)).catch(() => response.destroy());
}

/** Echoes WebSocket messages of under 126 bytes, and answers pings. */
function onUpgrade(request, socket) {
  const { 'sec-websocket-key': key, 'sec-websocket-protocol': protocol } = request.headers;
  const accept = createHash('sha1').update(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest('base64');
  const chosen = protocol ? `Sec-WebSocket-Protocol: ${protocol}\r\n` : '';
  socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n');
  socket.write(`Sec-WebSocket-Accept: ${accept}\r\n${chosen}\r\n`);

  let pending = Buffer.alloc(0);
  socket.on('error', () => {}).on('end', () => socket.end());
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    for (let length; pending.length >= 6 + (length = pending[1] & 0x7f); pending = pending.subarray(6 + length)) {
      const mask = pending.subarray(2, 6);
      const payload = pending.subarray(6, 6 + length).map((byte, at) => byte ^ mask[at % 4]);
      socket.write(Buffer.concat([Buffer.from([pending[0] === 0x89 ? 0x8a : pending[0], length]), payload]));
    }
  });
}

http.createServer(onRequest).on('upgrade', onUpgrade).listen(4000, '0.0.0.0');
http.createServer(onRequest).on('upgrade', onUpgrade).listen(3000, '127.0.0.1');
