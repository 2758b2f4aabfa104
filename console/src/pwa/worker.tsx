import { useEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useCaller } from '../api';
import { askFirst } from '../shell/leave';
import { toastError } from '../ui';
import { resumePush } from './push';

/** Browsers offer a service worker only over https and on localhost. */
export function registerWorker(): void {
  navigator.serviceWorker?.register('/sw.js').catch((error: unknown) => console.warn('no service worker', error));
  // Where a clicked notification leads. The worker could go there itself, but only by a reload.
  navigator.serviceWorker?.addEventListener('message', ({ data }: MessageEvent<string>) => askFirst(navigate, data));
}

/** Keeps this browser subscribed. */
export function PushLink(): null {
  const caller = useCaller();
  useEffect(() => void resumePush(caller).catch(toastError), [caller]);
  return null;
}
