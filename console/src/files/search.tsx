import { keepPreviousData } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type Schemas } from '../api';
import { Empty, Loaded } from '../ui';
import { useSettled } from '../ui/batch';
import { useWorkspace } from '../workspace/context';
import { nameOf, parentOf } from './model';

const MAX_NAMES = 50;
const MAX_MATCHES = 200;
const CONTEXT_CHARACTERS = 12;

interface SearchProps {
  text: string;
  entries: Schemas['FileEntry'][];
  onOpen: (path: string, line?: number) => void;
}

function Hit({ title, detail, onClick }: { title: ReactNode; detail: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" onClick={onClick} className="block w-full rounded-md px-2 py-1 text-left hover:bg-subtle">
      <span className="block truncate">{title}</span>
      <span className="block truncate text-xs text-muted">{detail}</span>
    </button>
  );
}

function Excerpt({ line, wanted }: { line: string; wanted: string }): ReactNode {
  const at = line.toLowerCase().indexOf(wanted.toLowerCase());
  if (at < 0) return line;
  return (
    <span className="font-mono text-xs">
      {line.slice(Math.max(at - CONTEXT_CHARACTERS, 0), at)}
      <mark className="rounded-sm bg-warn-soft text-warn">{line.slice(at, at + wanted.length)}</mark>
      {line.slice(at + wanted.length)}
    </span>
  );
}

/** Files whose path has the text, then lines that have it. */
export function SearchResults({ text, entries, onOpen }: SearchProps): ReactNode {
  const { id } = useWorkspace().sandbox;
  const query = useSettled(text, 250);
  const lines = api.useQuery(
    'get',
    '/v1/sandboxes/{id}/files/search',
    { params: { path: { id }, query: { query, ignore_case: true, limit: MAX_MATCHES } } },
    { placeholderData: keepPreviousData, staleTime: 0 },
  );
  const named = entries.filter(({ path, type }) => type === 'file' && path.toLowerCase().includes(text.toLowerCase()));

  return (
    <div className="min-h-0 grow overflow-y-auto p-1.5">
      {named.slice(0, MAX_NAMES).map(({ path }) => (
        <Hit key={path} title={nameOf(path)} detail={parentOf(path)} onClick={() => onOpen(path)} />
      ))}
      <Loaded query={lines}>
        {({ matches, truncated }) => (
          <>
            {matches.map(({ path, line, text }) => (
              <Hit
                key={`${path}:${line}`}
                title={<Excerpt line={text} wanted={query} />}
                detail={`${path}:${line}`}
                onClick={() => onOpen(path, line)}
              />
            ))}
            {(truncated || named.length > MAX_NAMES) && (
              <p className="p-2 text-xs text-muted">There is more. Type more to narrow it down.</p>
            )}
            {!matches.length && !named.length && (
              <Empty icon={SearchX} title="Nothing found">
                No file has that in its name or text.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
