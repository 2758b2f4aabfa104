import { Image, LoaderCircle } from 'lucide-react';
import { memo, useEffect, type ReactNode } from 'react';
import type { Schemas } from '../api';
import { ErrorNote, plural } from '../ui';
import { Blocks, Message } from './blocks';
import { DecisionCard } from './decision';
import { addToPrompt } from './draft';
import { Failure, Outcome } from './outcome';
import { refreshChat } from './send';
import { useTranscript } from './transcript';

const PHASES = new Map([
  ['queued', 'Waiting to start'],
  ['starting', 'Starting the agent'],
  ['checkpoint', 'Saving a checkpoint'],
  ['build_check', 'Checking the build'],
  ['health_check', 'Checking that the app answers'],
  ['browser_check', 'Loading the page'],
  ['repairing', 'Repairing'],
]);
const NEARLY_FULL = 0.7;

interface TurnProps {
  sandboxId: string;
  task: Schemas['TaskSummary'];
  laterTurns: number;
  isLast: boolean;
}

/** One prompt and all that came of it. */
export const Turn = memo(function Turn({ sandboxId, task, laterTurns, isLast }: TurnProps): ReactNode {
  const { blocks, decisions, phase = task.phase, context = 0, result, error } = useTranscript(sandboxId, task.id);
  const running = task.status === 'running';
  const endedUnnoticed = running && Boolean(result);
  const forMemory = phase === 'queued' && task.waiting_for === 'memory';

  useEffect(() => {
    if (endedUnnoticed) void refreshChat(sandboxId);
  }, [endedUnnoticed, sandboxId]);

  function reuse(): void {
    addToPrompt(task.thread_id, { text: task.prompt ?? '', images: [] });
  }

  return (
    <article className="flex flex-col gap-3">
      <div className="mb-1 ml-8 flex flex-col items-end gap-1">
        <p
          tabIndex={(task.prompt?.length ?? 0) > 200 || task.prompt?.includes('\n') ? 0 : undefined}
          className="max-h-72 overflow-y-auto rounded-2xl rounded-br-md bg-line/70 px-3.5 py-2 leading-6 whitespace-pre-wrap wrap-anywhere"
        >
          {task.prompt}
        </p>
        {task.image_count && (
          <p className="flex items-center gap-1 text-xs text-muted">
            <Image className="size-3.5" />
            {plural(task.image_count, 'image')}
          </p>
        )}
      </div>
      <Blocks blocks={blocks} live={running} />
      {blocks.length === 0 && task.status === 'succeeded' && <Message text={task.agent_message ?? ''} />}
      <ErrorNote error={error} />
      {decisions.map((decision) => (
        <DecisionCard key={decision.id} id={sandboxId} task={task.id} decision={decision} />
      ))}
      {task.status === 'failed' && <Failure task={task} result={result} retry={isLast ? reuse : undefined} />}
      {!running && <Outcome task={task} result={result} laterTurns={laterTurns} />}
      {isLast && context > NEARLY_FULL && (
        <p className="text-xs text-muted">
          This thread fills {Math.round(context * 100)}% of the model’s context. A new one starts empty.
        </p>
      )}
      {running && decisions.length === 0 && (
        <p role="status" className="flex items-center gap-2 text-[13px] font-medium text-accent">
          <LoaderCircle className="animate-spin" />
          {forMemory ? 'Waiting for memory on the server' : (PHASES.get(phase ?? '') ?? 'Working')}…
        </p>
      )}
    </article>
  );
});
