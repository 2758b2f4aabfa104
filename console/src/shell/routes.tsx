import { Compass } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { Link, Route, Switch } from 'wouter';
import { actFor, actingTenant, useFeedConnection } from '../api';
import { useLiveApps } from '../apps/queries';
import { Home } from '../home/home';
import { PAGES } from '../screens';
import { Boundary, buttonClass, Empty } from '../ui';
import { AccountMenu } from './account';

const Workspace = lazy(() => import('../workspace/workspace'));

function Page({ title, children }: { title?: string; children: ReactNode }): ReactNode {
  return (
    <div className={title ? 'flex grow flex-col' : 'glow flex grow flex-col'}>
      <title>{title ? `${title} · sandboxd` : 'sandboxd'}</title>
      <header className="flex h-14 shrink-0 items-center justify-between px-4">
        <Link href="~/" className="flex items-center gap-2 rounded-lg text-base font-semibold tracking-tight">
          <img src="/icon.svg" alt="" className="size-6" />
          sandboxd
        </Link>
        <AccountMenu />
      </header>
      <main className="flex grow flex-col">
        <Boundary key={title}>{children}</Boundary>
      </main>
    </div>
  );
}

export function NotFound({ title }: { title: string }): ReactNode {
  const home = (
    <Link href="~/" className={buttonClass()}>
      Go to your apps
    </Link>
  );
  return (
    <Page title="Not found">
      <Empty icon={Compass} title={title} action={home}>
        It may have been deleted, or belong to another account.
      </Empty>
    </Page>
  );
}

function Banners(): ReactNode {
  const online = useFeedConnection();
  const tenant = actingTenant();
  const style = 'px-3 py-1 text-center text-xs font-medium';
  return (
    <aside aria-label="Notices" aria-live="polite">
      {!online && (
        <p className={`${style} bg-warn-soft text-warn`}>Reconnecting to the server. Your agents keep working.</p>
      )}
      {tenant && (
        <p className={`${style} bg-accent-soft text-accent`}>
          You are acting for the tenant {tenant}.{' '}
          <button type="button" className="link" onClick={() => actFor(null)}>
            Back to your own
          </button>
        </p>
      )}
    </aside>
  );
}

export function Routes(): ReactNode {
  useLiveApps();
  return (
    <>
      <Banners />
      <Switch>
        <Route path="/">
          <Page>
            <Home />
          </Page>
        </Route>
        {['apps', 'sandboxes'].map((kind) => (
          <Route<{ id: string; pane?: string }> key={kind} path={`/${kind}/:id/:pane?`}>
            {({ id, pane }) => <Workspace key={id} path={`/${kind}/${id.toUpperCase()}`} pane={pane} />}
          </Route>
        ))}
        {PAGES.map(({ id, label, component: Content }) => (
          <Route key={id} path={`/${id}`} nest>
            <Page title={label}>
              <Content />
            </Page>
          </Route>
        ))}
        <Route>
          <NotFound title="There is no such page" />
        </Route>
      </Switch>
    </>
  );
}
