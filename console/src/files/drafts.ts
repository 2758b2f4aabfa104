import { createStore, guardUnsaved } from '../ui';

export interface Draft {
  text: string;
  /** Of the version that the edits began from. */
  etag: string;
  crlf: boolean;
}

/** Unsaved edits, which outlast the editor and the pane. */
export const drafts = createStore(new Map<string, Draft>());

export function draftKey(appId: string, path: string): string {
  return `${appId}/${path}`;
}

export function setDraft(key: string, draft: Draft | undefined): void {
  const next = new Map(drafts.get());
  if (draft) next.set(key, draft);
  else next.delete(key);
  drafts.set(next);
}

/** Follows a file or folder to its new key or, without one, forgets its drafts. */
export function moveDrafts(from: string, to?: string): void {
  for (const [key, draft] of drafts.get()) {
    if (key !== from && !key.startsWith(`${from}/`)) continue;
    setDraft(key, undefined);
    if (to) setDraft(to + key.slice(from.length), draft);
  }
}

guardUnsaved(() => drafts.get().size > 0);
