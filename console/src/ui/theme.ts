import { useCallback, useSyncExternalStore } from 'react';
import { createStore, useStore } from './store';

export type Theme = 'system' | 'light' | 'dark';

const THEME_KEY = 'sandboxd.theme';

export const theme = createStore((localStorage.getItem(THEME_KEY) ?? 'system') as Theme);

document.documentElement.dataset.theme = theme.get();
theme.subscribe(() => {
  document.documentElement.dataset.theme = theme.get();
  localStorage.setItem(THEME_KEY, theme.get());
});

export function useMedia(query: string): boolean {
  const subscribe = useCallback(
    (listener: () => void) => {
      const media = matchMedia(query);
      media.addEventListener('change', listener);
      return () => media.removeEventListener('change', listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

/** For what cannot take its colours from CSS. */
export function useDark(): boolean {
  const chosen = useStore(theme);
  const preferred = useMedia('(prefers-color-scheme: dark)');
  return chosen === 'system' ? preferred : chosen === 'dark';
}

/** Below Tailwind's `md`. */
export function usePhone(): boolean {
  return useMedia('(width < 48rem)');
}
