import { ExternalLink, Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { NeedsApp } from '../apps/adopt';
import { Button, buttonClass, CopyField, Dialog, DialogActions, ErrorNote, formatAgo, Progress } from '../ui';
import { useWorkspace } from '../workspace/context';
import { useReleases } from './queries';
import { ReleaseLog } from './releases';

interface PublishProps {
  building: boolean;
  error: unknown;
  onPublish: () => void;
  onClose: () => void;
}

export default function PublishDialog({ building, error, onPublish, onClose }: PublishProps): ReactNode {
  const { app, openPane } = useWorkspace();
  const releases = useReleases().data?.releases ?? [];
  const [latest] = releases;
  const live = releases.find(({ status }) => status === 'live');
  const failed = !building && latest?.status === 'failed' ? latest : undefined;

  if (app.bare) {
    return (
      <Dialog title="Publish" onClose={onClose}>
        <NeedsApp app={app} icon={Rocket} title="Only an app can be published" />
      </Dialog>
    );
  }
  return (
    <Dialog
      title={live ? 'Your app is live' : 'Publish your app'}
      description={
        live
          ? `Release ${live.number}, published ${formatAgo(live.created_at)}. Visitors see your later changes once you update it.`
          : 'It is built for production and gets a public address that never changes. You can keep editing without touching it.'
      }
      onClose={onClose}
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
      <ErrorNote error={error ?? failed?.error_message} />
      {failed && <ReleaseLog release={failed} />}
      <DialogActions>
        <Button
          variant="ghost"
          className="mr-auto -ml-2"
          onClick={() => {
            onClose();
            openPane('versions', { tab: 'releases' });
          }}
        >
          Releases and domains
        </Button>
        <Button variant="primary" busy={building} onClick={onPublish}>
          {live ? 'Update' : 'Publish now'}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
