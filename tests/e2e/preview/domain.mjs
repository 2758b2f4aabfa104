// A browser for which every name under .test is the edge, by http and by https.
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';
import tls from 'node:tls';
import { openPage, run } from '../../lib/index.mjs';

/** Ends TLS in front of the edge and tells it nothing. Resolves with its port. */
async function startTlsProxy() {
  const selfSigned = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=test', '-keyout', '-', '-out', '-'];
  const pem = await run('openssl', ...selfSigned);
  const server = tls.createServer({ key: pem, cert: pem }, (client) => {
    pipeline(client, net.connect(80, '127.0.0.1'), client, () => {});
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

const tlsPort = await startTlsProxy();

export function openPageOnDomain(t, args = []) {
  const rules = `--host-resolver-rules=MAP *:443 127.0.0.1:${tlsPort}, MAP *.test 127.0.0.1`;
  return openPage(t, { args: [rules, ...args], ignoreHTTPSErrors: true });
}
