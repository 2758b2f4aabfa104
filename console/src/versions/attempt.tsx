import { useQuery } from '@tanstack/react-query';
import { Check, ExternalLink, GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, data, useAction, type Schemas } from '../api';
import { Changes, TASK_DIFF } from '../review/changes';
import { Badge, Button, Dialog, ErrorNote, formatCost, IconButton, Loaded, plural, Progress, type Tone } from '../ui';
import { Opener } from '../ui/form-dialog';
import { dotted } from '../ui/list';

type Attempt = Schemas['Attempt'];

function stateOf({ status, verdict }: Attempt): [string, Tone] {
  if (status === 'running') return ['Working', 'accent'];
  if (status !== 'succeeded') return [status === 'failed' ? 'Failed' : 'Stopped', 'bad'];
  if (verdict === 'failed') return ['Checks failed', 'warn'];
  return [verdict === 'passed' ? 'Checks passed' : 'Done', 'good'];
}

/** It works for a private preview too, for one minute. */
async function entryUrl(id: string): Promise<string> {
  return (await data(client.POST('/v1/sandboxes/{id}/preview-access', { ...byId(id), body: {} }))).url;
}

/** The attempt's running app, at half size. */
function Miniature({ id, title }: { id: string; title: string }): ReactNode {
  const entry = useQuery({ queryKey: ['miniature', id], queryFn: () => entryUrl(id), staleTime: Infinity, gcTime: 0 });
  return (
    <Loaded query={entry}>
      {(url) => (
        <iframe
          title={title}
          src={url}
          sandbox="allow-scripts allow-same-origin allow-forms"
          className="absolute top-0 left-0 size-[200%] origin-top-left scale-50 bg-white"
        />
      )}
    </Loaded>
  );
}

function AttemptChanges({ attempt: { sandbox_id: id, task_id: task } }: { attempt: Attempt }): ReactNode {
  return (
    <Loaded query={api.useQuery('get', TASK_DIFF, { params: { path: { id, task } } })}>
      {({ files }) => <Changes source={{ id, task }} files={files} />}
    </Loaded>
  );
}

interface CardProps {
  attempt: Attempt;
  name: string;
  agent: string;
  keeping: boolean;
  onKeep: () => void;
}

export function AttemptCard({ attempt, name, agent, keeping, onKeep }: CardProps): ReactNode {
  const { sandbox_id, prompt, status, cost, files_changed = [], preview_url, task } = attempt;
  const [state, tone] = stateOf(attempt);
  const running = status === 'running';
  const visit = useAction(async () => open(await entryUrl(sandbox_id), '_blank', 'noopener'));
  return (
    <li aria-label={name} className="card flex min-w-0 flex-col overflow-hidden">
      <div className="relative flex aspect-4/3 overflow-hidden border-b bg-subtle">
        {running ? (
          <Progress label={`${name} is being made`} className="m-auto w-24" />
        ) : preview_url ? (
          <Miniature id={sandbox_id} title={`Preview of ${name}`} />
        ) : (
          <p className="m-auto text-muted">Nothing to preview</p>
        )}
      </div>
      <div className="flex grow flex-col gap-2 p-3">
        <div className="flex items-center justify-between gap-2">
          <h3 className="font-medium">{name}</h3>
          <Badge tone={tone}>{state}</Badge>
        </div>
        <p title={prompt} className="line-clamp-2 wrap-anywhere">
          {prompt}
        </p>
        <p className="text-xs text-muted">
          {dotted(agent, !running && `${plural(files_changed.length, 'file')} changed`, cost > 0 && formatCost(cost))}
        </p>
        <ErrorNote error={'error_message' in task && task.error_message} />
        <div className="mt-auto flex items-center gap-1 pt-1">
          <Opener button={{ children: 'Changes', icon: GitCompareArrows, size: 'sm', disabled: !files_changed.length }}>
            {(close) => (
              <Dialog wide title={`Changes of ${name}`} onClose={close}>
                <AttemptChanges attempt={attempt} />
              </Dialog>
            )}
          </Opener>
          <IconButton
            icon={ExternalLink}
            size="sm"
            label="Open in a new tab"
            disabled={!preview_url}
            onClick={() => visit.mutate()}
          />
          <Button
            size="sm"
            variant="primary"
            icon={Check}
            className="ml-auto"
            disabled={running}
            busy={keeping}
            onClick={onKeep}
          >
            Keep
          </Button>
        </div>
      </div>
    </li>
  );
}
