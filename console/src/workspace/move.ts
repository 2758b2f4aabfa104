import { navigate } from 'wouter/use-browser-location';
import type { App } from '../apps/queries';
import { movePrompt } from '../chat/draft';
import { shownThreadKey } from '../chat/threads';
import { moveDrafts } from '../files/drafts';
import { moveUnsent } from '../review/unsent';

/** A bare sandbox gets a new id from a restore, or from an app. What was typed in it, and the page, go along. */
export function moveWorkspace(from: App, kind: 'apps' | 'sandboxes', id: string): void {
  movePrompt(from.id, id);
  sessionStorage.setItem(shownThreadKey(id), sessionStorage.getItem(shownThreadKey(from.id)) ?? '');
  moveDrafts(from.id, id);
  moveUnsent(from.id, id);
  const [, shownKind, shownId, ...rest] = location.pathname.split('/');
  if (`/${shownKind}/${shownId?.toUpperCase()}` !== from.path) return;
  navigate(['', kind, id, ...rest].join('/') + location.search, { replace: true });
}
