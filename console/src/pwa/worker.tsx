import { useEffect } from 'react';
import { useLocation } from 'wouter';
import { useCaller } from '../api';
import { toastError } from '../ui';
import { resumePush } from './push';

/** Browsers offer a service worker only over https and on localhost. */
export function registerWorker(): void {
  navigator.serviceWorker?.register('/sw.js').catch((error: unknown) => console.warn('no service worker', error));
}

/** Keeps this browser subscribed, and goes where a clicked notification leads with no reload, so that drafts stay. */
export function PushLink(): null {
  const caller = useCaller();
  const [, navigate] = useLocation();
  useEffect(() => void resumePush(caller).catch(toastError), [caller]);
  useEffect(() => {
    const open = (event: MessageEvent<string>): void => navigate(event.data);
    navigator.serviceWorker?.addEventListener('message', open);
    return () => navigator.serviceWorker?.removeEventListener('message', open);
  }, [navigate]);
  return null;
}
