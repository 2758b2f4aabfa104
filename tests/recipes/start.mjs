// Starts one sample project through the guest on loopback. tests/recipes/run calls it, twice for each.
// Usage: start.mjs [NAME preview|release]   (with no name, lists them)
import assert from 'node:assert/strict';
import { eventually } from '../lib/eventually.mjs';
import { request } from '../lib/http.mjs';
import { importProject } from './import.mjs';
import { offlineProjects, onlineProjects } from './projects.mjs';

const projects = { ...offlineProjects, ...onlineProjects };
const [name, mode] = process.argv.slice(2);

async function call(method, path, body) {
  const headers = { authorization: `Bearer ${process.env.SANDBOXD_GUEST_TOKEN}` };
  const reply = await request('127.0.0.1:61000', path, { method, body, headers, timeout: 600_000 });
  assert.equal(reply.status, 200, reply.text);
  return reply.body;
}

async function start() {
  const release = mode === 'release';
  await eventually(() => call('PUT', '/config', JSON.stringify({ release, env: { DATA_DIR: '/tmp/data' } })));
  await importProject(call, name, projects[name]);
  for (const step of release ? ['build', 'start'] : []) {
    const { problem, log } = await call('POST', `/release/${step}`, '{}');
    if (projects[name].refusal) return assert.match(problem, projects[name].refusal);
    assert.ok(!problem, `${problem}\n${log}`);
  }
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
