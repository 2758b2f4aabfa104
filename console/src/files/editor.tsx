import { useQuery } from '@tanstack/react-query';
import { ArrowLeft, Download, FileQuestion, FileX } from 'lucide-react';
import { lazy, Suspense, useCallback, type KeyboardEvent, type ReactNode } from 'react';
import { client, queries, useAction } from '../api';
import { Button, buttonClass, confirm, Empty, formatBytes, IconButton, Loaded, Spinner, useStore } from '../ui';
import { Notice } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { contentQuery, isConflict, MAX_EDITABLE_BYTES, writeFile, type Content } from './content';
import { draftKey, drafts, setDraft, type Draft } from './drafts';

const Code = lazy(() => import('./code'));

function NotText({ path, content }: { path: string; content: Content }): ReactNode {
  const { sandbox } = useWorkspace();
  const url = client.link(`/v1/sandboxes/${sandbox.id}/files/download`, { path, version: content.etag });
  if (!content.etag) {
    return (
      <Empty icon={FileX} title="This file is gone">
        It was moved or deleted. Pick another one.
      </Empty>
    );
  }
  if (/\.(png|jpe?g|gif|webp|avif|ico)$/i.test(path)) {
    return <img src={url} alt={path} className="m-auto max-h-full min-h-0 max-w-full object-contain p-4" />;
  }
  return (
    <Empty
      icon={FileQuestion}
      title={content.size > MAX_EDITABLE_BYTES ? 'Too large to edit here' : 'Not a UTF-8 text file'}
      action={
        <a href={url} download className={buttonClass()}>
          <Download /> Download {formatBytes(content.size)}
        </a>
      }
    />
  );
}

export function Editor({ path, line, onClose }: { path: string; line: number; onClose: () => void }): ReactNode {
  const { app, sandbox } = useWorkspace();
  const key = draftKey(app.id, path);
  const query = contentQuery(sandbox.id, path);
  const file = useQuery(query);
  const stored = file.data;
  const draft = useStore(drafts).get(key);

  const save = useAction(async ({ text, etag: replaced, crlf }: Draft) => {
    try {
      const etag = await writeFile(sandbox.id, path, crlf ? text.replaceAll('\n', '\r\n') : text, replaced);
      await queries.cancelQueries({ queryKey: query.queryKey });
      queries.setQueryData<Content>(query.queryKey, { text, etag, crlf, size: text.length });
      const latest = drafts.get().get(key);
      setDraft(key, latest && latest.text !== text ? { ...latest, etag } : undefined);
    } catch (error) {
      if (!isConflict(error)) throw error;
      await file.refetch();
    }
  });
  const conflict = draft && stored && draft.etag !== stored.etag && !save.isPending;

  const onChange = useCallback(
    (text: string) => {
      const base = drafts.get().get(key) ?? stored;
      if (base) setDraft(key, text === stored?.text ? undefined : { text, etag: base.etag, crlf: base.crlf });
    },
    [key, stored],
  );

  async function discard(): Promise<void> {
    if (
      await confirm({ title: 'Discard your edits?', body: `What you typed in ${path} is lost.`, action: 'Discard' })
    ) {
      setDraft(key, undefined);
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    const latest = drafts.get().get(key);
    if (latest && !save.isPending) save.mutate(latest);
  }

  return (
    <div className="flex min-h-0 min-w-0 grow flex-col" onKeyDown={onKeyDown}>
      <div className="flex h-11 shrink-0 items-center gap-1.5 border-b px-1.5 md:pl-3">
        <IconButton icon={ArrowLeft} label="Back to the files" className="md:hidden" onClick={onClose} />
        <h2 className="grow truncate font-medium">{path}</h2>
        <span role="status" className="text-xs text-muted">
          {draft ? 'Unsaved' : save.isSuccess && 'Saved'}
        </span>
        {draft && !conflict && (
          <Button size="sm" variant="ghost" onClick={discard}>
            Discard
          </Button>
        )}
        <Button
          size="sm"
          variant="primary"
          title="Ctrl+S"
          disabled={!draft || conflict}
          busy={save.isPending}
          onClick={() => draft && save.mutate(draft)}
        >
          Save
        </Button>
      </div>
      {conflict && (
        <Notice warn>
          <p className="grow">This file was {stored.etag ? 'changed' : 'deleted'} while you were editing it.</p>
          <Button size="sm" onClick={discard}>
            Discard mine
          </Button>
          <Button size="sm" onClick={() => save.mutate({ ...draft, etag: stored.etag })}>
            Overwrite with mine
          </Button>
        </Notice>
      )}
      <Loaded query={file}>
        {(content) => {
          const text = draft?.text ?? content.text;
          if (text === undefined) return <NotText path={path} content={content} />;
          return (
            <Suspense fallback={<Spinner />}>
              <Code path={path} text={text} line={line} onChange={onChange} />
            </Suspense>
          );
        }}
      </Loaded>
    </div>
  );
}
