/** Apps with their sandboxes, and sandboxes of no app, kept fresh by the tenant's events. */
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ApiError, byId, client, data, queries, useFeed, type Schemas } from '../api';

export type App = Schemas['App'] & {
  /** Its page: `/apps/{id}` or `/sandboxes/{id}`. */
  path: string;
  /** It stands for a sandbox that belongs to no app, and has that one's id. No route of apps knows it. */
  bare?: boolean;
};

const LIST_KEY = ['get', '/v1/apps', 'whole'];
const GATHER_MS = 40;
/** Beyond this many changed apps, the whole list costs less than each of them. */
const MOST_FETCHED_SINGLY = 12;

const keyOf = (path: string): unknown[] => ['get', '/v1/apps/{id}', path, 'whole'];

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

function fromApp(app: Schemas['App']): App {
  return { ...app, path: `/apps/${app.id}` };
}

function fromSandbox(sandbox: Schemas['Sandbox']): App {
  const { id, created_at, updated_at, external_project_id = '', mounts } = sandbox;
  return {
    id,
    path: `/sandboxes/${id}`,
    bare: true,
    name: mounts?.[0]?.path.split('/').pop() || external_project_id || `Sandbox ${id.slice(-4)}`,
    description: id,
    tags: [],
    created_at,
    updated_at,
    current_sandbox: sandbox,
  };
}

function fetchSandbox(id: string): Promise<Schemas['Sandbox'] | undefined> {
  return data(client.GET('/v1/sandboxes/{id}', byId(id))).catch(unlessMissing);
}

async function fetchApp(path: string): Promise<App | null> {
  const [, kind, id = ''] = path.split('/');
  if (kind === 'sandboxes') return fetchSandbox(id).then((sandbox) => (sandbox ? fromSandbox(sandbox) : null));
  const app = await data(client.GET('/v1/apps/{id}', byId(id))).catch(unlessMissing);
  if (app?.current_sandbox_id) app.current_sandbox = await fetchSandbox(app.current_sandbox_id);
  return app ? fromApp(app) : null;
}

async function allPages<Page extends { next_cursor?: string }>(
  get: (cursor?: string) => Promise<{ data?: Page }>,
): Promise<Page[]> {
  const pages: Page[] = [];
  do pages.push(await data(get(pages.at(-1)?.next_cursor)));
  while (pages.at(-1)?.next_cursor);
  return pages;
}

async function fetchApps(): Promise<App[]> {
  const [apps, sandboxes] = await Promise.all([
    allPages((cursor) => client.GET('/v1/apps', { params: { query: { cursor } } })),
    allPages((cursor) => client.GET('/v1/sandboxes', { params: { query: { app: 'none', limit: 200, cursor } } })),
  ]);
  return [
    ...apps.flatMap((page) => page.apps.map(fromApp)),
    ...sandboxes.flatMap((page) => page.sandboxes.map(fromSandbox)),
  ].sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
}

export function useApps(): UseQueryResult<App[]> {
  return useQuery({ queryKey: LIST_KEY, queryFn: fetchApps });
}

/** Its data is null if there is no such app. */
export function useApp(path: string): UseQueryResult<App | null> {
  return useQuery({
    queryKey: keyOf(path),
    queryFn: () => fetchApp(path),
    placeholderData: () => queries.getQueryData<App[]>(LIST_KEY)?.find((app) => app.path === path),
  });
}

/** The app that a bare sandbox has come to belong to. */
export function adopterOf(app: App): string | undefined {
  return app.bare ? app.current_sandbox?.app_id : undefined;
}

let reloads = 0;
/** For each app, the number of the reload that is shown. */
const shown = new Map<string, number>();

export async function reloadApp(path: string): Promise<void> {
  const number = ++reloads;
  const app = await fetchApp(path);
  // A fetch that began earlier would put back what it saw.
  await Promise.all(
    [keyOf(path), LIST_KEY]
      .filter((queryKey) => queries.isFetching({ queryKey }))
      .map((queryKey) => queries.cancelQueries({ queryKey }).then(() => queries.refetchQueries({ queryKey }))),
  );
  if (number < (shown.get(path) ?? 0)) return;
  shown.set(path, number);
  queries.setQueryData(keyOf(path), app);
  queries.setQueryData<App[]>(LIST_KEY, (apps) => {
    if (!app || adopterOf(app)) return apps?.filter((other) => other.path !== path);
    if (!apps?.some((other) => other.path === path)) return apps && [app, ...apps];
    return apps.map((other) => (other.path === path ? app : other));
  });
}

const changed = new Set<string>();
let reloading = false;

async function reloadChanged(): Promise<void> {
  reloading = true;
  while (changed.size > 0) {
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    const paths = [...changed];
    changed.clear();
    const all = (): Promise<void> =>
      queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey.at(-1) === 'whole' });
    await (paths.length > MOST_FETCHED_SINGLY ? all() : Promise.all(paths.map(reloadApp)).catch(all));
  }
  reloading = false;
}

export function useLiveApps(): void {
  useFeed(({ type, app_id, sandbox_id }) => {
    if (app_id) changed.add(`/apps/${app_id}`);
    if (sandbox_id && (!app_id || type === 'sandbox.adopted')) changed.add(`/sandboxes/${sandbox_id}`);
    if (!reloading) void reloadChanged();
  });
}
