import assert from 'node:assert/strict';

/**
 * Writes a sample project, asks what it is, and saves the suggested manifest.
 * `call(method, path, body)` makes a request under the sandbox's URL and resolves with the JSON reply.
 */
export async function importProject(call, name, { files, prepare, manager }) {
  for (const [path, text] of Object.entries(files)) await call('PUT', `/files?path=${encodeURIComponent(path)}`, text);
  if (prepare) {
    const result = await call('POST', '/exec', JSON.stringify({ cmd: ['bash', '-c', `cd ~/workspace/app && ${prepare}`] }));
    assert.equal(result.exit_code, 0, result.stdout + result.stderr);
  }

  const [best] = (await call('GET', '/runtime-inspect')).suggestions;
  assert.deepEqual([best.recipe, best.package_manager], [name.split(' ')[0], manager]);
  await call('PUT', '/files?path=sandbox.yaml', best.suggested_manifest);
}
