import { Camera, Download, Ellipsis, GitFork, RotateCcw, Trash2, Undo2, Upload } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, byId, client, data, refresh, useAction, useFeed, type Schemas } from '../api';
import {
  Badge,
  Button,
  confirm,
  Empty,
  Field,
  formatAgo,
  formatBytes,
  IconButton,
  Input,
  Loaded,
  Menu,
  MenuItem,
  Progress,
  toast,
  toastError,
} from '../ui';
import { download } from '../ui/download';
import { FormButton, FormDialog, Opener } from '../ui/form-dialog';
import { Column, dotted, MoreButton, Row, Rows, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { moveWorkspace } from '../workspace/move';

const OF_APP = '/v1/apps/{id}/snapshots';
const OF_SANDBOX = '/v1/sandboxes/{id}/snapshots';
const LISTS = [OF_APP, OF_SANDBOX];
const PART_BYTES = 8 << 20;

type Snapshot = Schemas['Snapshot'];

function erase(snapshot: string): Promise<unknown> {
  return client.DELETE('/v1/snapshots/{snapshot}', { params: { path: { snapshot } } });
}

/** From a snapshot or, without one, from the app as it is. */
function ForkDialog({ snapshot, onClose }: { snapshot?: Snapshot; onClose: () => void }): ReactNode {
  const { app } = useWorkspace();
  return (
    <FormDialog
      title="Fork into a new app"
      description={`It starts with the files of ${snapshot?.name ?? app.name}. Environment variables are not copied.`}
      action="Fork"
      submit={({ name }) =>
        data(client.POST('/v1/apps/{id}/fork', { ...byId(app.id), body: { name, snapshot_id: snapshot?.id } }))
      }
      onDone={(fork) => {
        if (fork.sandbox_error) toastError(fork.sandbox_error);
        navigate(`/apps/${fork.app.id}`);
      }}
      onClose={onClose}
    >
      <Field label="Name">
        <Input name="name" required defaultValue={`${app.name} copy`} />
      </Field>
    </FormDialog>
  );
}

function ForkSandbox({ id }: { id: string }): ReactNode {
  const fork = useAction(() => data(client.POST('/v1/sandboxes/{id}/fork', { ...byId(id), body: {} })), {
    onDone: (copy) => {
      toast('This is the fork.');
      navigate(`/sandboxes/${copy.id}`);
    },
  });
  return (
    <Button icon={GitFork} busy={fork.isPending} onClick={() => fork.mutate()}>
      Fork
    </Button>
  );
}

function SnapshotRow({ snapshot }: { snapshot: Snapshot }): ReactNode {
  const { app } = useWorkspace();
  const { id, name, kind, status, size_bytes, created_at } = snapshot;
  const [forking, setForking] = useState(false);
  const remove = useAction(() => erase(id), { refresh: LISTS });
  const restore = useAction(
    async () => {
      const init = { ...byId(app.id), body: { snapshot_id: id } };
      if (app.bare) moveWorkspace(app, 'sandboxes', (await data(client.POST('/v1/sandboxes/{id}/restore', init))).id);
      else await client.POST('/v1/apps/{id}/restore', init);
    },
    {
      refresh: ['/v1/apps'],
      onDone: () => toast(`Restored ${name}.`),
    },
  );

  async function askToRestore(): Promise<void> {
    const body =
      "The app's files go back to then, and its preview gets a new address. What is there now is kept as a snapshot, so you can undo this.";
    if (await confirm({ title: `Restore ${name}?`, body, action: 'Restore', danger: false })) restore.mutate();
  }

  async function askToDelete(): Promise<void> {
    if (await confirm({ title: `Delete ${name}?`, body: 'It can no longer be restored.', action: 'Delete' }))
      remove.mutate();
  }

  const ready = status === 'ready';
  return (
    <Row
      icon={kind === 'undo' ? Undo2 : Camera}
      title={name}
      badge={ready ? kind === 'undo' && <Badge>Automatic</Badge> : <Badge tone="accent">{status}</Badge>}
      detail={dotted(formatAgo(created_at), size_bytes !== undefined && formatBytes(size_bytes))}
      actions={
        <>
          <Button
            size="sm"
            icon={RotateCcw}
            aria-label={`Restore ${name}`}
            disabled={!ready}
            busy={restore.isPending}
            onClick={askToRestore}
          >
            Restore
          </Button>
          <Menu trigger={<IconButton icon={Ellipsis} label={`More for ${name}`} busy={remove.isPending} />}>
            {!app.bare && (
              <MenuItem icon={GitFork} disabled={!ready} onSelect={() => setForking(true)}>
                Fork into a new app
              </MenuItem>
            )}
            <MenuItem
              icon={Download}
              disabled={!ready}
              onSelect={() => download(client.link(`/v1/snapshots/${id}/export`))}
            >
              Download
            </MenuItem>
            <MenuItem icon={Trash2} danger onSelect={askToDelete}>
              Delete
            </MenuItem>
          </Menu>
          {forking && <ForkDialog snapshot={snapshot} onClose={() => setForking(false)} />}
        </>
      }
    />
  );
}

function ImportButton(): ReactNode {
  const { app, sandbox } = useWorkspace();
  const picker = useRef<HTMLInputElement>(null);
  const [share, setShare] = useState(0);
  const upload = useAction(
    async (file: File) => {
      const body = {
        name: file.name.replace(/\.tar\.gz$/i, ''),
        size: file.size,
        app_id: app.id,
        disk_mb: sandbox.limits.disk_mb,
      };
      const { id } = await data(client.POST('/v1/snapshots/imports', { body }));
      try {
        for (let offset = 0; offset < file.size; offset += PART_BYTES) {
          setShare(offset / file.size);
          await client.fetch(`/v1/snapshots/${id}/archive`, {
            method: 'PUT',
            query: { offset },
            body: file.slice(offset, offset + PART_BYTES),
          });
        }
      } catch (error) {
        // The server itself drops an import that it refused, or that was abandoned.
        await erase(id).catch(() => undefined);
        throw error;
      }
    },
    { refresh: LISTS },
  );
  if (upload.isPending) return <Progress label="Importing" value={share || undefined} className="w-24 self-center" />;
  return (
    <>
      <Button icon={Upload} title="A snapshot that was downloaded" onClick={() => picker.current?.click()}>
        Import
      </Button>
      <input
        ref={picker}
        type="file"
        accept=".gz"
        hidden
        onChange={({ target }) => target.files?.[0] && upload.mutate(target.files[0])}
      />
    </>
  );
}

export function Snapshots(): ReactNode {
  const { app, sandbox } = useWorkspace();
  const route = app.bare ? OF_SANDBOX : OF_APP;
  const pages = api.useInfiniteQuery('get', route, byId(app.id), {
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
  });
  useFeed(
    ({ type, app_id }) => app_id === sandbox.app_id && type.startsWith('snapshot.') && void refresh(route, app.id),
  );
  return (
    <Column>
      <Section
        title="Snapshots"
        hint="All of the app's files and data at one moment."
        actions={
          <>
            {app.bare ? (
              <ForkSandbox id={app.id} />
            ) : (
              <>
                <ImportButton />
                <Opener button={{ children: 'Fork', icon: GitFork }}>
                  {(close) => <ForkDialog onClose={close} />}
                </Opener>
              </>
            )}
            <FormButton
              button={{ children: 'Take snapshot', icon: Camera }}
              title="Take a snapshot"
              action="Take"
              refresh={LISTS}
              submit={({ name = '' }) =>
                client.POST('/v1/snapshots', { body: { source_sandbox_id: sandbox.id, name: name.trim() } })
              }
            >
              <Field label="Name">
                <Input name="name" required autoComplete="off" placeholder="Before the redesign" />
              </Field>
            </FormButton>
          </>
        }
      >
        <Loaded query={pages}>
          {(loaded) => (
            <Rows
              items={loaded.pages.flatMap((page) => page.snapshots)}
              empty={
                <Empty icon={Camera} title="No snapshots yet">
                  Take one before a big change, to have a way back.
                </Empty>
              }
            >
              {(snapshot) => <SnapshotRow key={snapshot.id} snapshot={snapshot} />}
            </Rows>
          )}
        </Loaded>
        <MoreButton pages={pages} />
      </Section>
    </Column>
  );
}
