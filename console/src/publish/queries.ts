import type { UseQueryResult } from '@tanstack/react-query';
import { api, byId, refresh, useFeed, type Schemas } from '../api';
import { useWorkspace } from '../workspace/context';

const RELEASES = '/v1/apps/{id}/releases';

export function useReleases(): UseQueryResult<{ releases: Schemas['Release'][] }, unknown> {
  const { id, bare } = useWorkspace().app;
  useFeed(({ type, app_id }) => app_id === id && type.startsWith('release.') && void refresh(RELEASES, id));
  return api.useQuery('get', RELEASES, byId(id), { enabled: !bare });
}
