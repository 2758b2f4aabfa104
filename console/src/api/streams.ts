import type { ServerEvent, StreamOptions } from '@sandboxd/client';
import { useEffect, useEffectEvent } from 'react';
import { client } from './client';

export interface FollowOptions extends Pick<StreamOptions, 'query' | 'until' | 'onOpen' | 'onBreak'> {
  onError?: (error: unknown) => void;
}

/**
 * Follows a stream until the returned function is called. Over plain http a browser has six connections to a host
 * for all its tabs, so a hidden tab lets go of its own and resumes when it is shown.
 */
export function follow<Data>(
  path: string,
  onEvent: (event: ServerEvent<Data>) => void,
  options: FollowOptions = {},
): () => void {
  let connection: AbortController | undefined;
  let after: string | undefined;

  async function read(signal: AbortSignal): Promise<void> {
    try {
      for await (const event of client.events<Data>(path, { ...options, after, signal, retries: Infinity })) {
        if (signal.aborted) return;
        after = event.id ?? after;
        onEvent(event);
      }
    } catch (error) {
      options.onError?.(error);
    }
    if (!signal.aborted) stop();
  }

  function update(): void {
    connection?.abort();
    if (document.hidden) return;
    connection = new AbortController();
    void read(connection.signal);
  }

  function stop(): void {
    document.removeEventListener('visibilitychange', update);
    connection?.abort();
  }

  document.addEventListener('visibilitychange', update);
  update();
  return stop;
}

/** Follows a stream while the component is mounted and `path`, which may have a query, is not null. */
export function useStream<Data>(
  path: string | null,
  onEvent: (event: ServerEvent<Data>) => void,
  onError?: (error: unknown) => void,
): void {
  const tell = useEffectEvent(onEvent);
  const fail = useEffectEvent((error: unknown) => onError?.(error));
  useEffect(() => {
    if (path) return follow<Data>(path, (event) => tell(event), { onError: (error) => fail(error) });
  }, [path]);
}
