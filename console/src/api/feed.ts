import { useEffect, useEffectEvent, useState } from 'react';
import { queries, refresh, type Schemas } from './client';
import { follow } from './streams';

export type FeedEvent = Schemas['Event'];

const listeners = new Set<(event: FeedEvent) => void>();

/** Hears the tenant's lifecycle events. All listeners share one connection. */
export function useFeed(listener: (event: FeedEvent) => void): void {
  const tell = useEffectEvent(listener);
  useEffect(() => {
    const entry = (event: FeedEvent): void => tell(event);
    listeners.add(entry);
    return () => void listeners.delete(entry);
  }, []);
}

/** Holds that connection, and says whether it is up. */
export function useFeedConnection(): boolean {
  const [online, setOnline] = useState(true);
  useEffect(() => {
    let resumable = false;
    return follow<FeedEvent>(
      '/v1/events',
      ({ data }) => {
        resumable = true;
        listeners.forEach((listener) => listener(data));
      },
      {
        onOpen: () => {
          setOnline(true);
          // With no event to resume from, what happened before now is not replayed.
          if (resumable) return;
          void refresh('/v1/apps');
          void refresh('/v1/sandboxes/{id}/threads');
          void queries.invalidateQueries({ queryKey: ['get', '/v1/sandboxes/{id}/tasks'] });
        },
        onBreak: () => setOnline(false),
        onError: () => void refresh('/v1/auth/status'),
      },
    );
  }, []);
  return online;
}
