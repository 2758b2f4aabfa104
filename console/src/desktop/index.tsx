import { Monitor, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, useAction } from '../api';
import { Button, confirm, Empty, Loaded, Spinner } from '../ui';
import { useWorkspace } from '../workspace/context';
import { Screen } from './screen';

const DESKTOP = '/v1/sandboxes/{id}/desktop';

export default function Desktop(): ReactNode {
  const { id } = useWorkspace().sandbox;
  const desktop = api.useQuery('get', DESKTOP, byId(id), { staleTime: 0, refetchOnWindowFocus: false });
  const start = useAction(() => client.POST(DESKTOP, byId(id)), { refresh: [DESKTOP] });
  const stop = useAction(() => client.DELETE(DESKTOP, byId(id)), { refresh: [DESKTOP] });

  async function askToStop(): Promise<void> {
    const body = 'Its windows close, and what is unsaved in them is lost.';
    if (await confirm({ title: 'Stop the desktop?', body, action: 'Stop' })) stop.mutate();
  }

  return (
    <Loaded query={desktop}>
      {({ status }) =>
        status === 'running' ? (
          <>
            <div className="flex items-center justify-between gap-2 border-b border-line px-3 py-1.5">
              <p className="truncate text-muted">The agent can see and use this screen too.</p>
              <Button size="sm" icon={Square} onClick={() => void askToStop()}>
                Stop
              </Button>
            </div>
            <Screen key={id} sandboxId={id} onLost={desktop.refetch} />
          </>
        ) : start.isPending ? (
          <Spinner
            label={status === 'not_installed' ? 'Installing the desktop, which takes a minute or two' : 'Starting'}
          />
        ) : (
          <Empty
            icon={Monitor}
            title="A desktop in this sandbox"
            action={
              <Button variant="primary" onClick={() => start.mutate()}>
                Start the desktop
              </Button>
            }
          >
            A screen with a browser, which you and the agent share. It uses no memory until you start it.
          </Empty>
        )
      }
    </Loaded>
  );
}
