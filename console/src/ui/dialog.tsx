import clsx from 'clsx';
import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { useRef, useState, type ReactNode } from 'react';
import { Button, IconButton } from './button';
import { createStore, useStore } from './store';
import { hasEdits } from './unsaved';

interface DialogProps {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  /** A stray click beside it does not close it, as it never does once something is typed. */
  sticky?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, description, wide, sticky, onClose, children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement);
  const content = useRef<HTMLDivElement>(null);

  async function dismiss(): Promise<void> {
    if (!hasEdits(content.current) || (await confirmDiscard())) onClose();
  }

  return (
    <Radix.Root open onOpenChange={dismiss}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid items-end justify-items-center overflow-y-auto bg-black/45 p-3 sm:items-center">
          <Radix.Content
            ref={content}
            {...(!description && { 'aria-describedby': undefined })}
            onInteractOutside={(event) => (sticky || hasEdits(content.current)) && event.preventDefault()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className={clsx(
              'floating relative flex w-full min-w-0 flex-col gap-4 rounded-2xl p-5',
              wide ? 'max-w-3xl' : 'max-w-md',
            )}
          >
            <div className="pr-8 wrap-anywhere">
              <Radix.Title className="text-base font-semibold">{title}</Radix.Title>
              {description && <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>}
            </div>
            {children}
            <IconButton icon={X} label="Close" className="absolute top-3.5 right-3.5" onClick={dismiss} />
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function DialogActions({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap justify-end gap-2 pt-1">{children}</div>;
}

interface Question {
  title: string;
  /** What will be lost. */
  body: ReactNode;
  /** The verb on the button. */
  action: string;
  /** True unless given. */
  danger?: boolean;
}

const asked = createStore<(Question & { resolve: (yes: boolean) => void }) | null>(null);

export function confirm(question: Question): Promise<boolean> {
  asked.get()?.resolve(false);
  return new Promise((resolve) => asked.set({ ...question, resolve }));
}

export function confirmDiscard(): Promise<boolean> {
  return confirm({ title: 'Discard what you typed?', body: 'It has not been saved.', action: 'Discard' });
}

export function Confirmations(): ReactNode {
  const question = useStore(asked);
  if (!question) return null;
  const answer = (yes: boolean): void => {
    asked.set(null);
    question.resolve(yes);
  };
  return (
    <Dialog title={question.title} description={question.body} onClose={() => answer(false)}>
      <DialogActions>
        <Button onClick={() => answer(false)}>Cancel</Button>
        <Button variant={question.danger === false ? 'primary' : 'danger'} onClick={() => answer(true)}>
          {question.action}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
