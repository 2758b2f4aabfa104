import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { output, scratch, start } from './program.mjs';

const checkout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
// The stack has no way to a registry, so packages come from where it built the console.
const MODULES = `${process.env.WORKTREE_ROOT}/../console/source/node_modules`;
const dependenciesOf = (folder) =>
  Object.keys(JSON.parse(readFileSync(`${folder}/package.json`)).dependencies ?? {}).flatMap((name) => [`${MODULES}/${name}`, ...dependenciesOf(`${MODULES}/${name}`)]);

export function testClient() {
  test('the packed TypeScript client runs the examples of docs/client.md outside the checkout', async () => {
    const [source, cwd] = [`${scratch}/source`, `${scratch}/project`];
    for (const path of ['console/client', 'server/api/openapi.yaml']) cpSync(checkout(path), `${source}/${path}`, { recursive: true });
    symlinkSync(MODULES, `${source}/console/node_modules`);
    mkdirSync(cwd);
    writeFileSync(`${cwd}/package.json`, '{"type":"module"}');

    const npm = (args, options) => output(['npm', '--offline', '--no-audit', '--no-fund', '--no-update-notifier', ...args], options);
    const packed = await npm(['pack', '--pack-destination', cwd], { cwd: `${source}/console/client` });
    const others = [...dependenciesOf(checkout('console/client')), checkout('tests/node_modules/ws')].map((folder, index) => {
      const copy = `${scratch}/dependency-${index}`;
      const { scripts, ...manifest } = JSON.parse(readFileSync(`${folder}/package.json`));
      cpSync(folder, copy, { recursive: true });
      if (scripts) writeFileSync(`${copy}/package.json`, JSON.stringify(manifest));
      return copy;
    });
    await npm(['install', '--install-links', `./${packed.split('\n').at(-1)}`, ...others], { cwd });

    const [setup, ...examples] = [...readFileSync(checkout('docs/client.md'), 'utf8').matchAll(/^```js\n([^]*?)^```/gm)].map(([, code]) => code);
    const program = [setup, ...examples].join('\n');
    const expected = [...program.matchAll(/\/\/ prints: (.*)$/gm)].map(([, line]) => line);
    assert.ok(expected.length >= 5);
    writeFileSync(`${cwd}/examples.js`, program);
    assert.deepEqual((await output(['node', 'examples.js'], { cwd })).split('\n'), expected);

    const call = `const sandbox = await data(createClient({ baseUrl: '' }).POST('/v1/sandboxes', { body: { ports: [3000] } }));`;
    writeFileSync(`${cwd}/typed.ts`, `import { createClient, data } from '@sandboxd/client';\n${call}\nexport const wrong: number = sandbox.preview.url;\n`);
    const { stdout } = await start([`${MODULES}/.bin/tsc`, '--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', 'typed.ts'], { cwd }).ended;
    assert.equal(stdout, "typed.ts(3,14): error TS2322: Type 'string' is not assignable to type 'number'.\n");
  });
}
