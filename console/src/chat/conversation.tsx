import { useInfiniteQuery } from '@tanstack/react-query';
import { Clock, MessageSquare, Square, X } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { byId, client, data, useAction, type Schemas } from '../api';
import { Boundary, Button, Empty, IconButton, Loaded } from '../ui';
import { AgentPicker } from './choices';
import { Composer } from './composer';
import type { Draft } from './draft';
import { refreshChat, sendPrompt, type Choices } from './send';
import type { Thread } from './threads';
import { trimTranscripts } from './transcript';
import { Turn } from './turn';

type Task = Schemas['TaskSummary'];

const PAGE = 10;

function Turns({ sandboxId, tasks }: { sandboxId: string; tasks: Task[] }): ReactNode {
  const inForce = tasks.map((task) => task.can_revert && Boolean(task.files_changed?.length));
  return tasks.map((task, index) => (
    <Boundary key={task.id}>
      <Turn
        sandboxId={sandboxId}
        task={task}
        laterTurns={inForce.slice(index + 1).filter(Boolean).length}
        isLast={index === tasks.length - 1}
      />
    </Boundary>
  ));
}

function Queue({ tasks, cancel }: { tasks: Task[]; cancel: (task: string) => void }): ReactNode {
  if (tasks.length === 0) return null;
  return (
    <ol
      aria-label="Queued prompts"
      className="mx-3 max-h-32 overflow-y-auto rounded-t-xl border border-b-0 bg-subtle p-1"
    >
      {tasks.map(({ id, prompt }) => (
        <li key={id} className="flex items-center gap-2 pl-2 text-[13px] text-muted">
          <Clock className="size-3.5" />
          <span className="grow truncate">{prompt}</span>
          <IconButton icon={X} label="Remove from the queue" size="sm" onClick={() => cancel(id)} />
        </li>
      ))}
    </ol>
  );
}

export function Conversation({ sandboxId: id, thread }: { sandboxId: string; thread: Thread }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const pages = useInfiniteQuery({
    queryKey: ['get', '/v1/sandboxes/{id}/tasks', byId(id), thread.id],
    queryFn: async ({ pageParam: before }) => {
      const query = { thread_id: thread.id, limit: PAGE, before };
      return (await data(client.GET('/v1/sandboxes/{id}/tasks', { params: { path: { id }, query } }))).tasks;
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page[PAGE - 1]?.id,
  });
  const tasks = pages.data?.pages.flat().reverse() ?? [];
  const unfinished = tasks.filter(({ status }) => status === 'running');
  const [current, ...queued] = unfinished;
  const hasEarlier = pages.hasNextPage && tasks.length < thread.task_count;
  // A long queue can push the task that is running off the first page.
  const currentIsEarlier =
    hasEarlier && !pages.isFetching && !pages.isError && current?.waiting_for === 'thread' && current === tasks[0];
  const { fetchNextPage } = pages;

  useEffect(() => {
    if (currentIsEarlier) void fetchNextPage();
  }, [currentIsEarlier, fetchNextPage]);
  useEffect(() => trimTranscripts, []);

  const cancel = useAction(async (task: string) => {
    await client.POST('/v1/sandboxes/{id}/tasks/{task}/cancel', { params: { path: { id, task } } });
    await refreshChat(id);
  });
  const choose = useAction(async ({ model, permissions }: Choices) => {
    await client.PATCH('/v1/sandboxes/{id}/threads/{thread}', {
      params: { path: { id, thread: thread.id } },
      body: { model, permissions },
    });
    await refreshChat(id);
  });

  async function send(draft: Draft): Promise<void> {
    await sendPrompt(id, thread.id, draft);
    await refreshChat(id);
    scroller.current?.scrollTo({ top: 0 });
  }

  return (
    <>
      {/* In a reversed column, the browser itself keeps the end in view until the reader scrolls away. */}
      <div
        ref={scroller}
        role="region"
        aria-label="Conversation"
        tabIndex={0}
        className="relative flex min-h-0 grow flex-col-reverse overflow-y-auto -outline-offset-2"
      >
        <div className="flex shrink-0 grow flex-col gap-7 p-4">
          {hasEarlier && (
            <Button
              size="sm"
              className="self-center"
              busy={pages.isFetchingNextPage}
              onClick={() => void fetchNextPage()}
            >
              Show earlier turns
            </Button>
          )}
          <Loaded query={pages}>
            {() =>
              tasks.length > 0 ? (
                <Turns sandboxId={id} tasks={tasks.filter((task) => !queued.includes(task))} />
              ) : (
                <Empty icon={MessageSquare} title="No prompts here yet">
                  {thread.forked_from && 'The agent remembers the thread that this was forked from.'}
                </Empty>
              )
            }
          </Loaded>
        </div>
      </div>
      <div className="px-2 max-md:pb-2 md:pr-0.5">
        <Queue tasks={queued} cancel={cancel.mutate} />
        {thread.status === 'ended' ? (
          <p className="rounded-2xl bg-subtle p-4 text-center text-muted">This thread is closed.</p>
        ) : (
          <Composer
            name={thread.id}
            placeholder={current ? 'Queue the next prompt…' : 'Ask for a change…'}
            send={send}
            actions={
              current && (
                <Button
                  size="sm"
                  icon={Square}
                  busy={cancel.isPending}
                  className="rounded-full! px-2.5"
                  onClick={() => cancel.mutate(current.id)}
                >
                  Stop
                </Button>
              )
            }
          >
            <AgentPicker
              agentFixed
              choices={{ agent: thread.agent, model: thread.model ?? '', permissions: thread.permissions }}
              onChange={choose.mutate}
            />
          </Composer>
        )}
      </div>
    </>
  );
}
