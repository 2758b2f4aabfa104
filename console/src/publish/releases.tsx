import { Package, Rocket, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { byId, client, useAction, type Schemas } from '../api';
import { Badge, Button, confirm, Empty, Loaded, toast, type Tone } from '../ui';
import { Ago, Output, Row, Rows, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { useReleases } from './queries';

type Release = Schemas['Release'];

const STATES: Record<Release['status'], [string, Tone]> = {
  building: ['Building', 'accent'],
  live: ['Live', 'good'],
  ready: ['Kept', 'neutral'],
  failed: ['Failed', 'bad'],
  removed: ['Removed', 'neutral'],
};

export function ReleaseLog({ release }: { release: Release }): ReactNode {
  if (!release.log) return null;
  return (
    <details>
      <summary className="mb-1 text-xs text-muted">Build log</summary>
      <Output label={`Log of release ${release.number}`}>{release.log}</Output>
    </details>
  );
}

function RollBack({ release }: { release: Release }): ReactNode {
  const { app } = useWorkspace();
  const serve = useAction(
    () => client.POST('/v1/apps/{id}/rollback', { ...byId(app.id), body: { release_id: release.id } }),
    {
      refresh: ['/v1/apps'],
      onDone: () => toast(`Release ${release.number} is live.`),
    },
  );
  async function ask(): Promise<void> {
    const body = "Visitors get this release's code. The app's production data stays as it is.";
    if (await confirm({ title: `Serve release ${release.number}?`, body, action: 'Roll back', danger: false }))
      serve.mutate();
  }
  return (
    <Button
      size="sm"
      icon={Undo2}
      aria-label={`Roll back to release ${release.number}`}
      busy={serve.isPending}
      onClick={ask}
    >
      Roll back
    </Button>
  );
}

export function Releases(): ReactNode {
  const { app } = useWorkspace();
  const withdraw = useAction(() => client.DELETE('/v1/apps/{id}/publish', byId(app.id)), { refresh: ['/v1/apps'] });
  async function ask(): Promise<void> {
    const body = 'Its address stops answering. Its releases and data are kept.';
    if (await confirm({ title: `Take ${app.name} offline?`, body, action: 'Unpublish' })) withdraw.mutate();
  }
  return (
    <Section
      title="Releases"
      hint={
        app.url ? (
          <a href={app.url} target="_blank" rel="noreferrer" className="link wrap-anywhere">
            {app.url}
          </a>
        ) : (
          'The app is not published.'
        )
      }
      actions={
        app.url && (
          <Button busy={withdraw.isPending} onClick={ask}>
            Unpublish
          </Button>
        )
      }
    >
      <Loaded query={useReleases()}>
        {({ releases }) => (
          <Rows
            items={releases}
            empty={
              <Empty icon={Rocket} title="No releases yet">
                Press Publish to put the app at an address of its own.
              </Empty>
            }
          >
            {(release) => (
              <Row
                key={release.id}
                icon={Package}
                title={`Release ${release.number}`}
                badge={<Badge tone={STATES[release.status][1]}>{STATES[release.status][0]}</Badge>}
                detail={release.error_message ?? <Ago time={release.created_at} />}
                actions={release.status === 'ready' && <RollBack release={release} />}
              >
                {release.log && <ReleaseLog release={release} />}
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
