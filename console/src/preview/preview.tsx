import { useQuery, type UseMutationResult } from '@tanstack/react-query';
import { AppWindow, CircleAlert, ExternalLink, Monitor, RotateCw, Smartphone, Tablet } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { byId, client, data, useAction, useFeed, type Schemas } from '../api';
import { reloadApp } from '../apps/queries';
import { Button, confirm, Empty, ErrorNote, Form, IconButton, Progress, useStore } from '../ui';
import { useWorkspace } from '../workspace/context';
import { loads, reloadPreview } from './reload';

type Sandbox = Schemas['Sandbox'];

const DEVICES = [
  { label: 'Full width', icon: Monitor, width: undefined },
  { label: 'Tablet width', icon: Tablet, width: 768 },
  { label: 'Phone width', icon: Smartphone, width: 390 },
];
/** All but taking the console's own page elsewhere. */
const FRAME_POWERS =
  'allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads allow-pointer-lock';

/** Of a whole URL, only what follows the host counts. */
function pathFrom(typed: string): string {
  const url = new URL(typed.trim().replace(/^(https?:\/\/[^/]*)?[/\\]*/i, '/'), location.origin);
  return url.pathname + url.search + url.hash;
}

/** A private preview's URL is good for one minute. */
async function entryUrl(sandbox: Sandbox, port: number, path: string): Promise<string> {
  if (sandbox.visibility === 'public') return `${sandbox.preview_urls[port]}${path}`;
  const [route, fragment] = path.split(/(?=#)/);
  const body = { port, path: route };
  const { url } = await data(client.POST('/v1/sandboxes/{id}/preview-access', { ...byId(sandbox.id), body }));
  return url + (fragment ?? '');
}

/** No event tells of a port that has begun to listen. */
function useLookForPorts(): UseMutationResult<void, Error, void> {
  const { app } = useWorkspace();
  return useAction(() => reloadApp(app.path), { quiet: true });
}

function PortPicker({ port, onChange }: { port: number; onChange: (port: number) => void }): ReactNode {
  const { app, sandbox } = useWorkspace();
  const ports = [...new Set([port, ...sandbox.ports, ...sandbox.listening_ports])].sort((a, b) => a - b);
  const choose = useAction(async (chosen: number) => {
    if (!sandbox.ports.includes(chosen)) {
      const who = sandbox.visibility === 'public' ? 'Anyone who has its URL' : 'Everyone in this account';
      const question = {
        title: `Open port ${chosen}?`,
        body: `${who} can then reach it.`,
        action: 'Open',
        danger: false,
      };
      if (!(await confirm(question))) return;
      await client.PATCH('/v1/sandboxes/{id}', { ...byId(sandbox.id), body: { ports: [...sandbox.ports, chosen] } });
      await reloadApp(app.path);
    }
    onChange(chosen);
  });
  const look = useLookForPorts();

  return (
    <select
      aria-label="Port"
      value={port}
      onFocus={() => look.mutate()}
      onPointerEnter={() => look.mutate()}
      onChange={(event) => choose.mutate(Number(event.target.value))}
      className="field-sizing-content h-7 rounded-md bg-subtle pl-1.5 text-xs font-medium text-muted"
    >
      {ports.map((one) => (
        <option key={one} value={one}>
          {sandbox.ports.includes(one) ? one : `${one} (closed)`}
        </option>
      ))}
    </select>
  );
}

function Frame({ port, path, width }: { port: number; path: string; width?: number }): ReactNode {
  const { sandbox } = useWorkspace();
  const load = useStore(loads);
  const [loaded, setLoaded] = useState(0);
  const entry = useQuery({
    queryKey: ['preview', sandbox.id, sandbox.visibility, port, path, load],
    queryFn: () => entryUrl(sandbox, port, path),
    staleTime: Infinity,
    gcTime: 0,
  });

  return (
    <div className="relative flex min-h-0 grow justify-center bg-subtle">
      {loaded !== entry.dataUpdatedAt || entry.isPending ? (
        <Progress label="Loading the preview" className="absolute inset-x-0 top-0 h-0.5!" />
      ) : null}
      <ErrorNote error={entry.error} retry={reloadPreview} className="m-auto" />
      {entry.data && (
        <iframe
          key={entry.dataUpdatedAt}
          title="Preview"
          src={entry.data}
          sandbox={FRAME_POWERS}
          allow="clipboard-write; fullscreen"
          onLoad={() => setLoaded(entry.dataUpdatedAt)}
          style={{ maxWidth: width }}
          className={width ? 'my-3 box-content w-full rounded-xl border bg-white shadow-float' : 'w-full bg-white'}
        />
      )}
    </div>
  );
}

export function Preview({ hidden }: { hidden: boolean }): ReactNode {
  const { sandbox, openPane } = useWorkspace();
  const look = useLookForPorts();
  const [chosenPort, setPort] = useState<number>();
  const [path, setPath] = useState('/');
  const [width, setWidth] = useState<number>();
  const failed = useRef(false);
  const port = chosenPort ?? sandbox.preview.port;
  const isMain = port === sandbox.preview.port;
  const origin = isMain ? sandbox.preview.url : (sandbox.preview_urls[port] as string | undefined);
  const trouble =
    sandbox.manifest_error ??
    (isMain && sandbox.preview.status === 'error' && (sandbox.preview.error_message ?? 'The app does not answer.'));
  const openTab = useAction(async () => open(await entryUrl(sandbox, port, path), '_blank', 'noopener'));

  // Not every app reloads by itself, and none does from an error page.
  useFeed(({ type, sandbox_id }) => {
    if (sandbox_id !== sandbox.id) return;
    if (type === 'task.completed' || (type === 'preview.health.ok' && failed.current)) reloadPreview();
    if (type.startsWith('preview.health.')) failed.current = type === 'preview.health.failed';
  });

  return (
    <div hidden={hidden} className="flex min-h-0 grow flex-col">
      <div className="flex h-11 shrink-0 items-center gap-1 border-b px-1.5">
        <div role="group" aria-label="Device" className="flex flex-1 gap-0.5 max-md:hidden">
          {DEVICES.map((device) => (
            <IconButton
              key={device.label}
              icon={device.icon}
              label={device.label}
              aria-pressed={width === device.width}
              onClick={() => setWidth(device.width)}
            />
          ))}
        </div>
        <Form
          unguarded
          onSubmit={({ address = '' }) => {
            setPath(pathFrom(address));
            reloadPreview();
          }}
          className="flex h-8 min-w-0 flex-2 items-center gap-1 rounded-lg bg-subtle px-0.5 outline-accent has-[input:focus]:outline-2 md:max-w-lg"
        >
          <PortPicker port={port} onChange={setPort} />
          <input
            key={path}
            name="address"
            aria-label="Address"
            defaultValue={path}
            autoCapitalize="none"
            spellCheck={false}
            className="w-0 grow border-l border-line-strong px-2 text-base outline-none sm:text-sm"
          />
          <IconButton icon={RotateCw} label="Reload the preview" size="sm" onClick={reloadPreview} />
        </Form>
        <div className="flex justify-end md:flex-1">
          <IconButton
            icon={ExternalLink}
            label="Open in a new tab"
            disabled={!origin}
            onClick={() => openTab.mutate()}
          />
        </div>
      </div>
      {trouble && (
        <div role="status" className="flex items-center gap-2 border-b bg-warn-soft py-1.5 pr-1.5 pl-3">
          <CircleAlert className="text-warn" />
          <p className="line-clamp-2 grow text-warn wrap-anywhere">{trouble}</p>
          <Button size="sm" onClick={() => openPane('activity')}>
            See the logs
          </Button>
        </div>
      )}
      {sandbox.mounts && !sandbox.listening_ports.includes(port) ? (
        <Empty
          icon={AppWindow}
          title={`Nothing listens on port ${port}`}
          action={
            <Button busy={look.isPending} onClick={() => look.mutate()}>
              Look again
            </Button>
          }
        >
          Start a server with <code>sbx run</code>, or pick another port above.
        </Empty>
      ) : origin ? (
        <Frame port={port} path={path} width={width} />
      ) : (
        <Empty icon={AppWindow} title="Nothing to preview yet">
          This app has no web process. Ask the agent for one, or pick another port above.
        </Empty>
      )}
    </div>
  );
}
