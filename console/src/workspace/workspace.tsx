import type { ReactNode } from 'react';

export default function Workspace({ appId }: { appId: string; pane?: string }): ReactNode {
  return <h1>{appId}</h1>;
}
