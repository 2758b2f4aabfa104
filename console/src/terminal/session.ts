import type { Terminal as Socket, TerminalEnd } from '@sandboxd/client';
import type { Terminal as Screen } from '@xterm/xterm';
import { client } from '../api';

const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 8000;

export type SessionState = { phase: 'connecting' | 'open' | 'broken' } | ({ phase: 'ended' } & TerminalEnd);

/**
 * Joins a screen to the named terminal, and again whenever the connection breaks, until the returned function is
 * called. Only the first attempt wakes the sandbox.
 */
export function attach(id: string, name: string, screen: Screen, onState: (state: SessionState) => void): () => void {
  let socket: Socket | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;
  let detached = false;

  function retryLater(): void {
    if (detached) return;
    onState({ phase: 'broken' });
    timer = setTimeout(
      () => client.fetch(`/v1/sandboxes/${id}/terminals`, { query: { wake: false } }).then(connect, retryLater),
      Math.min(FIRST_PAUSE_MS * 2 ** failures++, LONGEST_PAUSE_MS),
    );
  }

  function connect(): void {
    if (detached) return;
    socket = client.terminal(id, {
      name,
      cols: screen.cols,
      rows: screen.rows,
      onData: (bytes) => screen.write(bytes),
      onOpen: () => {
        failures = 0;
        // The server begins by replaying the latest output.
        screen.reset();
        onState({ phase: 'open' });
      },
    });
    void socket.closed.then((end) => {
      if (!detached && (end.exit || end.error)) onState({ phase: 'ended', ...end });
      else retryLater();
    });
  }

  const listeners = [
    screen.onData((text) => socket?.write(text)),
    screen.onBinary((text) => socket?.write(Uint8Array.from(text, (character) => character.charCodeAt(0)))),
    screen.onResize(({ cols, rows }) => socket?.resize(cols, rows)),
  ];
  onState({ phase: 'connecting' });
  connect();

  return () => {
    detached = true;
    clearTimeout(timer);
    listeners.forEach((listener) => listener.dispose());
    socket?.close();
  };
}
