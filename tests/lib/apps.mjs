// Apps for tests.
import { spawn } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { after } from 'node:test';
import { api } from './api.mjs';
import { eventually } from './eventually.mjs';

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

/** Serves the TXT record of a domain under owned.test until the test ends. */
export async function proveDomain(t, { txt_name, txt_value }) {
  const address = process.env.HOST_PUBLIC_ADDRESS;
  const dns = spawn('dnsmasq', [
    '--keep-in-foreground', '--conf-file=/dev/null', '--pid-file=', '--no-resolv', '--bind-interfaces', '--port=5353',
    `--listen-address=${address}`, `--txt-record=${txt_name},${txt_value}`,
  ]);
  t.after(() => dns.kill());
  const resolver = new Resolver();
  resolver.setServers([`${address}:5353`]);
  await eventually(() => resolver.resolveTxt(txt_name));
}
