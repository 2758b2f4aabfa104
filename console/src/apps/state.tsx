import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { Schemas } from '../api';
import { Badge, type Tone } from '../ui';

function stateOf(sandbox: Schemas['Sandbox'] | undefined): [string, Tone] {
  if (!sandbox) return ['Not started', 'neutral'];
  if (sandbox.needs_decision) return ['Needs you', 'warn'];
  if (sandbox.active_task_id) return ['Working', 'accent'];
  if (sandbox.status === 'creating') return ['Starting', 'accent'];
  return sandbox.status === 'running' ? ['Awake', 'good'] : ['Asleep', 'neutral'];
}

export function StateBadge({ sandbox }: { sandbox: Schemas['Sandbox'] | undefined }): ReactNode {
  const [label, tone] = stateOf(sandbox);
  return (
    <Badge tone={tone}>
      <span className={clsx('size-1.5 rounded-full bg-current', tone === 'accent' && 'animate-pulse')} />
      {label}
    </Badge>
  );
}
