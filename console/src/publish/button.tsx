import { ExternalLink, Rocket } from 'lucide-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { byId, client, refresh, useAction } from '../api';
import {
  Button,
  buttonClass,
  CopyField,
  Dialog,
  DialogActions,
  ErrorNote,
  formatAgo,
  Progress,
  toast,
  toastError,
} from '../ui';
import { useWorkspace } from '../workspace/context';
import { ReleaseLog, useReleases } from './releases';

export default function PublishButton(): ReactNode {
  const { app, openPane } = useWorkspace();
  const [open, setOpen] = useState(false);
  const releases = useReleases().data?.releases ?? [];
  const publish = useAction(
    () => client.POST('/v1/apps/{id}/publish', { ...byId(app.id), body: {} }).finally(() => refresh('/v1/apps')),
    { quiet: true },
  );
  const tellIfClosed = useEffectEvent((status: string) => {
    if (!open && status === 'success') toast('Published.');
    if (!open && status === 'error') toastError('The app was not published. Press Publish to see why');
  });
  useEffect(() => tellIfClosed(publish.status), [publish.status]);
  const [latest] = releases;
  const live = releases.find(({ status }) => status === 'live');
  const building = publish.isPending || latest?.status === 'building';
  const failed = !building && latest?.status === 'failed' ? latest : undefined;

  return (
    <>
      <Button variant="primary" icon={Rocket} className="h-8" onClick={() => setOpen(true)}>
        {building ? 'Publishing…' : 'Publish'}
      </Button>
      {open && (
        <Dialog
          title={live ? 'Your app is live' : 'Publish your app'}
          description={
            live
              ? `Release ${live.number}, published ${formatAgo(live.created_at)}. Visitors see your later changes once you update it.`
              : 'It is built for production and gets a public address that never changes. You can keep editing without touching it.'
          }
          onClose={() => setOpen(false)}
        >
          {app.url && (
            <div className="flex items-center gap-1">
              <CopyField label="Address of the published app" text={app.url} />
              <a href={app.url} target="_blank" rel="noreferrer" className={buttonClass()}>
                Visit <ExternalLink />
              </a>
            </div>
          )}
          {building && (
            <div role="status" className="flex flex-col gap-2 text-muted">
              <Progress label="Publishing" />
              Building the release and checking that it answers. You can close this.
            </div>
          )}
          <ErrorNote error={publish.error ?? failed?.error_message} />
          {failed && <ReleaseLog release={failed} />}
          <DialogActions>
            <Button
              variant="ghost"
              className="mr-auto -ml-2"
              onClick={() => {
                setOpen(false);
                openPane('versions', { tab: 'releases' });
              }}
            >
              Releases and domains
            </Button>
            <Button variant="primary" busy={building} onClick={() => publish.mutate()}>
              {live ? 'Update' : 'Publish now'}
            </Button>
          </DialogActions>
        </Dialog>
      )}
    </>
  );
}
