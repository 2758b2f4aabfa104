import clsx from 'clsx';
import { AppWindow, Ellipsis, MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { PANES } from '../screens';
import { Menu, MenuItem, TAB_CLASS } from '../ui';
import { useWorkspace } from './context';

export const CHAT = { id: 'chat', label: 'Chat', icon: MessageSquare };
export const PREVIEW = { id: 'preview', label: 'Preview', icon: AppWindow };

const PANES_IN_BAR = 3;
const BAR_ITEM =
  'flex h-13 min-w-0 flex-1 flex-col items-center justify-center gap-1 text-[11px] font-medium text-muted -outline-offset-2 aria-[current]:text-accent';

/** As its room shrinks, the tabs lose their icons, and then have only those. */
export function PaneTabs({ shown }: { shown: string }): ReactNode {
  const { path } = useWorkspace().app;
  return (
    <nav aria-label="Workspace" className="@container flex min-w-76 grow gap-0.5">
      {[PREVIEW, ...PANES].map(({ id, label, icon: Icon }) => (
        <Link
          key={id}
          href={`${path}/${id}`}
          title={label}
          aria-current={id === shown ? 'page' : undefined}
          className={TAB_CLASS}
        >
          <Icon className={clsx(id !== shown && '@min-[38rem]:@max-[47rem]:hidden')} />
          <span className={id === shown ? '@max-[23rem]:sr-only' : '@max-[38rem]:sr-only'}>{label}</span>
        </Link>
      ))}
    </nav>
  );
}

/** At the bottom of a phone's screen. */
export function PaneBar({ shown }: { shown: string }): ReactNode {
  const { app, openPane } = useWorkspace();
  const others = PANES.slice(PANES_IN_BAR);
  const more = (
    <button type="button" aria-current={others.some(({ id }) => id === shown) || undefined} className={BAR_ITEM}>
      <Ellipsis className="size-4.5" />
      More
    </button>
  );
  return (
    <nav aria-label="Workspace" className="flex shrink-0 border-t bg-surface px-1.5 pb-[env(safe-area-inset-bottom)]">
      {[CHAT, PREVIEW, ...PANES.slice(0, PANES_IN_BAR)].map(({ id, label, icon: Icon }) => (
        <Link key={id} href={`${app.path}/${id}`} aria-current={id === shown ? 'page' : undefined} className={BAR_ITEM}>
          <Icon className="size-4.5" />
          {label}
        </Link>
      ))}
      <Menu trigger={more}>
        {others.map(({ id, label, icon }) => (
          <MenuItem key={id} icon={icon} onSelect={() => openPane(id)}>
            {label}
          </MenuItem>
        ))}
      </Menu>
    </nav>
  );
}
