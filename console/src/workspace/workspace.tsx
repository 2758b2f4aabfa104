import clsx from 'clsx';
import { AppWindow, ChevronDown, MessageSquare, Power } from 'lucide-react';
import { Suspense, useCallback, useMemo, useState, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useAction, type Schemas } from '../api';
import { startSandbox } from '../apps/create';
import { AppMenu } from '../apps/menu';
import { reloadApp, useApp, type App } from '../apps/queries';
import { StateBadge } from '../apps/state';
import { Chat } from '../chat/chat';
import { refreshChat } from '../chat/send';
import { useShownThread } from '../chat/threads';
import { Preview } from '../preview/preview';
import { ShareButton } from '../preview/share';
import { PANES, WORKSPACE_ACTIONS } from '../screens';
import { AccountMenu } from '../shell/account';
import { NotFound } from '../shell/routes';
import { Boundary, Button, Empty, Loaded, Spinner, TAB_CLASS, usePhone } from '../ui';
import { WorkspaceContext, type Workspace as Context } from './context';
import { Splitter, useChatWidth } from './splitter';

const CHAT = { id: 'chat', label: 'Chat', icon: MessageSquare };
const PREVIEW = { id: 'preview', label: 'Preview', icon: AppWindow };

function Nav({ appId, shown, phone }: { appId: string; shown: string; phone: boolean }): ReactNode {
  return (
    <nav
      aria-label="Workspace"
      className={clsx(
        'flex shrink-0',
        phone ? 'border-t bg-surface px-1.5 pb-[env(safe-area-inset-bottom)]' : 'gap-0.5',
      )}
    >
      {[...(phone ? [CHAT] : []), PREVIEW, ...PANES].map(({ id, label, icon: Icon }) => (
        <Link
          key={id}
          href={`/apps/${appId}/${id}`}
          title={label}
          aria-current={id === shown ? 'page' : undefined}
          className={
            phone
              ? 'flex h-13 min-w-0 flex-auto flex-col items-center justify-center gap-1 text-[10px] font-medium text-muted -outline-offset-2 aria-[current]:text-accent'
              : TAB_CLASS
          }
        >
          <Icon className={clsx(phone && 'size-4.5')} />
          <span className={clsx(!phone && (id === shown ? 'max-lg:sr-only' : 'max-[87rem]:sr-only'))}>{label}</span>
        </Link>
      ))}
    </nav>
  );
}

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
    (id, query) => navigate(`/apps/${app.id}/${id}${query ? `?${new URLSearchParams(query)}` : ''}`),
    [app.id, navigate],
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
        {!phone && (
          <div className="grow">
            <Nav appId={app.id} shown={shown} phone={false} />
          </div>
        )}
        <ShareButton />
        {WORKSPACE_ACTIONS.map((Action, index) => (
          <Suspense key={index}>
            <Action />
          </Suspense>
        ))}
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
          {previewed && <Preview hidden={shown !== PREVIEW.id} />}
          {screen && (
            <Boundary key={screen.id}>
              <screen.component />
            </Boundary>
          )}
        </section>
      </main>
      {phone && <Nav appId={app.id} shown={shown} phone />}
    </WorkspaceContext>
  );
}

function Unstarted({ app }: { app: App }): ReactNode {
  const start = useAction(() => startSandbox(app.id).then(() => reloadApp(app.id)));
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

export default function Workspace({ appId, pane }: { appId: string; pane?: string }): ReactNode {
  return (
    <Loaded query={useApp(appId.toUpperCase())}>
      {(app) => {
        if (!app) return <NotFound title="There is no such app" />;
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
