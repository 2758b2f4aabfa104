// A web site outside the host, on ports 80, 8080 and, with TLS, 443. It answers each request with a
// description of it, except for the paths in SPECIAL. Its arguments are its name and a folder with site.pem.
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';

const [site, folder] = process.argv.slice(2);
const MAX_REMEMBERED = 500;
const seen = [];
const files = new Map();
const repositories = mkdtempSync(`${folder}/git-`);

/**
 * A git server. A repository is made by its first request, and from then on needs that one's login, except to read
 * one whose name starts with "public". Fetches wait while /files/<its name> holds anything, and so does the answer
 * to a push while /files/<its name>.pushed does.
 */
const logins = new Map();
async function git({ method, url, headers }, body, response) {
  const { pathname, search } = new URL(url, 'http://site');
  const name = pathname.split('/')[2];
  if (headers.authorization && !logins.has(name)) {
    logins.set(name, headers.authorization);
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', `${repositories}/${name}`]);
  }
  const fetching = url.endsWith('git-upload-pack');
  while (fetching && files.get(`/files/${name}`)?.length) await sleep(50);
  if (!(fetching && name.startsWith('public')) && (!headers.authorization || headers.authorization !== logins.get(name))) {
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  }
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: repositories,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: headers['git-protocol'],
    REMOTE_USER: 'user',
    REQUEST_METHOD: method,
    PATH_INFO: pathname.slice('/git'.length),
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: headers['content-type'],
    HTTP_CONTENT_ENCODING: headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env });
  backend.stdin.on('error', () => {}).end(body);
  const output = await buffer(backend.stdout);
  while (method === 'POST' && !fetching && files.get(`/files/${name}.pushed`)?.length) await sleep(50);
  const split = output.indexOf('\r\n\r\n');
  response.writeHead(200, output.toString('latin1', 0, split).split('\r\n').flatMap((line) => line.split(': ')));
  response.end(output.subarray(split + 4));
}

const packed = (encoding, pack) => (request, body, response) => {
  const bytes = pack(JSON.stringify(request));
  response.writeHead(200, { 'content-encoding': encoding, 'content-length': bytes.length }).end(bytes);
};

// By the path's first segment.
const SPECIAL = new Map(
  Object.entries({
    git,
    gzip: packed('gzip', gzipSync),
    brotli: packed('br', brotliCompressSync),
    zeros: packed('gzip', () => gzipSync(Buffer.alloc(100e6))),
    numbers: packed('gzip', () => gzipSync(Array.from({ length: 1e6 }, (_, index) => `${index + 1}\n`).join(''))),
    hold: (request, body, response) => response.write('open\n'),
    seen: ({ url }, body, response) => response.end(JSON.stringify(seen.filter((entry) => entry.url.includes(url.slice(6))))),
    files({ method, url }, body, response) {
      if (method === 'PUT') files.set(url, body);
      response.writeHead(files.has(url) ? 200 : 404).end(method === 'PUT' ? '' : files.get(url));
    },
    drip(request, body, response) {
      for (const character of JSON.stringify(request)) response.write(character);
      response.end();
    },
    lfs: (request, body, response) => response.setHeader('content-type', 'application/vnd.git-lfs+json').end(JSON.stringify(request)),
    mirror: ({ headers }, body, response) => response.writeHead(200, { 'x-mirror': headers.authorization ?? '' }).end(),
  }),
);

async function answer(incoming, response) {
  const { method, url, headers, socket } = incoming;
  const body = await buffer(incoming).catch(() => Buffer.alloc(0));
  const request = { site, client: socket.remoteAddress, method, url, headers };
  const special = SPECIAL.get(url.split(/[/?]/)[1]);
  if (!url.startsWith('/seen/') && seen.push({ ...request, body: body.toString('utf8', 0, 1000) }) > MAX_REMEMBERED) seen.shift();
  response.setHeader('content-type', 'application/json');
  if (special) return special(request, body, response);
  response.end(JSON.stringify({ ...request, body: body.toString() }));
}

/** Accepts any upgrade, says what it was asked, and then sends back what it gets. */
function upgrade({ headers }, socket) {
  socket.write(`HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\n\r\n`);
  socket.write(`${JSON.stringify(headers)}\n`);
  socket.on('error', () => {}).pipe(socket);
}

const pem = readFileSync(`${folder}/site.pem`);
https.createServer({ key: pem, cert: pem }, answer).on('upgrade', upgrade).listen(443, '0.0.0.0');
for (const port of [8080, 80]) http.createServer(answer).on('upgrade', upgrade).listen(port, '0.0.0.0');
