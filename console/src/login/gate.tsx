import { Activity, useEffect, useLayoutEffect, useState, type ReactNode } from 'react';
import { actFor, api, CallerContext, LOGIN_KEY, ownerOf, refresh } from '../api';
import { claimPrompts } from '../chat/draft';
import { abandonUnsaved, ErrorNote, Spinner } from '../ui';
import { Login } from './login';

/** Where a private preview asked for the visitor to be sent. Any other place is ignored. */
function nextUrl(): string | undefined {
  const next = new URLSearchParams(location.search).get('next') ?? '';
  return next.startsWith('/preview-login?') ? next : undefined;
}

/**
 * Shows its children only to someone who is logged in. When a login ends they are hidden, with all that was typed in
 * them, until the same user is back. Anyone else gets a fresh page.
 */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const { data: status, error, refetch } = api.useQuery('get', '/v1/auth/status');
  const caller = status?.caller;
  const [user, setUser] = useState(caller);
  const replaced = caller && user && ownerOf(caller) !== ownerOf(user);
  const next = caller && nextUrl();
  if (caller && caller !== user && !replaced) setUser(caller);

  useLayoutEffect(() => caller && claimPrompts(ownerOf(caller)), [caller]);

  useEffect(() => {
    if (next) location.replace(next);
    else if (replaced) {
      abandonUnsaved();
      actFor(null);
    }
  }, [caller, next, replaced]);

  // All tabs share the cookie, so a login or logout in another is this one's too.
  useEffect(() => {
    const onStorage = ({ key }: StorageEvent): unknown => key === LOGIN_KEY && refresh('/v1/auth/status');
    addEventListener('storage', onStorage);
    return () => removeEventListener('storage', onStorage);
  }, []);

  if (!status) return <ErrorNote error={error} retry={refetch} className="m-auto max-w-md" />;
  if (next) return <Spinner label="Opening the preview" />;
  return (
    <>
      {!caller && <Login passwordSet={status.password_set} last={user} />}
      {user && !replaced && (
        <Activity mode={caller ? 'visible' : 'hidden'}>
          <CallerContext value={user}>{children}</CallerContext>
        </Activity>
      )}
    </>
  );
}
