import { refresh, useStream, type Schemas } from '../api';
import { useBatch } from '../ui/batch';

export const FILES = '/v1/sandboxes/{id}/files';
export const GIT = '/v1/sandboxes/{id}/git';

/** Keeps what is shown of the sandbox's files and their git status current, for as long as it is awake. */
export function useFileWatch({ id, status }: Schemas['Sandbox']): void {
  const note = useBatch<boolean>(250, (edits) => {
    void refresh(edits.every(Boolean) ? `${FILES}/content` : FILES, id);
    void refresh(GIT, id);
  });
  useStream<{ change?: string }>(status === 'running' ? `/v1/sandboxes/${id}/files/watch?wake=false` : null, (event) =>
    note(event.data.change === 'modified'),
  );
}
