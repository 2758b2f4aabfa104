import { Braces } from 'lucide-react';
import type { ReactNode } from 'react';
import { NeedsApp } from '../apps/adopt';
import { Column } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { Machine } from './machine';
import { Secrets } from './secrets';
import { Variables } from './variables';

export default function Config(): ReactNode {
  const { app, sandbox } = useWorkspace();
  return (
    <Column>
      {app.bare ? (
        <div className="rounded-xl border border-dashed border-line-strong">
          <NeedsApp app={app} icon={Braces} title="Only an app has environment variables" />
        </div>
      ) : (
        <Variables />
      )}
      <Secrets sandboxId={sandbox.id} />
      <Machine />
    </Column>
  );
}
