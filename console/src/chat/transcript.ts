/** Folds a task's events into what the chat shows. They come from inside a sandbox, so no field's type is trusted. */
import type { ServerEvent } from '@sandboxd/client';
import { useEffect } from 'react';
import { follow, type Schemas } from '../api';
import { createStore, useStore, type Store } from '../ui';

type Fields = Record<string, unknown>;

export interface Tool {
  kind: string;
  title: string;
  path: string;
  status: string;
  output: string;
  diffs: { path: string; before: string; after: string }[];
}

export interface Decision {
  id: string;
  tool: Tool;
  options: { id: string; name: string; kind: string }[];
}

export interface Check {
  name: string;
  status: string;
  message: string;
}

export type Block =
  | { type: 'text' | 'thought' | 'notice'; text: string }
  | { type: 'tool'; tool: Tool }
  | { type: 'plan'; entries: { text: string; status: string }[] }
  | { type: 'checks'; status: string; checks: Check[] };

export interface Transcript {
  /** A block that has not changed stays the same object. */
  blocks: Block[];
  decisions: Decision[];
  phase?: string;
  /** The share of the model's context that is in use. */
  context?: number;
  result?: Schemas['TaskResult'];
  error?: unknown;
}

const MOST_KEPT = 200;
const MOST_ITEMS = 100;
const PUBLISH_MS = 30;

const text = (value: unknown): string => (typeof value === 'string' ? value : '');
const fields = (value: unknown): Fields => Object(value) as Fields;
const list = (value: unknown): Fields[] => (Array.isArray(value) ? value.slice(0, MOST_ITEMS).map(fields) : []);

function readTool(data: Fields): Tool {
  return {
    kind: text(data.kind),
    title: text(data.title) || text(data.name),
    path: text(data.path),
    status: text(data.status),
    output: text(data.output),
    diffs: list(data.diffs).map((diff) => ({
      path: text(diff.path),
      before: text(diff.old_text),
      after: text(diff.new_text),
    })),
  };
}

class Folder {
  readonly state: Transcript = { blocks: [], decisions: [] };
  /** Where the blocks are that later events replace: each tool call, and the plan. */
  private readonly places = new Map<string, number>();
  /** The pieces of the message that is being written. A thought may come between them. */
  private pieces: number[] = [];

  private put(name: string, block: Block): void {
    const place = this.places.get(name) ?? this.state.blocks.length;
    this.places.set(name, place);
    this.state.blocks[place] = block;
  }

  private append(type: 'text' | 'thought', piece: string): void {
    const { blocks } = this.state;
    const last = blocks.at(-1);
    if (last?.type === type && (type === 'thought' || this.pieces.length > 0)) {
      blocks[blocks.length - 1] = { type, text: last.text + piece };
      return;
    }
    if (type === 'text') this.pieces.push(blocks.length);
    blocks.push({ type, text: piece });
  }

  private endMessage(data: Fields): void {
    const { blocks } = this.state;
    // A failure has a place of its own.
    if (data.role !== 'agent') return;
    const [first = blocks.length, ...others] = this.pieces;
    blocks[first] = { type: 'text', text: text(data.text) };
    for (const place of others) blocks[place] = { type: 'text', text: '' };
    this.pieces = [];
  }

  add(type: string, data: Fields): void {
    const { state } = this;
    switch (type) {
      case 'text':
      case 'thought':
        return this.append(type, text(data.text));
      case 'message':
        return this.endMessage(data);
      case 'tool':
        if (!this.places.has(`tool ${text(data.id)}`)) this.pieces = [];
        return this.put(`tool ${text(data.id)}`, { type, tool: readTool(data) });
      case 'plan':
        return this.put(type, {
          type,
          entries: list(data.entries).map((entry) => ({ text: text(entry.text), status: text(entry.status) })),
        });
      case 'notice':
        state.blocks.push({ type, text: text(data.text) });
        break;
      case 'verification': {
        const checks = list(data.checks).map((check) => ({
          name: text(check.name),
          status: text(check.status),
          message: text(check.message),
        }));
        state.blocks.push({ type: 'checks', status: text(data.status), checks });
        break;
      }
      case 'decision': {
        const options = list(data.options).map((option) => ({
          id: text(option.id),
          name: text(option.name),
          kind: text(option.kind),
        }));
        state.decisions = [
          ...state.decisions.slice(-MOST_ITEMS),
          { id: text(data.id), tool: readTool(fields(data.tool)), options },
        ];
        break;
      }
      case 'decision_closed':
        state.decisions = state.decisions.filter(({ id }) => id !== data.id);
        break;
      case 'status':
        state.phase = text(data.phase) || state.phase;
        break;
      case 'usage':
        if (Number(data.context_size) > 0) state.context = Number(data.context_used) / Number(data.context_size);
        break;
      case 'done':
        state.result = data as Schemas['TaskResult'];
        state.decisions = [];
    }
  }
}

interface Entry {
  folder: Folder;
  store: Store<Transcript>;
  next: number;
}

const entries = new Map<string, Entry>();

function entryOf(taskId: string): Entry {
  const entry = entries.get(taskId) ?? {
    folder: new Folder(),
    store: createStore<Transcript>({ blocks: [], decisions: [] }),
    next: 0,
  };
  entries.delete(taskId);
  entries.set(taskId, entry);
  return entry;
}

/** Forgets those that were shown longest ago. */
export function trimTranscripts(): void {
  for (const id of [...entries.keys()].slice(0, -MOST_KEPT)) entries.delete(id);
}

/** Follows the task to its end. A burst of events is drawn once. */
export function useTranscript(sandboxId: string, taskId: string): Transcript {
  const entry = entryOf(taskId);

  useEffect(() => {
    const { folder, store } = entry;
    let timer: ReturnType<typeof setTimeout> | undefined;
    if (folder.state.result) return;

    function publish(error?: unknown): void {
      clearTimeout(timer);
      timer = undefined;
      store.set({ ...folder.state, blocks: [...folder.state.blocks], error });
    }

    function onEvent({ id, type, data }: ServerEvent): void {
      entry.next = Number(id) + 1;
      folder.add(type, fields(data));
      if (type === 'done') publish();
      else timer ??= setTimeout(() => publish(), PUBLISH_MS);
    }

    const path = `/v1/sandboxes/${sandboxId}/tasks/${taskId}/events`;
    return follow(path, onEvent, { query: { since: entry.next }, until: ['done'], onError: publish });
  }, [entry, sandboxId, taskId]);

  return useStore(entry.store);
}
