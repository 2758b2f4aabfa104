// The three wire formats. Each reads a request into turns and tool names, and writes a step
// either as a whole reply or as a list of stream events.
import { randomUUID } from 'node:crypto';

export const USAGE = { input: 100, output: 20 };

const newId = (prefix) => prefix + randomUUID().replaceAll('-', '');
const blocks = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []));
const textOf = (content) => blocks(content).map((block) => block.text ?? '').join('\n');
const userTurns = (message) => (message.role === 'user' ? blocks(message.content) : []);
const named = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

const messages = {
  turns: (body) =>
    body.messages.flatMap(userTurns).map((block) => (block.type === 'tool_result' ? { result: textOf(block.content) } : block)),

  reply: ({ text, call }, { model }) => ({
    id: newId('msg_'),
    type: 'message',
    role: 'assistant',
    model,
    content: [call ? { type: 'tool_use', id: newId('toolu_'), ...call } : { type: 'text', text }],
    stop_reason: call ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: USAGE.input, output_tokens: USAGE.output },
  }),

  events({ content: [block], stop_reason, usage, ...message }) {
    const [empty, delta] = block.input
      ? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
      : [{ text: '' }, { type: 'text_delta', text: block.text }];
    return [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: usage.output_tokens } },
      { type: 'message_stop' },
    ].map(named);
  },
};

const chatCompletions = {
  turns: (body) =>
    body.messages.flatMap((message) => (message.role === 'tool' ? { result: textOf(message.content) } : userTurns(message))),

  reply({ text, call }, { model }) {
    const calls = call && [
      { index: 0, id: newId('call_'), type: 'function', function: { name: call.name, arguments: JSON.stringify(call.input) } },
    ];
    const message = { role: 'assistant', content: text ?? null, tool_calls: calls };
    return {
      id: newId('chatcmpl-'),
      object: 'chat.completion',
      created: Math.floor(Date.now() / 1000),
      model,
      choices: [{ index: 0, message, finish_reason: call ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output },
    };
  },

  // Like OpenAI's, this stream has usage figures only if the request asks for them.
  events({ choices: [{ message, finish_reason }], usage, ...reply }, body) {
    const chunks = [
      { choices: [{ index: 0, delta: message, finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    ].map((chunk) => JSON.stringify({ ...reply, object: 'chat.completion.chunk', ...chunk }));
    return [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`);
  },
};

const responses = {
  turns: (body) =>
    blocks(body.input).flatMap((item) => {
      if (item.type === 'tool_search_output') return { result: '' };
      if (item.type === 'function_call_output') return { result: textOf(item.output) };
      return item.text === undefined ? userTurns(item) : item;
    }),

  reply({ text, call }, { model }) {
    const item = call
      ? { type: 'function_call', id: newId('fc_'), call_id: newId('call_'), name: call.name, arguments: JSON.stringify(call.input) }
      : { type: 'message', id: newId('msg_'), role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] };
    if (call?.name === 'tool_search') {
      Object.assign(item, { type: 'tool_search_call', execution: 'client', name: undefined, arguments: call.input });
    }
    return {
      id: newId('resp_'),
      object: 'response',
      created_at: Math.floor(Date.now() / 1000),
      status: 'completed',
      model,
      output: [{ ...item, status: 'completed' }],
      usage: {
        input_tokens: USAGE.input,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens: USAGE.output,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: USAGE.input + USAGE.output,
      },
    };
  },

  events(response) {
    const [item] = response.output;
    const [empty, delta] = item.content
      ? [{ content: [] }, { type: 'response.output_text.delta', content_index: 0, delta: item.content[0].text }]
      : [{ arguments: '' }, { type: 'response.function_call_arguments.delta', delta: item.arguments }];
    return [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      { type: 'response.output_item.added', output_index: 0, item: { ...item, ...empty, status: 'in_progress' } },
      ...(item.type === 'tool_search_call' ? [] : [{ ...delta, item_id: item.id, output_index: 0 }]),
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response },
    ].map((event, index) => named({ ...event, sequence_number: index }));
  },
};

export const APIS = new Map([
  ['/v1/messages', messages],
  ['/v1/chat/completions', chatCompletions],
  ['/v1/responses', responses],
]);
