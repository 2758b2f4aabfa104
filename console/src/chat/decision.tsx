import { ShieldQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import { client, useAction } from '../api';
import { Button } from '../ui';
import { ToolDetail } from './blocks';
import type { Decision } from './transcript';

export function DecisionCard({ id, task, decision }: { id: string; task: string; decision: Decision }): ReactNode {
  const answer = useAction((option: string) =>
    client.POST('/v1/sandboxes/{id}/tasks/{task}/decisions/{decision}', {
      params: { path: { id, task, decision: decision.id } },
      body: { option },
    }),
  );
  // The plain yes and no come first. What is allowed for good is spelt out in full.
  const options = decision.options.toSorted(
    (a, b) => Number(b.kind.endsWith('once')) - Number(a.kind.endsWith('once')),
  );
  return (
    <div role="group" aria-label="Permission request" className="card flex flex-col gap-2 border-warn/50 p-3">
      <p role="alert" className="flex items-center gap-2 font-medium">
        <ShieldQuestion className="text-warn" />
        May the agent do this?
      </p>
      <ToolDetail tool={decision.tool} />
      <div className="mt-1 flex flex-wrap gap-2">
        {options.map(({ id, name, kind }) => (
          <Button
            key={id}
            size="sm"
            variant={kind === 'allow_once' ? 'primary' : 'secondary'}
            disabled={answer.isPending || answer.isSuccess}
            className="h-auto! min-h-7 max-w-full px-3 py-1"
            onClick={() => answer.mutate(id)}
          >
            <span className="text-left whitespace-normal wrap-anywhere">{name || id}</span>
          </Button>
        ))}
      </div>
    </div>
  );
}
