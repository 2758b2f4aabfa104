import { useEffect, type ReactNode } from 'react';
import { api, CallerContext, LOGIN_KEY } from '../api';
import { ErrorNote, Spinner } from '../ui';
import { Login } from './login';

/** Where a private preview asked for the visitor to be sent. Any other place is ignored. */
function nextUrl(): string | undefined {
  const next = new URLSearchParams(location.search).get('next') ?? '';
  return next.startsWith('/preview-login?') ? next : undefined;
}

/** Shows its children only to someone who is logged in. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const { data: status, error, refetch } = api.useQuery('get', '/v1/auth/status');
  const next = status?.caller && nextUrl();

  useEffect(() => {
    if (next) location.replace(next);
  }, [next]);

  // All tabs share the cookie, so a login or logout in another is this one's too.
  useEffect(() => {
    const onStorage = ({ key }: StorageEvent): unknown => key === LOGIN_KEY && location.reload();
    addEventListener('storage', onStorage);
    return () => removeEventListener('storage', onStorage);
  }, []);

  if (!status) return <ErrorNote error={error} retry={refetch} className="m-auto max-w-md" />;
  if (!status.caller) return <Login passwordSet={status.password_set} />;
  if (next) return <Spinner label="Opening the preview" />;
  return <CallerContext value={status.caller}>{children}</CallerContext>;
}
