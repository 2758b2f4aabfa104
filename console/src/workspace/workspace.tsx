import { ChevronDown, Power } from 'lucide-react';
import { useCallback, useEffect, useMemo, useState, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useAction, type Schemas } from '../api';
import { startSandbox } from '../apps/create';
import { AppMenu } from '../apps/menu';
import { adopterOf, reloadApp, useApp, type App } from '../apps/queries';
import { StateBadge } from '../apps/state';
import { Chat } from '../chat/chat';
import { refreshChat } from '../chat/send';
import { useShownThread } from '../chat/threads';
import { Preview } from '../preview/preview';
import { PANES } from '../screens';
import { AccountMenu } from '../shell/account';
import { NotFound } from '../shell/routes';
import { Boundary, Button, Empty, Loaded, Spinner, usePhone } from '../ui';
import { Actions } from './actions';
import { WorkspaceContext, type Workspace as Context } from './context';
import { moveWorkspace } from './move';
import { CHAT, PaneBar, PaneTabs, PREVIEW } from './nav';
import { Splitter, useChatWidth } from './splitter';

function Header({ app, width, children }: { app: App; width?: string; children?: ReactNode }): ReactNode {
  const trigger = (
    <button
      type="button"
      className="flex h-8 min-w-0 items-center gap-1 rounded-lg px-1.5 font-semibold hover:bg-subtle"
    >
      <span className="truncate">{app.name}</span>
      <ChevronDown className="size-3.5 text-muted" />
    </button>
  );
  return (
    <header className="flex h-13 shrink-0 items-center gap-1.5 pr-2 [&>button]:h-8">
      <title>{`${app.current_sandbox?.needs_decision ? '● ' : ''}${app.name} · sandboxd`}</title>
      <div style={{ width }} className="flex min-w-0 items-center gap-1.5 pl-3 max-md:grow">
        <Link href="/" aria-label="All apps" title="All apps" className="shrink-0 rounded-lg">
          <img src="/icon.svg" alt="" className="size-6" />
        </Link>
        <h1 className="flex min-w-0">
          <AppMenu app={app} trigger={trigger} align="start" />
        </h1>
        <span className="flex max-sm:hidden">
          <StateBadge sandbox={app.current_sandbox} />
        </span>
      </div>
      {children ?? <span className="grow" />}
      <AccountMenu />
    </header>
  );
}

function Bench({ app, sandbox, pane = CHAT.id }: { app: App; sandbox: Schemas['Sandbox']; pane?: string }): ReactNode {
  const [, navigate] = useLocation();
  const phone = usePhone();
  const width = useChatWidth();
  const [threadId, showThread] = useShownThread(app.id, sandbox.id);
  const screen = PANES.find(({ id }) => id === pane);
  const shown = screen?.id ?? (phone && pane !== PREVIEW.id ? CHAT.id : PREVIEW.id);
  // Loading the preview wakes the sandbox, so it waits until it is looked at. Then it keeps its state.
  const [previewed, setPreviewed] = useState(false);
  if (shown === PREVIEW.id && !previewed) setPreviewed(true);

  const openPane = useCallback<Context['openPane']>(
    (id, query) => navigate(`${app.path}/${id}${query ? `?${new URLSearchParams(query)}` : ''}`),
    [app.path, navigate],
  );
  const context = useMemo<Context>(() => {
    function openThread(id: string): void {
      showThread(id);
      void refreshChat(sandbox.id);
      if (phone) openPane(CHAT.id);
    }
    return { app, sandbox, threadId, openThread, openPane };
  }, [app, sandbox, threadId, showThread, openPane, phone]);

  return (
    <WorkspaceContext value={context}>
      <Header app={app} width={phone ? undefined : width}>
        {!phone && <PaneTabs shown={shown} />}
        <Actions />
      </Header>
      <main className="flex min-h-0 grow md:pr-2 md:pb-2">
        <section
          aria-label="Chat"
          hidden={phone && shown !== CHAT.id}
          style={{ width: phone ? '100%' : width }}
          className="flex min-w-0 shrink-0 flex-col"
        >
          <Chat onShow={showThread} />
        </section>
        {!phone && <Splitter />}
        <section
          key={sandbox.id}
          aria-label={screen?.label ?? PREVIEW.label}
          hidden={shown === CHAT.id}
          className="card flex min-w-0 grow basis-0 flex-col overflow-hidden max-md:rounded-none max-md:border-x-0 max-md:border-b-0"
        >
          {sandbox.mounts && (
            <p className="shrink-0 border-b bg-subtle px-3 py-2 text-muted wrap-anywhere">
              This sandbox runs commands for <code className="text-ink">{sandbox.mounts[0]?.path}</code> on the host.
              The terminal reaches that folder; the chat, Files and Review work in the sandbox's own.
            </p>
          )}
          {previewed && <Preview hidden={shown !== PREVIEW.id} />}
          {screen && (
            <Boundary key={screen.id}>
              <screen.component />
            </Boundary>
          )}
        </section>
      </main>
      {phone && <PaneBar shown={shown} />}
    </WorkspaceContext>
  );
}

function Unstarted({ app }: { app: App }): ReactNode {
  const start = useAction(() => startSandbox(app.id).then(() => reloadApp(app.path)));
  const button = (
    <Button variant="primary" busy={start.isPending} onClick={() => start.mutate()}>
      Start a sandbox
    </Button>
  );
  return (
    <>
      <Header app={app} />
      <main className="flex grow">
        {app.current_sandbox ? (
          <Spinner label="Starting the sandbox" />
        ) : (
          <Empty icon={Power} title="This app has no sandbox" action={button}>
            A sandbox holds its code and runs its preview.
          </Empty>
        )}
      </main>
    </>
  );
}

export default function Workspace({ path, pane }: { path: string; pane?: string }): ReactNode {
  const query = useApp(path);
  useEffect(() => {
    const adopter = query.data && adopterOf(query.data);
    if (query.data && adopter) moveWorkspace(query.data, 'apps', adopter);
  }, [query.data]);

  return (
    <Loaded query={query}>
      {(app) => {
        if (!app) return <NotFound title={`There is no such ${path.startsWith('/apps/') ? 'app' : 'sandbox'}`} />;
        const sandbox = app.current_sandbox;
        return (
          <div className="flex h-0 grow flex-col">
            {sandbox && sandbox.status !== 'creating' ? (
              <Bench app={app} sandbox={sandbox} pane={pane} />
            ) : (
              <Unstarted app={app} />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
