import { CircleCheck, GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { api, byId, refresh, useFeed } from '../api';
import { GIT, useFileWatch } from '../files/watch';
import { Empty, ErrorNote, Loaded, Select } from '../ui';
import { useWorkspace } from '../workspace/context';
import { Changes, TASK_DIFF, type ChangedFile, type Source } from './changes';
import { SendBar, useOpenComments } from './comments';
import { CommitButton, gitParams, InitButton, RemoteButtons } from './git';

const TASKS = '/v1/sandboxes/{id}/tasks';
const MAX_LABEL_CHARACTERS = 70;

function Files({ source, files, empty }: { source: Source; files: ChangedFile[]; empty: ReactNode }): ReactNode {
  const { openPane } = useWorkspace();
  const comments = useOpenComments();
  return (
    <>
      <div className="relative flex min-h-0 grow flex-col gap-3 overflow-y-auto p-3">
        {files.length ? (
          <p className="text-xs text-muted">Click a line's number to leave a comment for the agent.</p>
        ) : (
          empty
        )}
        <Changes
          key={source.task ?? source.repo}
          source={source}
          files={files}
          comments={comments}
          onEdit={(path) => openPane('files', { path })}
        />
      </div>
      <SendBar comments={comments} />
    </>
  );
}

function TurnFiles({ id, task }: { id: string; task: string }): ReactNode {
  return (
    <Loaded query={api.useQuery('get', TASK_DIFF, { params: { path: { id, task } } })}>
      {({ files }) => (
        <Files
          source={{ id, task }}
          files={files}
          empty={<Empty icon={CircleCheck} title="This turn changed no files" />}
        />
      )}
    </Loaded>
  );
}

export default function Review(): ReactNode {
  const { sandbox, openPane } = useWorkspace();
  const { id, repositories = [] } = sandbox;
  const [params] = useSearchParams();
  const repository = repositories.find(({ path }) => path === params.get('repo')) ?? repositories[0];
  const source = { id, repo: repository?.path };
  const status = api.useQuery('get', `${GIT}/status`, gitParams(source));
  const tasks = api.useQuery('get', TASKS, byId(id));
  useFileWatch(sandbox);
  useFeed(({ type, sandbox_id }) => sandbox_id === id && type.startsWith('task.') && void refresh(TASKS, id));

  const turns = tasks.data?.tasks.filter((turn) => turn.files_changed?.length || turn.id === params.get('task')) ?? [];
  // With no repository there is nothing to compare with but the turn before.
  const task =
    params.get('task') ?? (params.has('repo') || status.data?.available !== false ? undefined : turns[0]?.id);
  const { files = [], runtime_files: generated = [], available, reason, message } = status.data ?? {};

  function whyEmpty(): ReactNode {
    if (available) {
      return (
        <Empty icon={CircleCheck} title="Everything is committed">
          Changes by you or the agent show up here.
        </Empty>
      );
    }
    if (reason !== 'not_a_git_repo')
      return <ErrorNote error={message ?? 'Git could not read the repository'} retry={status.refetch} />;
    return (
      <Empty icon={GitBranch} title="No git repository yet" action={<InitButton source={source} />}>
        Each turn of the agent can be reviewed here. With a repository you can also review your own edits, and commit.
      </Empty>
    );
  }

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-1.5 border-b px-1.5">
        <Select
          aria-label="Changes to review"
          value={task ? `task=${task}` : `repo=${source.repo ?? '.'}`}
          onChange={({ target: { value } }) => openPane('review', { [value.slice(0, 4)]: value.slice(5) })}
          className="mr-auto h-8 min-h-0 max-w-80 truncate border-transparent bg-subtle py-0"
        >
          {(repositories.length ? repositories : [{ path: '.' }]).map(({ path = '.' }) => (
            <option key={path} value={`repo=${path}`}>
              Uncommitted changes{path !== '.' && ` in ${path}`}
            </option>
          ))}
          {turns.map((turn) => (
            <option key={turn.id} value={`task=${turn.id}`}>
              Turn: {turn.prompt?.slice(0, MAX_LABEL_CHARACTERS)}
            </option>
          ))}
        </Select>
        {available && <CommitButton source={source} files={files} generated={generated} />}
        {available && repository && <RemoteButtons source={source} url={repository.repo_url} />}
      </div>
      {task ? (
        <TurnFiles id={id} task={task} />
      ) : (
        <Loaded query={status}>
          {() => <Files source={source} files={[...files, ...generated]} empty={whyEmpty()} />}
        </Loaded>
      )}
    </>
  );
}
