import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { alternate, quiet, sandbox, timed } from '../measure.mjs';

const ECHO_SERVER = `
const server = new (require('ws').WebSocketServer)({ host: '127.0.0.1', port: 0 }, () => console.log(server.address().port));
server.on('connection', (socket) => socket.on('message', (message) => socket.send(message)));`;

export default async function (bench) {
  const id = await sandbox(bench, { runtime_preset: 'blank' });
  const server = spawn(process.execPath, ['-e', ECHO_SERVER], { cwd: new URL('.', import.meta.url) });
  bench.after(() => server.kill());
  const [port] = await once(server.stdout, 'data');

  async function keystroke(url) {
    const socket = new WebSocket(url, { headers: { authorization: `Bearer ${process.env.TOKEN}` } });
    bench.after(() => socket.terminate());
    await once(socket, 'open');
    return () => timed(() => (socket.send(Buffer.from('a')), once(socket, 'message')));
  }

  const terminal = await keystroke(`${process.env.API}/v1/sandboxes/${id}/terminal?cmd=cat`);
  const bare = await keystroke(`ws://127.0.0.1:${Number(port)}`);
  await quiet();
  const [ours, baseline] = await alternate(2000, terminal, bare);
  bench.row({ name: 'a keystroke echoes', ours, baseline, against: 'loopback WebSocket', within: 2 });
}
