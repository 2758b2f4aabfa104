import { PackagePlus, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { byId, client } from '../api';
import { Empty, Field, Input } from '../ui';
import { FormDialog, Opener } from '../ui/form-dialog';
import { reloadApp, type App } from './queries';

export function AdoptDialog({ app, onClose }: { app: App; onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title="Make it an app"
      description="An app has a name, variables and a timeline, and can be published. The sandbox keeps its files, threads and address."
      action="Make it an app"
      submit={async ({ name = '' }) => {
        await client.POST('/v1/sandboxes/{id}/app', { ...byId(app.id), body: { name } });
        await reloadApp(app.path);
      }}
      onClose={onClose}
    >
      <Field label="Name">
        <Input name="name" required pattern=".*\S.*" autoComplete="off" placeholder="My app" />
      </Field>
    </FormDialog>
  );
}

/** In place of something that a bare sandbox lacks. */
export function NeedsApp({ app, icon, title }: { app: App; icon: LucideIcon; title: string }): ReactNode {
  const mounted = app.current_sandbox?.mounts;
  const offer = (
    <Opener button={{ children: 'Make it an app', icon: PackagePlus }}>
      {(close) => <AdoptDialog app={app} onClose={close} />}
    </Opener>
  );
  return (
    <Empty icon={icon} title={title} action={!mounted && offer}>
      {mounted
        ? 'A sandbox that works on a folder of the host cannot be made into one.'
        : 'This sandbox belongs to no app yet. Making one takes only a name.'}
    </Empty>
  );
}
