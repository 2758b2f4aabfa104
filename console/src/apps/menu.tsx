import { ExternalLink, Moon, PackagePlus, Pencil, Sun, Trash2 } from 'lucide-react';
import { lazy, Suspense, useState, type ReactElement, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { byId, client, useAction } from '../api';
import { confirm, Menu, MenuItem, MenuSeparator, RenameDialog, toast } from '../ui';
import { reloadApp, type App } from './queries';

const AdoptDialog = lazy(async () => ({ default: (await import('./adopt')).AdoptDialog }));

function lossOf({ bare, current_sandbox: sandbox }: App): string {
  if (!bare) return 'Its code, conversations, settings and published site are erased.';
  return sandbox?.mounts
    ? "What was installed in it is erased. The host's folders stay."
    : 'Its files and conversations are erased.';
}

export function AppMenu({ app, trigger, align }: { app: App; trigger: ReactElement; align?: 'start' }): ReactNode {
  const [naming, setNaming] = useState(false);
  const [, navigate] = useLocation();
  const sandbox = app.current_sandbox;
  const change = useAction((run: () => Promise<unknown>) => run().then(() => reloadApp(app.path)));

  async function remove(): Promise<void> {
    const body = `${lossOf(app)} This cannot be undone.`;
    if (!(await confirm({ title: `Delete ${app.name}?`, body, action: 'Delete' }))) return;
    await client.DELETE(app.bare ? '/v1/sandboxes/{id}' : '/v1/apps/{id}', byId(app.id));
    toast(`Deleted ${app.name}`);
    navigate('/', { replace: true });
  }

  async function rename(name: string): Promise<void> {
    await client.PATCH('/v1/apps/{id}', { ...byId(app.id), body: { name } });
    await reloadApp(app.path);
  }

  return (
    <>
      <Menu trigger={trigger} align={align}>
        {app.url && (
          <MenuItem icon={ExternalLink} onSelect={() => open(app.url, '_blank', 'noopener')}>
            Visit the published site
          </MenuItem>
        )}
        {!sandbox?.mounts && (
          <MenuItem icon={app.bare ? PackagePlus : Pencil} onSelect={() => setNaming(true)}>
            {app.bare ? 'Make it an app' : 'Rename'}
          </MenuItem>
        )}
        {sandbox?.status === 'running' && (
          <MenuItem
            icon={Moon}
            disabled={Boolean(sandbox.active_task_id)}
            onSelect={() => change.mutate(() => client.POST('/v1/sandboxes/{id}/pause', byId(sandbox.id)))}
          >
            Put to sleep
          </MenuItem>
        )}
        {sandbox?.status === 'stopped' && (
          <MenuItem
            icon={Sun}
            onSelect={() => change.mutate(() => client.POST('/v1/sandboxes/{id}/start', byId(sandbox.id)))}
          >
            Wake
          </MenuItem>
        )}
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => change.mutate(remove)}>
          Delete
        </MenuItem>
      </Menu>
      <Suspense>{naming && app.bare && <AdoptDialog app={app} onClose={() => setNaming(false)} />}</Suspense>
      {naming && !app.bare && (
        <RenameDialog title="Rename the app" name={app.name} save={rename} onClose={() => setNaming(false)} />
      )}
    </>
  );
}
