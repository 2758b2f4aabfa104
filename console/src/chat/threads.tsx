import { Archive, Ellipsis, GitFork, Pencil } from 'lucide-react';
import { useCallback, useEffect, useState, type ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { api, byId, client, data, useAction, type Schemas } from '../api';
import { confirm, IconButton, Menu, MenuItem, MenuLabel, MenuSeparator, RenameDialog } from '../ui';
import { useWorkspace } from '../workspace/context';
import { refreshChat, useAgents } from './send';

export type Thread = Schemas['Thread'];

export const THREADS = '/v1/sandboxes/{id}/threads';
/** In place of an id, the thread that its first prompt will make. */
export const NEW_THREAD = 'new';
const MOST_CLOSED = 20;

/** A thread made through the API may have no title. */
function useTitleOf(): (thread: Thread) => string {
  const agents = useAgents();
  return ({ title, agent }) => title ?? `${agents?.find(({ id }) => id === agent)?.label ?? agent} thread`;
}

export function shownThreadKey(appId: string): string {
  return `sandboxd.thread.${appId}`;
}

/** The thread in the URL, or else the one last shown in this tab, or else the newest. */
export function useShownThread(appId: string, sandboxId: string): [string | undefined, (id: string) => void] {
  const key = shownThreadKey(appId);
  const [params, setParams] = useSearchParams();
  const asked = params.get('thread');
  const [chosen, setChosen] = useState(asked ?? sessionStorage.getItem(key));
  const { data, isFetchedAfterMount, isStale } = api.useQuery('get', THREADS, byId(sandboxId));
  const show = useCallback(
    (id: string) => {
      setChosen(id);
      sessionStorage.setItem(key, id);
    },
    [key],
  );

  // Left in the URL, it would come back at a reload, and the next link to the same thread would change nothing.
  useEffect(() => {
    if (!asked) return;
    show(asked);
    void refreshChat(sandboxId);
    setParams(
      [...params].filter(([name]) => name !== 'thread'),
      { replace: true },
    );
  }, [asked, show, sandboxId, params, setParams]);

  if (!chosen && data && (isFetchedAfterMount || !isStale)) {
    setChosen(data.threads.find(({ status }) => status !== 'ended')?.id ?? NEW_THREAD);
  }
  return [data?.threads.find(({ id }) => id === chosen)?.id, show];
}

export function ThreadLabel({ thread }: { thread: Thread }): ReactNode {
  const titleOf = useTitleOf();
  return (
    <>
      {thread.status === 'working' && (
        <span role="img" aria-label="Working" className="size-1.5 animate-pulse rounded-full bg-accent" />
      )}
      {thread.status === 'needs_decision' && (
        <span role="img" aria-label="Needs you" className="size-1.5 rounded-full bg-warn" />
      )}
      <span className="max-w-36 truncate">{titleOf(thread)}</span>
    </>
  );
}

interface ThreadMenuProps {
  thread?: Thread;
  threads: Thread[];
  onShow: (id: string) => void;
}

export function ThreadMenu({ thread, threads, onShow }: ThreadMenuProps): ReactNode {
  const { id } = useWorkspace().sandbox;
  const titleOf = useTitleOf();
  const [renaming, setRenaming] = useState(false);
  const closed = threads.filter(({ status, task_count }) => status === 'ended' && task_count > 0).slice(0, MOST_CLOSED);
  const open = thread?.status === 'ended' ? undefined : thread;
  const params = { path: { id, thread: thread?.id ?? '' } };

  const fork = useAction(async () => {
    const title = `Fork of ${[...(open ? titleOf(open) : '')].slice(0, 40).join('')}`;
    const copy = await data(client.POST('/v1/sandboxes/{id}/threads/{thread}/fork', { params, body: { title } }));
    await refreshChat(id);
    onShow(copy.id);
  });
  const close = useAction(async () => {
    const body = 'Its agent stops, and it takes no more prompts. You can still read it, and its changes stay.';
    if (!(await confirm({ title: 'Close this thread?', body, action: 'Close thread' }))) return;
    await client.DELETE('/v1/sandboxes/{id}/threads/{thread}', { params });
    onShow(threads.find((other) => other !== thread && other.status !== 'ended')?.id ?? NEW_THREAD);
    await refreshChat(id);
  });

  async function rename(title: string): Promise<void> {
    await client.PATCH('/v1/sandboxes/{id}/threads/{thread}', { params, body: { title } });
    await refreshChat(id);
  }

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label="Thread actions" busy={fork.isPending} />}>
        <MenuItem icon={Pencil} disabled={!open} onSelect={() => setRenaming(true)}>
          Rename
        </MenuItem>
        <MenuItem icon={GitFork} disabled={open?.status !== 'idle'} onSelect={() => fork.mutate()}>
          Fork the conversation
        </MenuItem>
        <MenuItem icon={Archive} disabled={!open} onSelect={() => close.mutate()}>
          Close
        </MenuItem>
        {closed.length > 0 && (
          <>
            <MenuSeparator />
            <MenuLabel>Closed threads</MenuLabel>
          </>
        )}
        {closed.map((other) => (
          <MenuItem key={other.id} onSelect={() => onShow(other.id)}>
            <span className="truncate">{titleOf(other)}</span>
          </MenuItem>
        ))}
      </Menu>
      {renaming && open && (
        <RenameDialog title="Rename the thread" name={titleOf(open)} save={rename} onClose={() => setRenaming(false)} />
      )}
    </>
  );
}
