// Serves a folder on PORT, less its dot files. A path that names no file and has no extension gets index.html.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, resolve } from 'node:path';
import process from 'node:process';
import { pipeline } from 'node:stream/promises';

const root = resolve(process.argv[2]);
const TYPES = new Map(
  Object.entries({
    'application/json': 'json map',
    'application/manifest+json': 'webmanifest',
    'application/pdf': 'pdf',
    'application/wasm': 'wasm',
    'application/xml': 'xml',
    'audio/mpeg': 'mp3',
    'font/woff': 'woff',
    'font/woff2': 'woff2',
    'image/avif': 'avif',
    'image/gif': 'gif',
    'image/jpeg': 'jpg jpeg',
    'image/png': 'png',
    'image/svg+xml': 'svg',
    'image/webp': 'webp',
    'image/x-icon': 'ico',
    'text/css; charset=utf-8': 'css',
    'text/html; charset=utf-8': 'html htm',
    'text/javascript; charset=utf-8': 'js mjs',
    'text/plain; charset=utf-8': 'txt md',
    'video/mp4': 'mp4',
    'video/webm': 'webm',
  }).flatMap(([type, names]) => names.split(' ').map((name) => [`.${name}`, type])),
);

async function answer({ method, url, headers }, response) {
  const [target, query] = url.split(/(\?.*)/);
  const path = decodeURIComponent(target);
  if (method !== 'GET' && method !== 'HEAD') return response.writeHead(405, { allow: 'GET, HEAD' }).end();
  // Dot files, and the way up.
  if (/\/\.(?!well-known\/)/.test(path)) return response.writeHead(404).end();

  const folderIndex = `${path}/index.html`;
  for (const name of [path, folderIndex, `${path}.html`, ...(extname(path) ? [] : ['index.html'])]) {
    const file = join(root, name);
    const info = await stat(file).catch(() => null);
    if (!info?.isFile()) continue;
    if (name === folderIndex && !path.endsWith('/')) {
      return response.writeHead(302, { location: `./${target.split('/').at(-1)}/${query ?? ''}` }).end();
    }
    const etag = `"${info.size}-${info.mtimeMs}"`;
    response.setHeader('etag', etag).setHeader('cache-control', 'no-cache');
    if (headers['if-none-match'] === etag) return response.writeHead(304).end();
    response.writeHead(200, {
      'content-type': TYPES.get(extname(file).toLowerCase()) ?? 'application/octet-stream',
      'content-length': info.size,
    });
    return method === 'HEAD' ? response.end() : pipeline(createReadStream(file), response);
  }
  return response.writeHead(404).end();
}

createServer((request, response) =>
  answer(request, response).catch(() => (response.headersSent ? response.destroy() : response.writeHead(400).end())),
).listen(process.env.PORT);
