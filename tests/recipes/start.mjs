// Starts one sample project through the guest on loopback. tests/recipes/run calls it, once for each.
// Usage: start.mjs [NAME]   (with no name, lists them)
import assert from 'node:assert/strict';
import { eventually } from '../lib/eventually.mjs';
import { request } from '../lib/http.mjs';
import { importProject } from './import.mjs';
import { offlineProjects, onlineProjects } from './projects.mjs';

const projects = { ...offlineProjects, ...onlineProjects };
const name = process.argv[2];

async function call(method, path, body) {
  const headers = { authorization: `Bearer ${process.env.SANDBOXD_GUEST_TOKEN}` };
  const reply = await request('127.0.0.1:61000', path, { method, body, headers });
  assert.equal(reply.status, 200, reply.text);
  return reply.body;
}

async function start() {
  await eventually(() => call('PUT', '/config', '{}'));
  await importProject(call, name, projects[name]);
  try {
    await eventually(async () => (await call('GET', '/status')).preview.status === 'ready', { timeout: 300_000 });
    await eventually(async () => assert.match((await request('localhost:3000', '/')).text, /it works/));
  } catch (error) {
    console.error((await call('GET', '/processes/web/logs')).lines.join('\n'));
    throw error;
  }
}

if (name) await start();
else console.log(Object.keys(projects).join('\n'));
