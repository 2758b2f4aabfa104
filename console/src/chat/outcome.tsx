import { FileDiff, Redo2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError, client, data, refresh, useAction, type Schemas } from '../api';
import { reloadPreview } from '../preview/reload';
import {
  Button,
  confirm,
  formatCost,
  formatCount,
  formatDuration,
  formatSome,
  plural,
  sentence,
  toastError,
} from '../ui';
import { useWorkspace } from '../workspace/context';

type Task = Schemas['TaskSummary'];
type Result = Schemas['TaskResult'];

const PROVIDERS = (
  <Link href="/settings/providers" className="underline underline-offset-2">
    Check the provider in Settings.
  </Link>
);
const ADVICE: Partial<Record<NonNullable<Result['failure_cause'] | Result['failure_reason']>, ReactNode>> = {
  provider_auth: PROVIDERS,
  no_provider: PROVIDERS,
  budget_exceeded: 'Add credit with the provider, or ask the operator for a larger budget.',
  rate_limited: 'Wait a minute, then try again.',
  provider_unavailable: 'The provider is not answering. Try again in a moment.',
  agent_timeout: 'Its work so far is kept. Tell it to go on.',
};

export function Failure({ task, result, retry }: { task: Task; result?: Result; retry?: () => void }): ReactNode {
  const cause = result?.failure_cause ?? result?.failure_reason;
  return (
    <div className="flex flex-col items-start gap-2 rounded-xl bg-bad-soft p-3">
      <p className="text-bad wrap-anywhere">
        {sentence(task.error_message ?? 'the agent failed')} {cause && ADVICE[cause]}
      </p>
      {retry && (
        <Button size="sm" onClick={retry}>
          Use this prompt again
        </Button>
      )}
    </div>
  );
}

/** Undoes the turn or brings it back, and asks before that loses what someone else has written. */
async function toggle(id: string, task: Task, laterTurns: number): Promise<void> {
  const route = task.reverted ? '/v1/sandboxes/{id}/tasks/{task}/unrevert' : '/v1/sandboxes/{id}/tasks/{task}/revert';
  const call = async (force: boolean): Promise<void> => {
    const reply = await data(client.POST(route, { params: { path: { id, task: task.id } }, body: { force } }));
    if (reply.install_error) toastError(new Error(`The packages could not be installed: ${reply.install_error}`));
  };
  const action = task.reverted ? 'Redo' : 'Undo';

  if (!task.reverted && laterTurns > 0) {
    const body = `This also undoes the ${plural(laterTurns, 'turn')} after it. Redo brings them all back.`;
    if (!(await confirm({ title: 'Undo from here?', body, action }))) return;
  }
  try {
    await call(false);
  } catch (error) {
    if (!(error instanceof ApiError) || error.conflicts.length === 0) throw error;
    const body = `You or another thread changed ${formatSome(error.conflicts)} since. Those changes are replaced too.`;
    if (!(await confirm({ title: `${action} over newer changes?`, body, action: `${action} anyway` }))) return;
    await call(true);
  }
  reloadPreview();
  await refresh('/v1/sandboxes/{id}', id);
}

interface OutcomeProps {
  task: Task;
  result?: Result;
  /** How many turns after it still have changes in force. */
  laterTurns: number;
}

export function Outcome({ task, result, laterTurns }: OutcomeProps): ReactNode {
  const { sandbox, openPane } = useWorkspace();
  const undo = useAction(() => toggle(sandbox.id, task, laterTurns));
  const files = task.files_changed?.length ?? 0;
  const { total = 0, cost = 0 } = result?.tokens ?? {};
  const facts = [
    task.status === 'cancelled' && 'Stopped',
    task.reverted && 'Undone',
    result && formatDuration(result.duration_ms),
    total > 0 && `${formatCount(total)} tokens`,
    cost > 0 && formatCost(cost),
  ];

  return (
    <div className="flex flex-wrap items-center gap-x-1 gap-y-1.5">
      {files > 0 && (
        <Button size="sm" icon={FileDiff} onClick={() => openPane('review', { task: task.id })}>
          {plural(files, 'file')} changed
        </Button>
      )}
      {files > 0 && (task.can_revert || task.reverted) && (
        <Button
          size="sm"
          variant="ghost"
          icon={task.reverted ? Redo2 : Undo2}
          busy={undo.isPending}
          disabled={Boolean(sandbox.active_task_id)}
          onClick={() => undo.mutate()}
        >
          {task.reverted ? 'Redo' : 'Undo'}
        </Button>
      )}
      <p className={files > 0 ? 'ml-auto text-xs text-muted' : 'text-xs text-muted'}>
        {facts.filter(Boolean).join(' · ')}
      </p>
    </div>
  );
}
