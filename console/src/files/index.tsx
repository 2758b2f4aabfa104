import clsx from 'clsx';
import { FileCode, FolderOpen } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { api, byId } from '../api';
import { Empty, Input, Loaded, useStore } from '../ui';
import { LITERAL } from '../ui/form-dialog';
import { useWorkspace } from '../workspace/context';
import { FileActions } from './actions';
import { draftKey, drafts } from './drafts';
import { Editor } from './editor';
import { nameOf, type Entry } from './model';
import { SearchResults } from './search';
import { Tree } from './tree';
import { FILES, GIT, useFileWatch } from './watch';

export default function Files(): ReactNode {
  const { app, sandbox, openPane } = useWorkspace();
  const [params] = useSearchParams();
  const path = params.get('path') ?? '';
  const [search, setSearch] = useState('');
  const [picked, setPicked] = useState<Entry>();
  const unsaved = useStore(drafts);
  // The tree may not show them: their folder is closed, or they were deleted meanwhile.
  const prefix = draftKey(app.id, '');
  const elsewhere = [...unsaved.keys()]
    .filter((key) => key.startsWith(prefix) && key !== prefix + path)
    .map((key) => key.slice(prefix.length));
  const listing = api.useQuery('get', FILES, { params: { path: { id: sandbox.id }, query: { recursive: true } } });
  const { data: git } = api.useQuery('get', `${GIT}/status`, byId(sandbox.id));
  const changes = useMemo(() => [...(git?.files ?? []), ...(git?.runtime_files ?? [])], [git]);
  useFileWatch(sandbox);

  function open(path: string, line?: number): void {
    setPicked(undefined);
    openPane('files', { ...(path && { path }), ...(line && { line: String(line) }) });
  }

  function onMoved(from: string, to?: string): void {
    setPicked(undefined);
    if (path === from || path.startsWith(`${from}/`)) open(to ? to + path.slice(from.length) : '');
  }

  return (
    <div className="flex min-h-0 grow">
      <div className={clsx('flex w-full shrink-0 flex-col md:w-60 md:border-r', path && 'max-md:hidden')}>
        <div className="relative flex h-11 shrink-0 items-center gap-1 border-b px-1.5">
          <Input
            type="search"
            aria-label="Search files"
            placeholder="Search"
            {...LITERAL}
            value={search}
            onChange={(event) => setSearch(event.target.value)}
            className="h-8 min-h-0 border-transparent bg-subtle"
          />
          <FileActions
            selected={picked ?? (path ? { path, name: nameOf(path), folder: false } : undefined)}
            onCreated={open}
            onMoved={onMoved}
          />
        </div>
        {elsewhere.length > 0 && (
          <div role="group" aria-label="Unsaved files" className="max-h-32 shrink-0 overflow-y-auto border-b p-1.5">
            <p className="px-1.5 pb-0.5 text-xs text-muted">Not saved yet</p>
            {elsewhere.map((other) => (
              <button
                key={other}
                type="button"
                className="block h-7 w-full truncate rounded-md px-1.5 text-left text-[13px] hover:bg-subtle"
                onClick={() => open(other)}
              >
                {other}
              </button>
            ))}
          </div>
        )}
        <Loaded query={listing}>
          {({ entries }) => {
            if (!entries) {
              return (
                <Empty icon={FolderOpen} title="No files yet">
                  Ask the agent for something, or add a file from the menu.
                </Empty>
              );
            }
            if (search.trim()) return <SearchResults text={search} entries={entries} onOpen={open} />;
            return (
              <Tree
                entries={entries}
                changes={changes}
                current={path}
                unsaved={(path) => unsaved.has(draftKey(app.id, path))}
                onOpen={open}
                onSelect={setPicked}
              />
            );
          }}
        </Loaded>
      </div>
      {path ? (
        <Editor key={path} path={path} line={Number(params.get('line'))} onClose={() => open('')} />
      ) : (
        <div className="flex grow max-md:hidden">
          <Empty icon={FileCode} title="Pick a file">
            What you save shows in the preview at once.
          </Empty>
        </div>
      )}
    </div>
  );
}
