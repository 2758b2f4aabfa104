// Publishing an app, and visiting it.
import assert from 'node:assert/strict';
import { before } from 'node:test';
import { api, eventually, request } from '../../lib/index.mjs';

export const visit = (url, path = '/', edge = process.env.EDGE) => request(edge, path, { headers: { host: new URL(url).host } });
export const publish = async (app, fields = {}, owner = api) => (await owner.post(`${app.path}/publish`, fields, { expect: 201, timeout: 300_000 })).body;
export const statuses = async (app) => (await api.get(`${app.path}/releases`)).body.releases.map(({ status }) => status);

/** Visits from four clients until `work` is done; every visit must succeed. Resolves with their number. */
export async function underLoad(url, work) {
  let running = true;
  const replies = [];
  const clients = Array.from({ length: 4 }, async () => {
    while (running) {
      replies.push(await visit(url, '/add'));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  });
  await work().finally(() => (running = false));
  await Promise.all(clients);
  assert.deepEqual(replies.filter(({ status }) => status !== 200).map(({ text }) => text), []);
  return replies.length;
}

// Traefik reads its route files up to two seconds after the server has written them.
before(() => eventually(async () => assert.match((await visit(`http://app-${'0'.repeat(26)}.preview.localhost`)).text, /Nothing is served/)));
