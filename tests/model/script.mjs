// What the scripted model does next, decided from the conversation alone.
import { readFileSync } from 'node:fs';

const TODO_APP = readFileSync(new URL('todo-app.tsx', import.meta.url), 'utf8');
const WRITE_TODO_APP = `mkdir -p src && cat > src/App.tsx <<'APP'\n${TODO_APP}APP`;

const ESCALATION = { sandbox_permissions: 'require_escalated', justification: 'The prompt asks for it' };

// Each agent's shell tool, and how it takes a command.
const SHELL_TOOLS = new Map([
  ['bash', (command) => ({ command, description: 'Run a command' })],
  ['Bash', (command) => ({ command })],
  ['exec_command', (cmd, escalate) => ({ cmd, yield_time_ms: 30000, ...(escalate && ESCALATION) })],
]);

const patch = (path, line) => `*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch`;

// How each agent makes a file of one line with its own editing tool.
const WRITE_TOOLS = new Map([
  ['write', (filePath, line) => ({ filePath, content: `${line}\n` })],
  ['Write', (file_path, line) => ({ file_path, content: `${line}\n` })],
  ['exec_command', (path, line) => ({ cmd: `apply_patch <<'END'\n${patch(path, line)}\nEND` })],
  ['apply_patch', (path, line) => ({ patchText: patch(path, line) })], // Codex has one too, which takes no JSON
]);

// Agents put notes of their own, wrapped in a tag or naming an image, among the user's words.
const isPrompt = (turn) => turn.text !== undefined && !/^\s*(<[\w-]+[ >]|\[Image: |Tool loaded\.)/.test(turn.text);

// Codex's shell tool returns before a slow command ends, and must be asked again.
const unfinished = (turn) => turn?.result?.match(/^Process running with session ID (\d+)$/m)?.[1];

/**
 * `turns` holds `{text}` for each piece of user text and `{result}` for each tool result, in order.
 * Returns `{status, waitSeconds, encoding}` and either `{text}` or `{call: {name, input}}`.
 */
export function nextStep(turns, toolNames) {
  const start = turns.findLastIndex(isPrompt);
  const prompt = turns[start]?.text ?? '';
  const directives = (name, text = prompt) => [...text.matchAll(new RegExp(`^${name}: *(.+)$`, 'gm'))].map((match) => match[1]);
  const results = turns.slice(start + 1).filter((turn) => turn.result !== undefined);

  const [query] = directives('FIND');
  const search = toolNames.find((name) => ['ToolSearch', 'tool_search'].includes(name));
  if (query && search && results.length === 0) return { call: { name: search, input: { query } } };

  const [, tool, input] = directives('TOOL')[0]?.match(/^(\S+) (.*)/) ?? [];
  if (tool && results.length === (query && search ? 1 : 0)) return { call: { name: tool, input: JSON.parse(input) } };

  const [file] = directives('WRITE');
  const editor = [...WRITE_TOOLS.keys()].find((name) => toolNames.includes(name));
  if (file && editor && results.length === 0) return { call: { name: editor, input: WRITE_TOOLS.get(editor)(...file.split(' ')) } };

  const commands = directives('RUN');
  const attempt = prompt.match(/\(repair attempt (\d+) of/)?.[1];
  if (attempt) {
    const asked = turns.findLast((turn) => /^REPAIR:/m.test(turn.text ?? ''))?.text ?? '';
    commands.push(...directives('REPAIR', asked).slice(attempt - 1, attempt));
  }
  if (commands.length === 0 && /todo app/i.test(prompt)) commands.push(WRITE_TODO_APP);
  const shell = toolNames.find((name) => SHELL_TOOLS.has(name));
  const command = commands[results.filter((turn) => !unfinished(turn)).length];

  const session = unfinished(results.at(-1));
  if (session) return { call: { name: 'write_stdin', input: { session_id: Number(session), yield_time_ms: 30000 } } };
  const escalate = directives('ESCALATE').includes('yes');
  if (shell && command) return { call: { name: shell, input: SHELL_TOOLS.get(shell)(command, escalate) } };
  return {
    status: parseInt(directives('FAIL')[0] ?? 200, 10),
    failsLate: /in the stream/.test(directives('FAIL')[0]),
    waitSeconds: Number(directives('WAIT')[0] ?? 0),
    encoding: directives('ENCODING')[0],
    text: directives('SAY').join('\n') || 'Done.',
  };
}
