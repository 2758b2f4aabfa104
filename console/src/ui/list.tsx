import clsx from 'clsx';
import { Trash2, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api';
import { Button, IconButton } from './button';
import { confirm } from './dialog';
import { formatAgo } from './format';

/** The scrolling column of a pane made of sections. */
export function Column({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="relative min-h-0 grow overflow-y-auto">
      <div className="mx-auto flex max-w-3xl flex-col gap-8 p-4 md:p-6">{children}</div>
    </div>
  );
}

interface SectionProps {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, hint, actions, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3">
      <div className="flex flex-wrap items-end gap-x-4 gap-y-2">
        <div className="min-w-0 grow basis-56">
          <h2 className="text-base font-semibold">{title}</h2>
          {hint && <p className="mt-0.5 text-muted">{hint}</p>}
        </div>
        {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

interface RowsProps<Item> {
  items: Item[];
  empty: ReactNode;
  /** Gives a Row, with a key. */
  children: (item: Item) => ReactNode;
}

export function Rows<Item>({ items, empty, children }: RowsProps<Item>): ReactNode {
  if (!items.length) return <div className="rounded-xl border border-dashed border-line-strong">{empty}</div>;
  return <ul className="card divide-y">{items.map((item) => children(item))}</ul>;
}

interface RowProps {
  icon: LucideIcon;
  title: ReactNode;
  badge?: ReactNode;
  detail?: ReactNode;
  actions?: ReactNode;
  /** Shown below, at full width. */
  children?: ReactNode;
}

export function Row({ icon: Icon, title, badge, detail, actions, children }: RowProps): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-3.5 py-3">
      <div className="flex min-w-0 grow basis-48 items-center gap-3">
        <span className="grid size-8 shrink-0 place-items-center rounded-lg bg-subtle text-muted">
          <Icon />
        </span>
        <div className="min-w-0">
          <div className="flex flex-wrap items-center gap-x-2 font-medium wrap-anywhere">
            {title}
            {badge}
          </div>
          {detail && <div className="text-xs text-muted wrap-anywhere">{detail}</div>}
        </div>
      </div>
      {actions && <div className="ml-auto flex items-center gap-1">{actions}</div>}
      {children && <div className="flex w-full min-w-0 flex-col gap-2">{children}</div>}
    </li>
  );
}

/** The parts that are there, with a dot between them. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function Ago({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {formatAgo(time)}
    </time>
  );
}

interface RemoveProps {
  name: string;
  verb?: string;
  /** What will be lost. */
  consequence: string;
  remove: () => Promise<unknown>;
  refresh: string;
}

export function RemoveButton({ name, verb = 'Delete', consequence, remove, refresh }: RemoveProps): ReactNode {
  const action = useAction(remove, { refresh: [refresh] });
  async function ask(): Promise<void> {
    if (await confirm({ title: `${verb} ${name}?`, body: consequence, action: verb })) action.mutate();
  }
  return <IconButton icon={Trash2} label={`${verb} ${name}`} busy={action.isPending} onClick={ask} />;
}

interface Pages {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

export function MoreButton({ pages }: { pages: Pages }): ReactNode {
  if (!pages.hasNextPage) return null;
  return (
    <Button className="self-center" busy={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
      Show more
    </Button>
  );
}

/** A strip across a pane. */
export function Notice({ warn, children }: { warn?: boolean; children: ReactNode }): ReactNode {
  return (
    <div
      role={warn ? 'alert' : 'status'}
      className={clsx(
        'flex shrink-0 flex-wrap items-center gap-2 border-b px-3 py-2',
        warn ? 'bg-warn-soft' : 'bg-subtle',
      )}
    >
      {children}
    </div>
  );
}

/** A program's output. */
export function Output({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <pre
      role="log"
      tabIndex={0}
      aria-label={label}
      className="max-h-64 overflow-auto rounded-lg bg-subtle p-3 font-mono text-xs whitespace-pre-wrap wrap-anywhere"
    >
      {children}
    </pre>
  );
}
