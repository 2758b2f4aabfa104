import clsx from 'clsx';
import { Box, Camera, GitBranch, Globe, History, KeyRound, Rocket, Sparkles, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, refresh, useFeed, type Schemas } from '../api';
import { NeedsApp } from '../apps/adopt';
import { Empty, Loaded, sentence } from '../ui';
import { useBatch } from '../ui/batch';
import { Ago, Column, MoreButton } from '../ui/list';
import { useWorkspace } from '../workspace/context';

const EVENTS = '/v1/apps/{id}/events';
const PAGE = 100;

const ICONS: Record<string, LucideIcon> = {
  task: Sparkles,
  decision: Sparkles,
  attempt: Sparkles,
  git: GitBranch,
  release: Rocket,
  snapshot: Camera,
  config: KeyRound,
  egress: Globe,
  preview: Globe,
};
/** For the messages that are no sentence by themselves. */
const LEADS: Record<string, string> = {
  'git.repo.clone_started': 'Cloning ',
  'git.repo.cloned': 'Cloned ',
  'sandbox.stopped': 'The sandbox was ',
  'sandbox.paused': 'The sandbox was ',
};
const SEVERITIES = { info: 'bg-subtle text-muted', warning: 'bg-warn-soft text-warn', error: 'bg-bad-soft text-bad' };

function Entry({ event }: { event: Schemas['Event'] }): ReactNode {
  const Icon = ICONS[event.type.replace(/\..*/, '')] ?? Box;
  return (
    <li className="relative flex gap-3 pb-4 before:absolute before:top-7 before:bottom-0 before:left-3.5 before:border-l before:border-line last:before:hidden">
      <span className={clsx('grid size-7 shrink-0 place-items-center rounded-full', SEVERITIES[event.severity])}>
        <Icon className="size-3.5" />
      </span>
      <div className="min-w-0">
        <p className="wrap-anywhere">{sentence((LEADS[event.type] ?? '') + event.message)}</p>
        <p className="text-xs text-muted">
          <Ago time={event.created_at} /> · {event.type}
        </p>
      </div>
    </li>
  );
}

function Events({ id }: { id: string }): ReactNode {
  const pages = api.useInfiniteQuery(
    'get',
    EVENTS,
    { params: { path: { id }, query: { limit: PAGE } } },
    {
      pageParamName: 'before',
      initialPageParam: '',
      getNextPageParam: (page) => (page.events.length === PAGE ? page.next_before : undefined),
      staleTime: 0,
    },
  );
  const note = useBatch<string>(300, () => void refresh(EVENTS, id));
  useFeed((event) => event.app_id === id && note(event.id));

  return (
    <Loaded query={pages}>
      {(loaded) => {
        const events = loaded.pages.flatMap((page) => page.events);
        if (!events.length) return <Empty icon={History} title="Nothing has happened yet" />;
        return (
          <Column>
            <ol aria-label="Timeline" tabIndex={0}>
              {events.map((event) => (
                <Entry key={event.id} event={event} />
              ))}
            </ol>
            <MoreButton pages={pages} />
          </Column>
        );
      }}
    </Loaded>
  );
}

export function Timeline(): ReactNode {
  const { app } = useWorkspace();
  return app.bare ? <NeedsApp app={app} icon={History} title="Only an app has a timeline" /> : <Events id={app.id} />;
}
