import { MessageSquare, Send, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, data, useAction, type Schemas } from '../api';
import { Button, confirmDiscard, ErrorNote, Form, IconButton, plural, Textarea, useStore } from '../ui';
import { useWorkspace } from '../workspace/context';
import { endComment, unsent, type Unsent } from './unsent';

const COMMENTS = '/v1/sandboxes/{id}/comments';

type Saved = Schemas['Comment'];
export type Comment = Saved | Unsent;

/** Those that wait to be sent, and those that are being written. */
export function useOpenComments(): Comment[] {
  const { app, sandbox } = useWorkspace();
  const saved = api.useQuery('get', COMMENTS, byId(sandbox.id)).data?.comments ?? [];
  return [...saved, ...useStore(unsent).filter(({ appId }) => appId === app.id)];
}

function Location({ comment }: { comment: Comment }): ReactNode {
  return <p className="font-mono text-xs text-muted">{[comment.path, comment.line].filter(Boolean).join(':')}</p>;
}

function CommentForm({ comment, located }: { comment: Unsent; located?: boolean }): ReactNode {
  const { sandbox } = useWorkspace();
  const { id, path, line, quote, draft } = comment;
  const onClose = (): void => endComment(id);
  const add = useAction(
    (body: string) => client.POST(COMMENTS, { ...byId(sandbox.id), body: { path, line, quote, body } }),
    {
      refresh: [COMMENTS],
      onDone: onClose,
      quiet: true,
    },
  );
  return (
    <Form unguarded className="flex flex-col gap-2 p-2 font-sans" onSubmit={({ body = '' }) => add.mutate(body)}>
      {located && <Location comment={comment} />}
      <Textarea
        name="body"
        aria-label="Comment"
        placeholder="What should the agent change here?"
        rows={2}
        required
        autoFocus={!draft.body}
        defaultValue={draft.body}
        readOnly={add.isPending}
        onChange={({ target }) => Object.assign(draft, { body: target.value })}
        onKeyDown={async (event) => {
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          if (event.key === 'Escape' && (!draft.body || (await confirmDiscard()))) onClose();
        }}
      />
      <ErrorNote error={add.error} />
      <div className="flex justify-end gap-2">
        <Button size="sm" onClick={onClose}>
          Cancel
        </Button>
        <Button size="sm" type="submit" variant="primary" busy={add.isPending}>
          Add comment
        </Button>
      </div>
    </Form>
  );
}

function SavedComment({ comment, located }: { comment: Saved; located?: boolean }): ReactNode {
  const { id } = useWorkspace().sandbox;
  const remove = useAction(
    () => client.DELETE(`${COMMENTS}/{comment}`, { params: { path: { id, comment: comment.id } } }),
    { refresh: [COMMENTS] },
  );
  return (
    <div className="m-2 flex items-start gap-2 rounded-lg bg-accent-soft py-1 pr-1 pl-3 font-sans text-sm">
      <MessageSquare className="mt-1.5 text-accent" />
      <div className="min-w-0 grow py-1 whitespace-pre-wrap wrap-anywhere">
        {located && <Location comment={comment} />}
        {comment.body}
      </div>
      <IconButton icon={X} size="sm" label="Remove comment" busy={remove.isPending} onClick={() => remove.mutate()} />
    </div>
  );
}

/** `located` is for a comment that is not shown at its line. */
export function CommentCard({ comment, located }: { comment: Comment; located?: boolean }): ReactNode {
  return 'draft' in comment ? (
    <CommentForm comment={comment} located={located} />
  ) : (
    <SavedComment comment={comment} located={located} />
  );
}

export function SendBar({ comments: all }: { comments: Comment[] }): ReactNode {
  const comments = all.filter((comment) => !('draft' in comment));
  const { sandbox, threadId, openThread } = useWorkspace();
  const send = useAction(
    () =>
      data(
        client.POST(`${COMMENTS}/send`, {
          ...byId(sandbox.id),
          body: { thread_id: threadId, comment_ids: comments.map(({ id }) => id) },
        }),
      ),
    { refresh: [COMMENTS, '/v1/sandboxes/{id}/threads'], onDone: (task) => openThread(task.thread_id) },
  );
  if (!comments.length) return null;
  return (
    <div className="flex shrink-0 items-center gap-2 border-t py-2 pr-2 pl-3">
      <p className="grow text-muted">{plural(comments.length, 'comment')} waiting</p>
      <Button variant="primary" icon={Send} busy={send.isPending} onClick={() => send.mutate()}>
        Send to agent
      </Button>
    </div>
  );
}
