import { useQuery } from '@tanstack/react-query';
import clsx from 'clsx';
import { ChevronRight, FilePen } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { client, data } from '../api';
import { Mark, type Change } from '../files/mark';
import { GIT } from '../files/watch';
import { Button, IconButton, Loaded } from '../ui';
import { CommentCard, type Comment } from './comments';
import { Hunks } from './hunks';

const OPEN_AT_FIRST = 5;
const PAGE = 100;

export const TASK_DIFF = '/v1/sandboxes/{id}/tasks/{task}/diff';

export interface ChangedFile {
  path: string;
  status: Change;
  additions?: number;
  deletions?: number;
}

/** One task's changes or, without a task, those that are not committed. */
export interface Source {
  id: string;
  task?: string;
  repo?: string;
}

interface ChangesProps {
  source: Source;
  files: ChangedFile[];
  comments?: Comment[];
  onEdit?: (path: string) => void;
}

/** A repository's paths start from its own folder. */
function inApp({ repo }: Source, path: string): string {
  return repo && repo !== '.' ? `${repo}/${path}` : path;
}

function FileDiff({ source, path, comments }: { source: Source; path: string; comments?: Comment[] }): ReactNode {
  const { id, task, repo } = source;
  const query = useQuery({
    queryKey: ['get', task ? TASK_DIFF : `${GIT}/diff`, { params: { path: { id, task }, query: { path, repo } } }],
    queryFn: (): Promise<{ diff?: string; truncated?: boolean }> =>
      task
        ? data(client.GET(TASK_DIFF, { params: { path: { id, task }, query: { path } } }))
        : data(client.GET(`${GIT}/diff`, { params: { path: { id }, query: { path, repo } } })),
  });
  return (
    <Loaded query={query}>
      {({ diff = '', truncated }) => (
        <>
          <Hunks path={inApp(source, path)} text={diff} comments={comments} />
          {truncated && (
            <p className="border-t p-3 text-muted">The rest is too long to show. Open the file to see it.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

function FileCard({
  source,
  file,
  first,
  comments,
  onEdit,
}: Omit<ChangesProps, 'files'> & { file: ChangedFile; first: boolean }): ReactNode {
  const [chosen, setChosen] = useState<boolean>();
  const [initial] = useState(first);
  const open = chosen ?? (initial || !!comments?.length);
  return (
    <div role="group" aria-label={file.path} className="shrink-0 overflow-hidden rounded-xl border">
      <div className={clsx('flex h-10 items-center bg-canvas pr-1.5', open && 'border-b')}>
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setChosen(!open)}
          className="flex h-full min-w-0 grow items-center gap-2 px-2.5 text-left -outline-offset-2"
        >
          <ChevronRight className={clsx('text-muted', open && 'rotate-90')} />
          <Mark change={file.status} />
          <span className="grow truncate font-medium">{file.path}</span>
          {!!file.additions && <span className="text-xs text-good">+{file.additions}</span>}
          {!!file.deletions && <span className="text-xs text-bad">−{file.deletions}</span>}
        </button>
        {onEdit && file.status !== 'deleted' && (
          <IconButton
            icon={FilePen}
            size="sm"
            label={`Edit ${file.path}`}
            onClick={() => onEdit(inApp(source, file.path))}
          />
        )}
      </div>
      {open && <FileDiff source={source} path={file.path} comments={comments} />}
    </div>
  );
}

/** A file's diff is fetched when it is opened. Comments on other files come last, so that none is sent unseen. */
export function Changes({ source, files, comments, onEdit }: ChangesProps): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const shown = files.slice(0, limit);
  const elsewhere = comments?.filter(({ path }) => !shown.some((file) => inApp(source, file.path) === path));
  return (
    <>
      {shown.map((file, index) => (
        <FileCard
          key={file.path}
          source={source}
          file={file}
          first={index < OPEN_AT_FIRST}
          comments={comments?.filter(({ path }) => path === inApp(source, file.path))}
          onEdit={onEdit}
        />
      ))}
      {files.length > limit && (
        <Button className="self-center" onClick={() => setLimit(limit + PAGE)}>
          Show more files
        </Button>
      )}
      {!!elsewhere?.length && (
        <div className="-mx-2">
          <h2 className="px-2 font-medium">Comments on other files</h2>
          {elsewhere.map((comment) => (
            <CommentCard key={comment.id} comment={comment} located />
          ))}
        </div>
      )}
    </>
  );
}
