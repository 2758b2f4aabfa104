// Apps for tests.
import { after } from 'node:test';
import { api } from './api.mjs';

const leftovers = [];
after(() => Promise.all(leftovers.map((remove) => remove())));

/** Creates an app and resolves with it and its `path`. It is erased when `t` ends, or the file's tests if `t` is null. */
export async function createApp(t, fields = {}, owner = api) {
  const { body: app } = await owner.post('/v1/apps', { name: 'My App', ...fields }, { expect: 201 });
  const path = `/v1/apps/${app.id}`;
  if (t) t.after(() => owner.delete(path));
  else leftovers.push(() => owner.delete(path));
  return { ...app, path };
}

/** Gives the app its sandbox, and resolves with that one's id. */
export async function startApp(app, fields = {}, owner = api) {
  return (await owner.post(`${app.path}/sandbox`, fields, { expect: 201 })).body.id;
}

/** The types of the app's latest events, oldest first. */
export async function timeline(app, owner = api) {
  return (await owner.get(`${app.path}/events?limit=200`, { expect: 200 })).body.events.map(({ type }) => type).reverse();
}
