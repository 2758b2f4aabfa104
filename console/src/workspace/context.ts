import { createContext, use } from 'react';
import type { Schemas } from '../api';
import type { App } from '../apps/queries';

export interface Workspace {
  /** Both follow the server's events. */
  app: App;
  sandbox: Schemas['Sandbox'];
  /** The thread that the chat shows, unless it shows a new one. */
  threadId: string | undefined;
  /** Shows a thread in the chat, and on a phone the chat itself. */
  openThread: (id: string) => void;
  /** The pane reads `query` with `useSearchParams`. */
  openPane: (id: string, query?: Record<string, string>) => void;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('there is no workspace here');
  return workspace;
}
