// Lets image builds in a closed network namespace fetch packages: an HTTP proxy that listens on
// the namespace's loopback and dials out from the one it was started in.
// Usage: package-proxy.mjs NAMESPACE_FILE PORT URL...   (only those URLs' hosts; `any` for all)
import { fork } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { pipeline } from 'node:stream';

const [namespace, port, ...sources] = process.argv.slice(2);

function allowed(url) {
  if (sources.some((source) => source === 'any' || new URL(source).hostname === url.hostname)) return true;
  console.log(`refused ${url.host}`);
  return false;
}

function forward(request, response) {
  if (!URL.canParse(request.url) || !allowed(new URL(request.url))) return response.writeHead(403).end();
  const upstream = http.request(request.url, { method: request.method, headers: request.headers }, (reply) => {
    pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {});
  });
  request.pipe(upstream).on('error', () => response.destroy());
}

function tunnel(request, client) {
  client.on('error', () => {});
  const url = new URL(`https://${request.url}`);
  if (!allowed(url)) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  const upstream = net.connect(url.port || 443, url.hostname, () => {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, upstream, client, () => {});
  });
  upstream.on('error', () => client.destroy());
}

if (process.send) {
  const listener = net.createServer().listen(port, '127.0.0.1', () => {
    process.send('listener', listener, () => listener.close(() => process.disconnect()));
  });
} else {
  const child = fork(process.argv[1], [namespace, port], {
    execPath: 'nsenter',
    execArgv: [`--net=${namespace}`, process.execPath],
  });
  const [, listener] = await once(child, 'message');
  http.createServer(forward).on('connect', tunnel).listen(listener, () => console.log('listening'));
}
