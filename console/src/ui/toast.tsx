import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { IconButton } from './button';
import { errorMessage } from './states';
import { createStore, useStore } from './store';

interface Toast {
  id: number;
  text: string;
  failed: boolean;
}

const toasts = createStore<Toast[]>([]);
let lastId = 0;

function show(text: string, failed: boolean): void {
  const others = toasts.get().filter((shown) => shown.text !== text);
  toasts.set([...others.slice(-2), { id: ++lastId, text, failed }]);
}

export function toast(text: string): void {
  show(text, false);
}

export function toastError(error: unknown): void {
  show(errorMessage(error), true);
}

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

/** It stays for as long as it is pointed at. */
function Note({ id, text, failed }: Toast): ReactNode {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    if (held) return;
    const timer = setTimeout(() => dismiss(id), failed ? 12000 : 5000);
    return () => clearTimeout(timer);
  }, [id, failed, held]);

  return (
    <div
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      className="floating pointer-events-auto flex items-center gap-2.5 py-1.5 pr-1.5 pl-3"
    >
      {failed ? <CircleAlert className="text-bad" /> : <CircleCheck className="text-good" />}
      <p className="min-w-0 grow wrap-anywhere">{text}</p>
      <IconButton icon={X} label="Dismiss" size="sm" onClick={() => dismiss(id)} />
    </div>
  );
}

export function Toasts(): ReactNode {
  return (
    <section
      aria-label="Messages"
      aria-live="polite"
      className="pointer-events-none fixed right-0 z-60 flex w-96 max-w-full flex-col gap-2 p-3 max-md:top-0 md:bottom-0"
    >
      {useStore(toasts).map((shown) => (
        <Note key={shown.id} {...shown} />
      ))}
    </section>
  );
}
