// Strangers, in a process of their own: node crowd.mjs idle|slow|bodies PORT COUNT. They call loopback only, come
// back when they are dropped, and leave when standard input ends.
import net from 'node:net';

const [kind, port, count] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
const BODY_BYTES = 25 << 20;
const PIECE = Buffer.alloc(64 << 10, 'x');
const HEAD = 'POST /v1/sandboxes HTTP/1.1\r\nHost: api.preview.localhost\r\n';

// What a stranger sends first, what it sends again and again, and how many ms apart.
const [opening, piece, interval] = {
  idle: ['', '', 0],
  slow: [`${HEAD}X-Slow: `, 'x', 5000],
  bodies: [`${HEAD}Content-Length: ${BODY_BYTES}\r\n\r\n`, PIECE, 100],
}[kind];

function connect(done) {
  const socket = net.connect(port, '127.0.0.1', () => {
    socket.write(opening);
    done?.();
  });
  let timer;
  const send = () => {
    if (!socket.writableNeedDrain) socket.write(piece);
    timer = setTimeout(send, interval);
  };
  if (interval) timer = setTimeout(send, Math.random() * interval);
  socket.on('error', () => {}).resume();
  socket.on('close', () => {
    clearTimeout(timer);
    setTimeout(connect, 1000 * Math.random());
  });
}

process.stdin.on('end', () => process.exit()).resume();
for (let opened = 0; opened < count; opened++) await new Promise(connect);
console.log('ready');
