import { MessageSquare, Send, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, data, useAction, type Schemas } from '../api';
import { Button, ErrorNote, Form, IconButton, plural, Textarea } from '../ui';
import { useWorkspace } from '../workspace/context';

const COMMENTS = '/v1/sandboxes/{id}/comments';

export type Comment = Schemas['Comment'];

export function useOpenComments(): Comment[] {
  return api.useQuery('get', COMMENTS, byId(useWorkspace().sandbox.id)).data?.comments ?? [];
}

export function CommentForm({
  place,
  onClose,
}: {
  place: Omit<Schemas['CommentFields'], 'body'>;
  onClose: () => void;
}): ReactNode {
  const { sandbox } = useWorkspace();
  const add = useAction((body: string) => client.POST(COMMENTS, { ...byId(sandbox.id), body: { ...place, body } }), {
    refresh: [COMMENTS],
    onDone: onClose,
    quiet: true,
  });
  return (
    <Form className="flex flex-col gap-2 p-2 font-sans" onSubmit={({ body = '' }) => add.mutate(body)}>
      <Textarea
        name="body"
        aria-label="Comment"
        placeholder="What should the agent change here?"
        rows={2}
        required
        autoFocus
        onKeyDown={(event) => {
          if (event.key === 'Escape') onClose();
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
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

/** `located` is for a comment that is not shown at its line. */
export function CommentCard({ comment, located }: { comment: Comment; located?: boolean }): ReactNode {
  const { id } = useWorkspace().sandbox;
  const remove = useAction(
    () => client.DELETE(`${COMMENTS}/{comment}`, { params: { path: { id, comment: comment.id } } }),
    { refresh: [COMMENTS] },
  );
  return (
    <div className="m-2 flex items-start gap-2 rounded-lg bg-accent-soft py-1 pr-1 pl-3 font-sans text-sm">
      <MessageSquare className="mt-1.5 text-accent" />
      <div className="min-w-0 grow py-1 whitespace-pre-wrap wrap-anywhere">
        {located && (
          <p className="font-mono text-xs text-muted">{[comment.path, comment.line].filter(Boolean).join(':')}</p>
        )}
        {comment.body}
      </div>
      <IconButton icon={X} size="sm" label="Remove comment" busy={remove.isPending} onClick={() => remove.mutate()} />
    </div>
  );
}

export function SendBar({ comments }: { comments: Comment[] }): ReactNode {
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
