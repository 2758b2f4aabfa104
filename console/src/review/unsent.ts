/** Comments that are being written. They outlast the pane, and the lines that they are about. */
import { createStore, guardUnsaved } from '../ui';

export interface Place {
  path: string;
  line?: number;
  quote: string;
}

export interface Unsent extends Place {
  id: string;
  appId: string;
  /** Changed in place, so that typing does not draw the diffs again. */
  draft: { body: string };
}

export const unsent = createStore<Unsent[]>([]);

/** A form that is still empty gives way to the new one. */
export function beginComment(appId: string, place: Place): void {
  const id = JSON.stringify([appId, place]);
  if (unsent.get().some((comment) => comment.id === id)) return;
  unsent.set([...unsent.get().filter(({ draft }) => draft.body), { ...place, id, appId, draft: { body: '' } }]);
}

export function endComment(id: string): void {
  unsent.set(unsent.get().filter((comment) => comment.id !== id));
}

export function moveUnsent(from: string, to: string): void {
  unsent.set(unsent.get().map((comment) => (comment.appId === from ? { ...comment, appId: to } : comment)));
}

guardUnsaved(() => unsent.get().some(({ draft }) => draft.body));
