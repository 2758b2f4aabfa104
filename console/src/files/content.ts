import { queryOptions, type UseQueryOptions } from '@tanstack/react-query';
import { ApiError, client, data } from '../api';
import { FILES } from './watch';

export const MAX_EDITABLE_BYTES = 2 << 20;

export interface Content {
  /** Absent for a file that is missing, too large, or not text. Its line ends are \n. */
  text?: string;
  /** Empty for a missing file. */
  etag: string;
  size: number;
  crlf: boolean;
}

function decode(bytes: ArrayBuffer): string | undefined {
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

async function read(id: string, path: string): Promise<Content> {
  try {
    const { size = 0, etag = '' } = await data(
      client.GET(`${FILES}/stat`, { params: { path: { id }, query: { path } } }),
    );
    if (size > MAX_EDITABLE_BYTES) return { etag, size, crlf: false };

    const response = await client.fetch(`/v1/sandboxes/${id}/files/content`, { query: { path }, cache: 'no-store' });
    const text = decode(await response.arrayBuffer());
    return {
      text: text?.replaceAll('\r\n', '\n'),
      etag: response.headers.get('ETag') ?? etag,
      size,
      crlf: !!text?.includes('\r\n'),
    };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return { etag: '', size: 0, crlf: false };
    throw error;
  }
}

export function contentQuery(id: string, path: string): UseQueryOptions<Content> {
  const queryKey: readonly unknown[] = ['get', `${FILES}/content`, { params: { path: { id }, query: { path } } }];
  return queryOptions({ queryKey, queryFn: () => read(id, path), staleTime: 0 });
}

/** Replaces only the version with this ETag or, if that is empty, only makes a new file. Gives the new ETag. */
export async function writeFile(id: string, path: string, body: BodyInit, etag: string): Promise<string> {
  const headers: HeadersInit = etag ? { 'If-Match': etag } : { 'If-None-Match': '*' };
  const response = await client.fetch(`/v1/sandboxes/${id}/files`, { method: 'PUT', query: { path }, body, headers });
  return ((await response.json()) as { etag: string }).etag;
}

export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 412;
}
