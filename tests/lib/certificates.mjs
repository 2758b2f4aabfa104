// Certificates for tests, and requests that check them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { read } from './http.mjs';
import { run } from './stack.mjs';

/** Writes a self-signed certificate and its key to `path`.crt and `path`.key, and resolves with the certificate. */
export async function makeCertificate(path, names, days = 30) {
  await run(
    'openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-noenc', '-days', days,
    '-subj', '/O=test', '-addext', `subjectAltName=${names.map((name) => `DNS:${name}`)}`, '-keyout', `${path}.key`, '-out', `${path}.crt`,
  );
  return readFileSync(`${path}.crt`, 'utf8');
}

/** GETs an https URL from `address`, trusting only `ca`. */
export async function requestOverTls(url, ca, { address = '127.0.0.1', headers } = {}) {
  const { hostname, port, pathname } = new URL(url);
  const options = { host: address, port: port || 443, path: pathname, servername: hostname, ca, agent: false };
  return read((await once(https.get({ ...options, headers: { host: hostname, ...headers } }), 'response'))[0]);
}
