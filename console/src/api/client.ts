import { ApiError, createClient, type paths } from '@sandboxd/client';
import { QueryClient, type Query } from '@tanstack/react-query';
import createHooks from 'openapi-react-query';

export { ApiError, data, type Schemas } from '@sandboxd/client';

export const LOGIN_KEY = 'sandboxd.login';
const TENANT_KEY = 'sandboxd.tenant';

const acting = sessionStorage.getItem(TENANT_KEY);

/** The tenant that the operator acts for on this page, if not their own. */
export function actingTenant(): string | null {
  return acting;
}

/** Loads the home page afresh, so that nothing of the last tenant stays on screen. */
export function actFor(tenant: string | null): void {
  if (tenant) sessionStorage.setItem(TENANT_KEY, tenant);
  else sessionStorage.removeItem(TENANT_KEY);
  location.assign('/');
}

/** What belongs to the user, or to the whole installation, is the same whoever they act for. */
const OWN_PATHS = /^\/v1\/(auth|tenants|audit\/all|usage\/tenants|push)\b/;

async function send(request: Request): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (OWN_PATHS.test(pathname)) request.headers.delete('X-Sandboxd-Tenant');
  const response = await fetch(request);
  const login = response.headers.get('X-Sandboxd-Login');
  if (login) localStorage.setItem(LOGIN_KEY, login);
  if (response.status === 401 && pathname !== '/v1/auth/status') void refresh('/v1/auth/status');
  return response;
}

export const client = createClient({
  baseUrl: location.origin,
  loginId: () => localStorage.getItem(LOGIN_KEY),
  tenant: actingTenant,
  fetch: send,
});

/** `api.useQuery('get', path, init)`, typed by the OpenAPI file. */
export const api = createHooks<paths>(client);

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 5000,
      retry: (failures, error) => failures < 2 && (!(error instanceof ApiError) || error.retryable),
    },
    mutations: { networkMode: 'always' },
  },
});

/** Fetches again what was got from this route and those below it; with `id`, only for that app or sandbox. */
export async function refresh(route: string, id?: string): Promise<void> {
  function predicate({ queryKey }: Query): boolean {
    const [, path, init] = queryKey as [unknown, unknown, { params?: { path?: { id?: string } } }?];
    if (typeof path !== 'string' || (path !== route && !path.startsWith(`${route}/`))) return false;
    return id === undefined || init?.params?.path?.id === id;
  }
  // Invalidation only waits for a first fetch that is under way, and that may have read the state before the change.
  const early = queries
    .getQueryCache()
    .findAll({ predicate, fetchStatus: 'fetching' })
    .filter(({ state }) => state.data === undefined);
  await queries.invalidateQueries({ predicate });
  if (early.length > 0) await queries.invalidateQueries({ predicate: (query) => early.includes(query) });
}

/** The `init` of a route whose only parameter is `{id}`. */
export function byId(id: string): { params: { path: { id: string } } } {
  return { params: { path: { id } } };
}
