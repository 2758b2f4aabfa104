import { Rocket, Share2 } from 'lucide-react';
import { lazy, Suspense, useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { byId, client, refresh, useAction } from '../api';
import { useReleases } from '../publish/queries';
import { Button, toast, toastError } from '../ui';
import { useWorkspace } from './context';

const ShareDialog = lazy(() => import('../preview/share'));
const PublishDialog = lazy(() => import('../publish/dialog'));

/** The buttons at the end of the workspace's header. A release goes on being built with its dialog closed. */
export function Actions(): ReactNode {
  const { app } = useWorkspace();
  const [open, setOpen] = useState<'share' | 'publish'>();
  const close = (): void => setOpen(undefined);
  const [latest] = useReleases().data?.releases ?? [];
  const publish = useAction(
    () => client.POST('/v1/apps/{id}/publish', { ...byId(app.id), body: {} }).finally(() => refresh('/v1/apps')),
    { quiet: true },
  );
  const tellIfClosed = useEffectEvent((status: string) => {
    if (open === 'publish') return;
    if (status === 'success') toast('Published.');
    if (status === 'error') toastError('The app was not published. Press Publish to see why');
  });
  useEffect(() => tellIfClosed(publish.status), [publish.status]);
  const building = publish.isPending || latest?.status === 'building';

  return (
    <>
      <Button icon={Share2} className="max-lg:px-2" onClick={() => setOpen('share')}>
        <span className="max-lg:sr-only">Share</span>
      </Button>
      <Button variant="primary" icon={Rocket} onClick={() => setOpen('publish')}>
        {building ? 'Publishing…' : 'Publish'}
      </Button>
      <Suspense>
        {open === 'share' && <ShareDialog onClose={close} />}
        {open === 'publish' && (
          <PublishDialog building={building} error={publish.error} onPublish={() => publish.mutate()} onClose={close} />
        )}
      </Suspense>
    </>
  );
}
