import clsx from 'clsx';
import { ArrowUp, ImagePlus, X } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef, type KeyboardEvent, type ReactNode, type SyntheticEvent } from 'react';
import { useAction } from '../api';
import { ErrorNote, Form, IconButton, toastError } from '../ui';
import { attach, IMAGE_TYPES, removeSent, useDraft, type Draft } from './draft';

interface ComposerProps {
  /** Names the draft. */
  name: string;
  placeholder: string;
  large?: boolean;
  /** If it fails, the draft stays. */
  send: (draft: Draft) => Promise<unknown>;
  /** The pickers. */
  children: ReactNode;
  /** Beside the button that sends. */
  actions?: ReactNode;
}

const touch = matchMedia('(pointer: coarse)');

export function Composer({ name, placeholder, large, send, children, actions }: ComposerProps): ReactNode {
  const [draft, store] = useDraft(name);
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const sending = useAction(
    async () => {
      const sent = store.get();
      await send(sent);
      removeSent(store, sent);
    },
    { quiet: true },
  );
  const ready = draft.text.trim() !== '' && !sending.isPending;

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = 'auto';
    if (draft.text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.text]);

  useEffect(() => {
    function focusOnSlash(event: globalThis.KeyboardEvent): void {
      const typing = (event.target as Element).closest(
        'input, textarea, select, [contenteditable], [role=dialog], [role=menu]',
      );
      if (event.key !== '/' || event.ctrlKey || event.metaKey || typing) return;
      event.preventDefault();
      box.current?.focus();
    }
    if (!touch.matches && document.activeElement === document.body) box.current?.focus();
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || touch.matches) return;
    event.preventDefault();
    if (ready) sending.mutate();
  }

  function take(event: SyntheticEvent, files: FileList | null): void {
    if (!files?.length) return;
    event.preventDefault();
    attach(store, [...files]).catch(toastError);
  }

  return (
    <Form unguarded onSubmit={() => ready && sending.mutate()} className="flex flex-col gap-2">
      <ErrorNote error={sending.error} />
      <div
        onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
        onDrop={(event) => take(event, event.dataTransfer.files)}
        className={clsx(
          'card text-left has-[textarea:focus]:border-accent/60',
          large ? 'rounded-3xl p-3 shadow-float' : 'rounded-2xl p-2',
        )}
      >
        {draft.images.length > 0 && (
          <ul className="flex flex-wrap gap-3 p-1.5">
            {draft.images.map((image, index) => (
              <li key={index} className="relative">
                <img
                  src={`data:${image.media_type};base64,${image.data}`}
                  alt={`Attachment ${index + 1}`}
                  className="size-14 rounded-lg border object-cover"
                />
                <IconButton
                  icon={X}
                  label={`Remove attachment ${index + 1}`}
                  variant="secondary"
                  className="absolute -top-2 -right-2 size-6! rounded-full!"
                  onClick={() => store.set({ ...draft, images: draft.images.filter((other) => other !== image) })}
                />
              </li>
            ))}
          </ul>
        )}
        <textarea
          ref={box}
          aria-label="Prompt"
          aria-keyshortcuts="/"
          placeholder={placeholder}
          rows={large ? 3 : 2}
          value={draft.text}
          readOnly={sending.isPending}
          onChange={(event) => store.set({ ...draft, text: event.target.value })}
          onKeyDown={onKeyDown}
          // Office programs copy a picture of the text beside the text.
          onPaste={(event) =>
            !event.clipboardData.getData('text/html').match(/<(p|td)\b/) && take(event, event.clipboardData.files)
          }
          className={clsx(
            'block max-h-[35dvh] w-full resize-none px-2 py-1.5 text-base outline-none',
            !large && 'sm:text-sm',
          )}
        />
        <div className="flex items-center gap-0.5">
          <IconButton icon={ImagePlus} label="Attach images" onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            hidden
            multiple
            accept={IMAGE_TYPES.join()}
            onChange={(event) => {
              take(event, event.target.files);
              event.target.value = '';
            }}
          />
          <div className="flex min-w-0 grow items-center gap-0.5">{children}</div>
          {actions}
          <IconButton
            type="submit"
            icon={ArrowUp}
            label="Send"
            variant="primary"
            disabled={!ready}
            busy={sending.isPending}
            className="ml-1 rounded-full!"
          />
        </div>
      </div>
    </Form>
  );
}
