import { byId, client, data, type Schemas } from '../api';
import { reloadApp } from './queries';

/** "Build me a todo app with tags" gives "Todo app". */
export function nameFrom(prompt: string): string {
  const [sentence = ''] = prompt
    .trim()
    .slice(0, 300)
    .split(/[.,:;!?](?:\s|$)|\n/);
  const subject = sentence
    .replace(/^(please )?((build|create|make|write|design|i want|i need)( me)? )?((an?|the) )?/i, '')
    .replace(/ (with|that|which|where|using) .*/i, '');
  const [first = '', ...rest] = [...subject.split(/\s+/, 6).join(' ')].slice(0, 40);
  return (first.toUpperCase() + rest.join('')).trim() || 'New app';
}

/** A preview made here is private until it is shared. */
export async function startSandbox(appId: string): Promise<string> {
  const sandbox = await data(client.POST('/v1/apps/{id}/sandbox', { ...byId(appId), body: { visibility: 'private' } }));
  return sandbox.id;
}

/** Resolves with the id of a running app. If any step fails, `then` included, no app is left. */
export async function createApp(
  body: Schemas['CreateApp'],
  then?: (sandboxId: string) => Promise<unknown>,
): Promise<string> {
  const { id } = await data(client.POST('/v1/apps', { body }));
  try {
    const sandboxId = await startSandbox(id);
    await then?.(sandboxId);
  } catch (error) {
    await client.DELETE('/v1/apps/{id}', byId(id));
    throw error;
  }
  await reloadApp(`/apps/${id}`);
  return id;
}
