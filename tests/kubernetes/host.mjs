// Runs on the Docker stack: fills it, and writes a backup to ARCHIVE and what it should hold to ARCHIVE.json.
// Usage: node host.mjs ARCHIVE
import { writeFile } from 'node:fs/promises';
import { api, createSandbox, eventually, restartStack, run, sh } from '../lib/index.mjs';
import { populate, viewOf } from '../lib/populate.mjs';
import { SHUT_FILES } from './fixture.mjs';

const [archive] = process.argv.slice(2);

await restartStack({ SANDBOXD_POOL: 'static=1' });
await eventually(async () => (await api.get('/v1/settings')).body.pool.static.ready === 1);
const { owner, ...made } = await populate(api);
const { id: paused } = await createSandbox(null, { template: 'blank' });
await sh(paused, SHUT_FILES.make);
await api.post(`/v1/sandboxes/${paused}/pause`, {}, { expect: 200 });

const view = await viewOf({ ...made, owner });
await run('sh', '-c', 'docker exec "$SANDBOXD_CONTAINER" sandboxd backup >"$0"', archive);
await writeFile(`${archive}.json`, JSON.stringify({ ...made, token: owner.token, view, paused }));
