import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Connection, Query } from './connection.js';
import { ApiError } from './errors.js';

export interface ServerEvent<Data = unknown> {
  id?: string;
  type: string;
  data: Data;
}

export interface StreamOptions {
  query?: Query;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
  /** Starts after the event with this id. */
  after?: string;
  /** The types of event that end the stream. The default is `done` and `exit`. */
  until?: string[];
  /** How often to reconnect in a row before giving up. The default is 8, which takes about half a minute. */
  retries?: number;
  onOpen?: () => void;
  onBreak?: (error: unknown) => void;
}

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 8000;

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, ms);
    function end(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    }
    signal?.addEventListener('abort', end);
  });
}

async function* readEvents<Data>(body: NonNullable<Response['body']>): AsyncGenerator<ServerEvent<Data>> {
  const reader = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      yield { id: next.value.id, type: next.value.event ?? 'message', data: JSON.parse(next.value.data) as Data };
    }
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

/** A route's server-sent events. A broken connection is resumed after the last event, so none is lost or repeated. */
export async function* streamEvents<Data>(
  connection: Connection,
  path: string,
  options: StreamOptions,
): AsyncGenerator<ServerEvent<Data>> {
  const { signal, until = ['done', 'exit'], retries = 8 } = options;
  let { after } = options;

  for (let failures = 0; !signal?.aborted; failures++) {
    try {
      const url = connection.url(path, { ...options.query, ...(after !== undefined && { since: undefined }) });
      const headers: Record<string, string> = after === undefined ? {} : { 'Last-Event-ID': after };
      const { body } = await connection.send(new Request(url, { headers, signal, cache: 'no-store' }));
      if (!body) return;
      options.onOpen?.();
      const opened = Date.now();
      try {
        for await (const event of readEvents<Data>(body)) {
          after = event.id ?? after;
          failures = 0;
          yield event;
          if (until.includes(event.type)) return;
        }
      } finally {
        if (Date.now() - opened > LONGEST_PAUSE_MS) failures = 0;
      }
      throw new Error(`the stream ${path} ended early`);
    } catch (error) {
      if (signal?.aborted) return;
      const lasting = error instanceof ApiError && !error.retryable && error.status < 500;
      if (lasting || error instanceof SyntaxError || failures >= retries) throw error;
      options.onBreak?.(error);
    }
    await pause(Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS), signal);
  }
}
