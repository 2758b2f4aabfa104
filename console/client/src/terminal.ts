import type { Connection } from './connection.js';

export interface TerminalOptions {
  /** Joins the running terminal of this name, or starts one that outlasts the socket. */
  name?: string;
  /** Only joins `name`, and starts nothing. */
  join?: boolean;
  cmd?: string;
  cwd?: string;
  cols?: number;
  rows?: number;
  onData: (bytes: Uint8Array) => void;
  onOpen?: () => void;
}

export interface TerminalEnd {
  /** Present if the program ended. Otherwise only the connection did. */
  exit?: { exit_code: number; signal?: string };
  /** Why the program could not start. */
  error?: string;
}

export interface Terminal {
  write(data: string | Uint8Array): void;
  resize(cols: number, rows: number): void;
  signal(name: string): void;
  close(): void;
  readonly closed: Promise<TerminalEnd>;
}

type SocketClass = new (url: string, options?: { headers: Record<string, string> }) => WebSocket;

const NORMAL_CLOSURE = 1000;
const LARGEST_FRAME = 1 << 20;

function connect(connection: Connection, url: string): WebSocket {
  const { token, WebSocket: Given = globalThis.WebSocket } = connection.options;
  if (!Given) throw new Error('this runtime has no WebSocket; give createClient the one from the package ws');
  const Socket = Given as SocketClass;
  const inHeader = token && !token.startsWith('st_');
  return inHeader ? new Socket(url, { headers: { Authorization: `Bearer ${token}` } }) : new Socket(url);
}

/** What is sent before the socket has opened waits for it. */
export function openTerminal(connection: Connection, sandboxId: string, options: TerminalOptions): Terminal {
  const { name, join, cmd, cwd, cols, rows } = options;
  const base = `/v1/sandboxes/${encodeURIComponent(sandboxId)}`;
  const url =
    join && name
      ? connection.link(`${base}/terminals/${encodeURIComponent(name)}/socket`, { cols, rows })
      : connection.link(`${base}/terminal`, { name, cmd, cwd, cols, rows });
  const socket = connect(connection, url.replace(/^http/, 'ws'));
  const waiting: (string | Uint8Array)[] = [];
  let error: string | undefined;

  function send(frame: string | Uint8Array): void {
    if (socket.readyState === socket.CONNECTING) waiting.push(frame);
    else if (socket.readyState === socket.OPEN) socket.send(frame);
  }

  socket.binaryType = 'arraybuffer';
  socket.onopen = (): void => {
    waiting.splice(0).forEach(send);
    options.onOpen?.();
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>): void => {
    if (typeof data === 'string') error = data;
    else options.onData(new Uint8Array(data));
  };

  return {
    write(data: string | Uint8Array): void {
      const bytes = typeof data === 'string' ? new TextEncoder().encode(data) : data;
      for (let at = 0; at < bytes.length; at += LARGEST_FRAME) send(bytes.subarray(at, at + LARGEST_FRAME));
    },
    resize: (cols: number, rows: number): void => send(JSON.stringify({ resize: { cols, rows } })),
    signal: (signal: string): void => send(JSON.stringify({ signal })),
    close: (): void => socket.close(),
    closed: new Promise((resolve) => {
      socket.onerror = (): void => resolve({ error });
      socket.onclose = ({ code, reason }: CloseEvent): void => {
        const exited = code === NORMAL_CLOSURE && reason.startsWith('{');
        resolve(exited ? { exit: JSON.parse(reason) as TerminalEnd['exit'] } : { error });
      };
    }),
  };
}
