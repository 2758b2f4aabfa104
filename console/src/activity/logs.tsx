import { Moon, RotateCw, ScrollText } from 'lucide-react';
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import stripAnsi from 'strip-ansi';
import { api, byId, client, follow, refresh, useAction, useFeed, type Schemas } from '../api';
import { Badge, Button, Empty, ErrorNote, Input, Loaded, plural, Select, type Tone } from '../ui';
import { useBatch } from '../ui/batch';
import { useWorkspace } from '../workspace/context';

const PROCESSES = '/v1/sandboxes/{id}/processes';
const MAX_LINES = 2000;
const NEAR_END_PX = 40;

const STATES: Record<Schemas['AppProcess']['state'], [string, Tone]> = {
  running: ['Running', 'good'],
  restarting: ['Restarting', 'accent'],
  backoff: ['Crashed', 'warn'],
  failed: ['Failed', 'bad'],
  idle: ['Idle', 'neutral'],
};

function Lines({ name, filter }: { name: string; filter: string }): ReactNode {
  const { id, status } = useWorkspace().sandbox;
  const [lines, setLines] = useState<string[]>([]);
  const [error, setError] = useState<unknown>();
  const view = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  // Each connection begins with the log's end again, which a null marks.
  const add = useEffectEvent(
    useBatch<string | null>(100, (fresh) => {
      const restart = fresh.lastIndexOf(null);
      setLines((earlier) =>
        [...(restart < 0 ? earlier : []), ...(fresh.slice(restart + 1) as string[])].slice(-MAX_LINES),
      );
    }),
  );

  useEffect(() => {
    if (status !== 'running') return;
    return follow<{ line?: string; lines?: number }>(
      `/v1/sandboxes/${id}/processes/${encodeURIComponent(name)}/logs`,
      ({ data }) => add(stripAnsi(data.line ?? `… ${plural(data.lines ?? 0, 'line')} came too fast to show`)),
      { query: { follow: true, tail: 1000, wake: false }, onOpen: () => add(null), onError: setError },
    );
  }, [id, name, status]);

  const shown = lines.filter((line) => line.toLowerCase().includes(filter.toLowerCase()));
  useLayoutEffect(() => {
    if (atEnd.current) view.current?.scrollTo(0, view.current.scrollHeight);
  });

  if (error) return <ErrorNote error={error} className="m-3" />;
  if (!lines.length && status !== 'running')
    return (
      <Empty icon={Moon} title="The app is asleep">
        Open its preview to wake it.
      </Empty>
    );
  if (!shown.length)
    return <Empty icon={ScrollText} title={lines.length ? 'No line has that text' : 'Nothing printed yet'} />;
  return (
    <pre
      ref={view}
      role="log"
      aria-live="off"
      aria-label={`Output of ${name}`}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX)
      }
      className="min-h-0 grow overflow-y-auto p-3 font-mono text-xs leading-5 whitespace-pre-wrap wrap-anywhere -outline-offset-2"
    >
      {shown.join('\n')}
    </pre>
  );
}

function ProcessLogs({ processes }: { processes: Schemas['AppProcess'][] }): ReactNode {
  const { id } = useWorkspace().sandbox;
  const [chosen, setChosen] = useState<string>();
  const [filter, setFilter] = useState('');
  const restart = useAction(
    (name: string) => client.POST(`${PROCESSES}/{name}/restart`, { params: { path: { id, name } } }),
    { refresh: [PROCESSES] },
  );
  const process = processes.find(({ name }) => name === chosen) ?? processes[0];

  if (!process) {
    return (
      <Empty icon={ScrollText} title="Nothing runs yet">
        Ask the agent to start the app, or name a command in sandbox.yaml.
      </Empty>
    );
  }
  return (
    <>
      <div className="flex shrink-0 flex-wrap items-center gap-2 border-b p-1.5">
        <Select
          aria-label="Process"
          value={process.name}
          onChange={(event) => setChosen(event.target.value)}
          className="h-8 min-h-0 w-auto py-0"
        >
          {processes.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
        <Badge tone={STATES[process.state][1]}>{STATES[process.state][0]}</Badge>
        <Input
          type="search"
          aria-label="Filter lines"
          placeholder="Filter"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          className="ml-auto h-8 min-h-0 w-16 max-w-56 grow"
        />
        <Button size="sm" icon={RotateCw} busy={restart.isPending} onClick={() => restart.mutate(process.name)}>
          Restart
        </Button>
      </div>
      <Lines key={process.name} name={process.name} filter={filter} />
    </>
  );
}

export function Logs(): ReactNode {
  const { id } = useWorkspace().sandbox;
  useFeed(({ type, sandbox_id }) => sandbox_id === id && type === 'preview.health.ok' && void refresh(PROCESSES, id));
  return (
    <Loaded query={api.useQuery('get', PROCESSES, byId(id))}>
      {({ processes, manifest_error }) => (
        <>
          <ErrorNote error={manifest_error} className="m-3" />
          <ProcessLogs processes={processes} />
        </>
      )}
    </Loaded>
  );
}
