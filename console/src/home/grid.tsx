import { Box, Ellipsis, LayoutGrid, Search } from 'lucide-react';
import { memo, useDeferredValue, useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { client } from '../api';
import { AppMenu } from '../apps/menu';
import { useApps, type App } from '../apps/queries';
import { StateBadge } from '../apps/state';
import { Empty, formatAgo, formatBytes, IconButton, Input, Loaded } from '../ui';

const BATCH = 24;

function Picture({ app }: { app: App }): ReactNode {
  const path = app.current_sandbox?.screenshot_url;
  const [broken, setBroken] = useState<string>();
  const hue = [...app.id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  const tint = (turn: number): string => `oklch(0.72 0.13 ${hue + turn} / 0.3)`;

  if (path && path !== broken) {
    return (
      <img
        src={client.link(path)}
        alt=""
        loading="lazy"
        onError={() => setBroken(path)}
        className="size-full object-cover object-top"
      />
    );
  }
  return (
    <div
      aria-hidden
      style={{ background: `linear-gradient(135deg, ${tint(0)}, ${tint(70)})` }}
      className="grid size-full place-items-center text-4xl font-semibold text-ink/60 uppercase"
    >
      {app.bare ? <Box className="size-9" /> : [...app.name][0]}
    </div>
  );
}

const Card = memo(function Card({ app }: { app: App }): ReactNode {
  const sandbox = app.current_sandbox;
  const facts = [
    formatAgo(sandbox?.last_active_at ?? app.updated_at),
    sandbox?.disk?.measured_at && formatBytes(sandbox.disk.total_bytes),
    app.url && 'published',
    app.bare && (sandbox?.mounts ? 'host folder' : 'no app'),
  ];
  return (
    <li className="group relative min-w-0">
      <div className="aspect-16/10 overflow-hidden rounded-xl border bg-subtle transition-shadow group-hover:shadow-float">
        <Picture app={app} />
      </div>
      <div className="mt-2.5 flex items-center gap-1.5 pl-0.5">
        <div className="min-w-0 grow">
          <Link
            href={app.path}
            className="block truncate font-medium outline-none after:absolute after:-inset-1.5 after:rounded-2xl after:outline-accent focus-visible:after:outline-2"
          >
            {app.name}
          </Link>
          <p className="mt-0.5 truncate text-xs text-muted">{facts.filter(Boolean).join(' · ')}</p>
        </div>
        <StateBadge sandbox={sandbox} />
        <AppMenu
          app={app}
          trigger={<IconButton icon={Ellipsis} label={`Actions for ${app.name}`} size="sm" className="relative" />}
        />
      </div>
    </li>
  );
});

/** Draws further cards as the end of the list comes near. */
function Cards({ apps }: { apps: App[] }): ReactNode {
  const [count, setCount] = useState(BATCH);
  const end = useRef<HTMLDivElement>(null);
  const hasMore = count < apps.length;

  useEffect(() => {
    if (!hasMore || !end.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setCount(count + BATCH),
      { rootMargin: '800px' },
    );
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [count, hasMore]);

  return (
    <>
      <ul className="grid grid-cols-[repeat(auto-fill,minmax(16rem,1fr))] gap-x-5 gap-y-7">
        {apps.slice(0, count).map((app) => (
          <Card key={app.id} app={app} />
        ))}
      </ul>
      <div ref={end} />
    </>
  );
}

export function AppGrid(): ReactNode {
  const query = useApps();
  const [search, setSearch] = useState('');
  const wanted = useDeferredValue(search.trim().toLowerCase());
  const all = query.data ?? [];
  const found = all.filter(({ name, description, tags }) =>
    [name, description, ...tags].join(' ').toLowerCase().includes(wanted),
  );

  return (
    <section
      aria-labelledby="apps"
      className="mx-auto flex w-full max-w-7xl grow flex-col rounded-t-3xl border border-b-0 bg-surface p-4 pb-12 sm:p-7"
    >
      <div className="mb-5 flex min-h-9 items-center justify-between gap-4">
        <h2 id="apps" className="shrink-0 text-base font-semibold">
          Your apps {all.length > 0 && <span className="ml-1 font-normal text-muted">{all.length}</span>}
        </h2>
        {all.length > 0 && (
          <div className="relative max-w-56">
            <Search className="pointer-events-none absolute top-2.5 left-2.5 text-muted" />
            <Input
              type="search"
              aria-label="Search apps"
              placeholder="Search"
              value={search}
              onChange={(event) => setSearch(event.target.value)}
              className="pl-8"
            />
          </div>
        )}
      </div>
      <Loaded query={query}>
        {() => {
          if (found.length > 0) return <Cards key={wanted} apps={found} />;
          return all.length > 0 ? (
            <Empty icon={Search} title="No app matches">
              Try a part of its name, or one of its tags.
            </Empty>
          ) : (
            <Empty icon={LayoutGrid} title="No apps yet">
              What you build appears here, and sleeps while nobody uses it.
            </Empty>
          );
        }}
      </Loaded>
    </section>
  );
}
