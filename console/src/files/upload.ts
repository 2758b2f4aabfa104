import { client } from '../api';
import { confirm, formatSome } from '../ui';
import { isConflict } from './content';

const PART_BYTES = 4 << 20;

async function send(
  id: string,
  path: string,
  file: File,
  replace: boolean,
  onSent: (bytes: number) => void,
): Promise<void> {
  const files = `/v1/sandboxes/${id}/files`;
  const headers: HeadersInit = replace ? {} : { 'If-None-Match': '*' };
  if (file.size <= PART_BYTES) {
    await client.fetch(files, { method: 'PUT', query: { path }, body: file, headers });
    return onSent(file.size);
  }

  const begun = await client.fetch(`${files}/uploads`, { method: 'POST', query: { path, size: file.size }, headers });
  const upload = `${files}/uploads/${((await begun.json()) as { id: string }).id}`;
  try {
    for (let offset = 0; offset < file.size; offset += PART_BYTES) {
      const body = file.slice(offset, offset + PART_BYTES);
      await client.fetch(upload, { method: 'PUT', query: { offset }, body });
      onSent(body.size);
    }
    await client.fetch(`${upload}/complete`, { method: 'POST' });
  } catch (error) {
    // An upload that cannot be cancelled ends by itself.
    await client.fetch(upload, { method: 'DELETE' }).catch(() => undefined);
    throw error;
  }
}

/**
 * Puts the files, or those of a picked folder, under `prefix`. Those that are there already come last, after a question.
 * Resolves with how many were written.
 */
export async function uploadFiles(
  id: string,
  prefix: string,
  files: File[],
  onProgress: (share: number) => void,
): Promise<number> {
  const pathOf = (file: File): string => prefix + (file.webkitRelativePath || file.name);
  const total = files.reduce((sum, { size }) => sum + size, 1);
  let sent = 0;
  const onSent = (bytes: number): void => onProgress((sent += bytes) / total);

  const taken: File[] = [];
  for (const file of files) {
    try {
      await send(id, pathOf(file), file, false, onSent);
    } catch (error) {
      if (!isConflict(error)) throw error;
      taken.push(file);
    }
  }
  if (taken.length === 0) return files.length;

  const named = formatSome(taken.map(pathOf));
  if (!(await confirm({ title: 'Replace what is there?', body: `The app already has ${named}.`, action: 'Replace' }))) {
    return files.length - taken.length;
  }
  for (const file of taken) await send(id, pathOf(file), file, true, onSent);
  return files.length;
}
