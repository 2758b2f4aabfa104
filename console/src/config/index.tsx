import type { ReactNode } from 'react';
import { Column } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { Machine } from './machine';
import { Secrets } from './secrets';
import { Variables } from './variables';

export default function Config(): ReactNode {
  const { sandbox } = useWorkspace();
  return (
    <Column>
      <Variables />
      <Secrets sandboxId={sandbox.id} />
      <Machine />
    </Column>
  );
}
