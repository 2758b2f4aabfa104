/** Apps with their sandboxes, kept fresh by the tenant's events. */
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ApiError, byId, client, data, queries, useFeed, type Schemas } from '../api';

export type App = Schemas['App'];

const LIST_KEY = ['get', '/v1/apps', 'whole'];
const GATHER_MS = 40;
/** Beyond this many changed apps, the whole list costs less than each of them. */
const MOST_FETCHED_SINGLY = 12;

const keyOf = (id: string): unknown[] => ['get', '/v1/apps/{id}', byId(id), 'whole'];

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

async function fetchApp(id: string): Promise<App | null> {
  const app = await data(client.GET('/v1/apps/{id}', byId(id))).catch(unlessMissing);
  if (!app?.current_sandbox_id) return app ?? null;
  const sandbox = await data(client.GET('/v1/sandboxes/{id}', byId(app.current_sandbox_id))).catch(unlessMissing);
  return { ...app, current_sandbox: sandbox };
}

async function fetchApps(): Promise<App[]> {
  const apps: App[] = [];
  let cursor: string | undefined;
  do {
    const page = await data(client.GET('/v1/apps', { params: { query: { cursor } } }));
    apps.push(...page.apps);
    cursor = page.next_cursor;
  } while (cursor);
  return apps;
}

export function useApps(): UseQueryResult<App[]> {
  return useQuery({ queryKey: LIST_KEY, queryFn: fetchApps });
}

/** Its data is null if there is no such app. */
export function useApp(id: string): UseQueryResult<App | null> {
  return useQuery({
    queryKey: keyOf(id),
    queryFn: () => fetchApp(id),
    placeholderData: () => queries.getQueryData<App[]>(LIST_KEY)?.find((app) => app.id === id),
  });
}

let reloads = 0;
/** For each app, the number of the reload that is shown. */
const shown = new Map<string, number>();

export async function reloadApp(id: string): Promise<void> {
  const number = ++reloads;
  const app = await fetchApp(id);
  // A fetch that began earlier would put back what it saw.
  await Promise.all(
    [keyOf(id), LIST_KEY]
      .filter((queryKey) => queries.isFetching({ queryKey }))
      .map((queryKey) => queries.cancelQueries({ queryKey }).then(() => queries.refetchQueries({ queryKey }))),
  );
  if (number < (shown.get(id) ?? 0)) return;
  shown.set(id, number);
  queries.setQueryData(keyOf(id), app);
  queries.setQueryData<App[]>(LIST_KEY, (apps) => {
    if (!app) return apps?.filter((other) => other.id !== id);
    if (!apps?.some((other) => other.id === id)) return apps && [app, ...apps];
    return apps.map((other) => (other.id === id ? app : other));
  });
}

const changed = new Set<string>();
let reloading = false;

async function reloadChanged(): Promise<void> {
  reloading = true;
  while (changed.size > 0) {
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    const ids = [...changed];
    changed.clear();
    const all = (): Promise<void> =>
      queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey.at(-1) === 'whole' });
    await (ids.length > MOST_FETCHED_SINGLY ? all() : Promise.all(ids.map(reloadApp)).catch(all));
  }
  reloading = false;
}

export function useLiveApps(): void {
  useFeed(({ app_id }) => {
    if (!app_id) return;
    changed.add(app_id);
    if (!reloading) void reloadChanged();
  });
}
