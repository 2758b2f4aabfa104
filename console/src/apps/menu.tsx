import { ExternalLink, Moon, Pencil, Sun, Trash2 } from 'lucide-react';
import { useState, type ReactElement, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { byId, client, useAction } from '../api';
import { confirm, Menu, MenuItem, MenuSeparator, RenameDialog, toast } from '../ui';
import { reloadApp, type App } from './queries';

export function AppMenu({ app, trigger, align }: { app: App; trigger: ReactElement; align?: 'start' }): ReactNode {
  const [renaming, setRenaming] = useState(false);
  const [, navigate] = useLocation();
  const sandbox = app.current_sandbox;
  const change = useAction((run: () => Promise<unknown>) => run().then(() => reloadApp(app.id)));

  async function remove(): Promise<void> {
    const body = 'Its code, conversations, settings and published site are erased. This cannot be undone.';
    if (!(await confirm({ title: `Delete ${app.name}?`, body, action: 'Delete' }))) return;
    await client.DELETE('/v1/apps/{id}', byId(app.id));
    toast(`Deleted ${app.name}`);
    navigate('/', { replace: true });
  }

  async function rename(name: string): Promise<void> {
    await client.PATCH('/v1/apps/{id}', { ...byId(app.id), body: { name } });
    await reloadApp(app.id);
  }

  return (
    <>
      <Menu trigger={trigger} align={align}>
        {app.url && (
          <MenuItem icon={ExternalLink} onSelect={() => open(app.url, '_blank', 'noopener')}>
            Visit the published site
          </MenuItem>
        )}
        <MenuItem icon={Pencil} onSelect={() => setRenaming(true)}>
          Rename
        </MenuItem>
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
      {renaming && (
        <RenameDialog title="Rename the app" name={app.name} save={rename} onClose={() => setRenaming(false)} />
      )}
    </>
  );
}
