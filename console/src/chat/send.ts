import { api, byId, client, data, queries, type Schemas } from '../api';
import { nameFrom } from '../apps/create';
import type { Draft } from './draft';

/** Building a whole app often takes longer than the API's default, and here someone can press Stop. */
const TIMEOUT_S = 3600;

export interface Choices {
  agent: string;
  /** Empty for the provider's. */
  model: string;
  permissions: Schemas['Permissions'];
}

export function useAgents(): Schemas['Agent'][] | undefined {
  return api.useQuery('get', '/v1/agents').data?.providers;
}

export function canRun(agent: Schemas['Agent']): boolean {
  return agent.usable && agent.installed_state !== 'not_installed';
}

/** Fetches a sandbox's threads and their lists of tasks again. */
export async function refreshChat(sandboxId: string): Promise<void> {
  const routes = ['/v1/sandboxes/{id}/threads', '/v1/sandboxes/{id}/tasks'];
  await Promise.all(
    routes.map(async (route) => {
      const queryKey = ['get', route, byId(sandboxId)];
      // Invalidation alone would let a first fetch that is under way stand.
      await queries.cancelQueries({ queryKey });
      await queries.invalidateQueries({ queryKey });
    }),
  );
}

export async function sendPrompt(sandboxId: string, threadId: string, { text, images }: Draft): Promise<void> {
  await client.POST('/v1/sandboxes/{id}/tasks', {
    ...byId(sandboxId),
    body: { thread_id: threadId, prompt: text.trim(), images, timeout_s: TIMEOUT_S },
  });
}

/** Resolves with the id of a new thread that has this prompt. */
export async function startThread(sandboxId: string, choices: Choices, draft: Draft): Promise<string> {
  const body = { ...choices, title: nameFrom(draft.text) };
  const thread = await data(client.POST('/v1/sandboxes/{id}/threads', { ...byId(sandboxId), body }));
  try {
    await sendPrompt(sandboxId, thread.id, draft);
  } catch (error) {
    await client.DELETE('/v1/sandboxes/{id}/threads/{thread}', {
      params: { path: { id: sandboxId, thread: thread.id } },
    });
    throw error;
  }
  return thread.id;
}
