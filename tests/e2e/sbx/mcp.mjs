import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { api, eventually, exec, request } from '../../lib/index.mjs';
import { environment, ok } from './program.mjs';

export function testMcp() {
  test("the official MCP client uses sbx's tools", async (t) => {
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: 'sbx', args: ['mcp'], env: environment }));
    t.after(() => client.close());

    const attempt = (name, args, options) => client.callTool({ name, arguments: args }, undefined, { timeout: 240_000, ...options });
    async function call(name, args) {
      const result = await attempt(name, args);
      assert.ok(!result.isError, result.content[0].text);
      return result.structuredContent ?? result.content[0].text;
    }

    assert.equal((await client.listTools()).tools.length, 9);
    const { id: sandbox } = await call('create_sandbox', { preset: 'static' });
    assert.ok((await call('list_sandboxes')).sandboxes.some(({ id }) => id === sandbox));
    await call('write_file', { sandbox, path: 'public/é.txt', content: 'héllo\n' });
    assert.equal(await call('read_file', { sandbox, path: 'public/é.txt' }), 'héllo\n');
    assert.match(JSON.stringify(await call('list_files', { sandbox, recursive: true })), /public\/é\.txt/);

    const { stdout, exit_code: code } = await call('exec', { sandbox, command: 'cat - public/é.txt; exit 3', stdin: '> ' });
    assert.deepEqual([stdout, code], ['> héllo\n', 3]);
    const task = await call('run_task', { sandbox, agent: 'claude-code', prompt: 'go\nRUN: echo made > public/made.txt' });
    assert.deepEqual(task.files_changed, ['public/made.txt']);
    const { url } = await call('preview_url', { sandbox });
    assert.equal((await request(process.env.EDGE, '/made.txt', { headers: { host: new URL(url).host } })).text, 'made\n');

    const abort = new AbortController();
    const sleeping = async () => (await exec(sandbox, ['pgrep', '-f', 'sleep 777'])).exit_code === 0;
    const slow = assert.rejects(attempt('exec', { sandbox, command: 'sleep 777' }, { signal: abort.signal }));
    await eventually(sleeping);
    assert.equal((await call('exec', { sandbox, command: 'echo meanwhile' })).stdout, 'meanwhile\n');
    abort.abort();
    await slow;
    await eventually(async () => !(await sleeping()));

    for (const [args, message] of [[{ sandbox }, /'path' is required/], [{ sandbox, path: 1 }, /must be a string/], [{ sandbox, path: 'gone' }, /gone/]]) {
      const { isError, content } = await attempt('read_file', args);
      assert.ok(isError);
      assert.match(content[0].text, message);
    }
    await assert.rejects(attempt('no_such_tool'), /no such tool/);
    await call('delete_sandbox', { sandbox });
    await api.get(`/v1/sandboxes/${sandbox}`, { expect: 404 });
  });

  test('the MCP server answers what is no request, and goes on', async () => {
    const input = '{\n[]\r\n{"jsonrpc":"2.0","id":1,"method":"x"}\n{"jsonrpc":"2.0","id":2,"method":"ping"}\n';
    const replies = (await ok(['mcp'], { input })).split('\n').map((line) => JSON.parse(line));
    assert.deepEqual(replies.map(({ error }) => error?.code), [-32700, -32600, -32601, undefined]);
  });
}
