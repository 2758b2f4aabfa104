import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { actFor, client, LOGIN_KEY, useAction, useCaller, useCan } from '../api';
import { erasePrompts, hasPrompts } from '../chat/draft';
import { PAGES } from '../screens';
import {
  abandonUnsaved,
  confirm,
  hasUnsaved,
  Menu,
  MenuChoice,
  MenuItem,
  MenuLabel,
  MenuSeparator,
  theme,
  useStore,
  type Theme,
} from '../ui';

const THEMES: { value: Theme; label: string }[] = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
];

function PageItem({ page }: { page: (typeof PAGES)[number] }): ReactNode {
  const [, navigate] = useLocation();
  if (!useCan(page.scope)) return null;
  return (
    <MenuItem icon={page.icon} onSelect={() => navigate(`~/${page.id}`)}>
      {page.label}
    </MenuItem>
  );
}

export function AccountMenu(): ReactNode {
  const caller = useCaller();
  const name = caller.username ?? 'operator';
  const logOut = useAction(async () => {
    const body = 'What you have typed and not sent or saved is erased.';
    if ((hasUnsaved() || hasPrompts()) && !(await confirm({ title: 'Log out?', body, action: 'Log out' }))) return;
    await client.POST('/v1/auth/logout');
    localStorage.removeItem(LOGIN_KEY);
    erasePrompts();
    abandonUnsaved();
    actFor(null);
  });

  return (
    <Menu
      trigger={
        <button
          type="button"
          aria-label="Account"
          className="size-8 shrink-0 rounded-full border bg-surface text-xs font-semibold uppercase shadow-card hover:bg-subtle"
        >
          {[...name][0]}
        </button>
      }
    >
      <MenuLabel>
        {name} · {caller.tenant}
      </MenuLabel>
      {PAGES.map((page) => (
        <PageItem key={page.id} page={page} />
      ))}
      <MenuSeparator />
      <MenuChoice label="Theme" value={useStore(theme)} options={THEMES} onChange={theme.set} />
      {caller.kind === 'login' && (
        <>
          <MenuSeparator />
          <MenuItem icon={LogOut} onSelect={() => logOut.mutate()}>
            Log out
          </MenuItem>
        </>
      )}
    </Menu>
  );
}
