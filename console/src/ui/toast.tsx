import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { Toast as Radix } from 'radix-ui';
import type { ReactNode } from 'react';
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

export function Toasts(): ReactNode {
  return (
    <Radix.Provider>
      {useStore(toasts).map(({ id, text, failed }) => (
        <Radix.Root
          key={id}
          duration={failed ? 12000 : 3500}
          onOpenChange={() => toasts.set(toasts.get().filter((shown) => shown.id !== id))}
          className="floating pointer-events-auto flex items-center gap-2.5 py-1.5 pr-1.5 pl-3"
        >
          {failed ? <CircleAlert className="text-bad" /> : <CircleCheck className="text-good" />}
          <Radix.Description className="min-w-0 grow wrap-anywhere">{text}</Radix.Description>
          <Radix.Close asChild>
            <IconButton icon={X} label="Dismiss" size="sm" />
          </Radix.Close>
        </Radix.Root>
      ))}
      <Radix.Viewport className="pointer-events-none fixed right-0 bottom-14 z-60 flex w-96 max-w-full flex-col gap-2 p-3 outline-none md:bottom-0" />
    </Radix.Provider>
  );
}
