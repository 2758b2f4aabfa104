import clsx from 'clsx';
import type { ReactNode } from 'react';
import { Link, Redirect, useLocation } from 'wouter';
import { useCan, type Schemas } from '../api';
import type { Screen } from '../screens';
import { TAB_CLASS } from './tabs';

export type Topic = Screen & { scope?: Schemas['Scope'] };

function reveal(link: HTMLElement | null): void {
  link?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

/** A page of topics, with those that the caller may use listed beside it. */
export function TopicPage({ title, topics }: { title: string; topics: Topic[] }): ReactNode {
  const [location] = useLocation();
  const granted = { read: true, write: true, admin: useCan('admin'), operator: useCan('operator') };
  const allowed = topics.filter(({ scope = 'write' }) => granted[scope]);
  const current = allowed.find(({ id }) => location === `/${id}`);
  if (!current) return <Redirect to={`/${allowed[0]?.id}`} replace />;

  return (
    <div className="mx-auto grid w-full max-w-5xl grid-cols-1 gap-x-10 gap-y-4 px-4 py-4 md:grid-cols-[12rem_minmax(0,1fr)] md:gap-y-6 md:py-8">
      <h1 className="text-2xl font-semibold tracking-tight md:col-span-2 md:px-2.5">{title}</h1>
      <nav
        aria-label={title}
        className="flex gap-0.5 overflow-x-auto [scrollbar-width:none] max-md:-mx-4 max-md:border-b max-md:px-4 max-md:pb-2 md:flex-col"
      >
        {allowed.map(({ id, label, icon: Icon }) => (
          <Link
            key={id}
            href={`/${id}`}
            ref={id === current.id ? reveal : undefined}
            aria-current={id === current.id ? 'page' : undefined}
            className={clsx(TAB_CLASS, 'gap-2 md:h-9')}
          >
            <Icon />
            {label}
          </Link>
        ))}
      </nav>
      <div className="flex min-w-0 flex-col gap-10">
        <current.component />
      </div>
    </div>
  );
}
