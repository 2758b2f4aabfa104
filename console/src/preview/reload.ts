import { createStore } from '../ui';

/** How often the preview was told to load again. */
export const loads = createStore(0);

export function reloadPreview(): void {
  loads.set(loads.get() + 1);
}
