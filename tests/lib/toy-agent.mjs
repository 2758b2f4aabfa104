import { readFile, writeFile } from 'node:fs/promises';

/** Describes the agent `toy`, which is fixtures/acp-agent.mjs, and resolves with the settings that add it. */
export async function toyAgentSettings() {
  const source = await readFile(new URL('../e2e/fixtures/acp-agent.mjs', import.meta.url), 'utf8');
  const toy = { label: 'Toy', memory_mb: 100, apis: { openai: {} }, command: ['node', '${home}/.toy.mjs'], files: { '.toy.mjs': source } };
  await writeFile(`${process.env.DATA_DIR}/toy.json`, JSON.stringify({ toy }));
  return { SANDBOXD_AGENTS_FILE: 'toy.json' };
}
