import { ArrowDownToLine, ArrowUpFromLine, GitBranch, GitCommitHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client, data, useAction, useCaller, type Schemas } from '../api';
import { Mark } from '../files/mark';
import { GIT } from '../files/watch';
import { Button, Checkbox, Field, formatSome, IconButton, Input, plural, Select, Textarea, toast } from '../ui';
import { filled, FormButton, LITERAL } from '../ui/form-dialog';
import type { Source } from './changes';

const ADD_TOKEN = 'Add a token that may write under Settings, Git, and choose it here';
const ADVICE: Partial<Record<Schemas['GitReason'], string>> = {
  no_changes: 'There is nothing to commit. Choose at least one file',
  no_repo_url: 'This app was not started from a repository, so there is nowhere to push to',
  no_credential: `A push needs a token. ${ADD_TOKEN}`,
  credential_not_found: `The repository's token was deleted. ${ADD_TOKEN}`,
  auth_failed: `The git host refused the token. ${ADD_TOKEN}`,
  refuses_default_branch: 'The default branch takes no pushes from here. Name another branch',
  branch_exists: "That branch is someone else's. Name a new one",
  non_fast_forward: 'That branch has moved since the last push. Name a new one',
  no_local_commits: 'There is nothing new to push. Commit your changes first',
  local_changes: 'The pull would overwrite your changes. Commit them first',
};

interface Outcome {
  reason?: Schemas['GitReason'];
  message?: string;
  conflicts?: string[];
}

/** A pull that would conflict, or a commit of files that still have merge markers. */
function conflictAdvice({ conflicts = [] }: Outcome): string {
  const where = conflicts.length > 0 ? ` in ${formatSome(conflicts)}` : '';
  return `There are conflicts${where}, so nothing was changed. Resolve them in the terminal, or ask the agent to`;
}

/** The git routes answer 200 with a `reason` for what they could not do. */
async function succeed<Reply extends Outcome>(call: Promise<{ data?: Reply }>): Promise<Reply> {
  const reply = await data(call);
  if (reply.reason === 'conflict') throw new Error(conflictAdvice(reply));
  if (reply.reason) throw new Error(ADVICE[reply.reason] ?? reply.message ?? reply.reason.replaceAll('_', ' '));
  return reply;
}

export function gitParams({ id, repo }: Source): { params: { path: { id: string }; query: { repo?: string } } } {
  return { params: { path: { id }, query: { repo } } };
}

export function InitButton({ source }: { source: Source }): ReactNode {
  const init = useAction(() => succeed(client.POST(`${GIT}/init`, gitParams(source))), { refresh: [GIT] });
  return (
    <Button icon={GitBranch} busy={init.isPending} onClick={() => init.mutate()}>
      Start a repository
    </Button>
  );
}

interface CommitProps {
  source: Source;
  files: Schemas['GitFile'][];
  /** Lock files, caches and the like, which are left out unless chosen. */
  generated: Schemas['GitFile'][];
}

export function CommitButton({ source, files, generated }: CommitProps): ReactNode {
  const { username } = useCaller();
  return (
    <FormButton
      button={{
        children: 'Commit',
        icon: GitCommitHorizontal,
        size: 'sm',
        disabled: !files.length && !generated.length,
      }}
      title="Commit changes"
      action="Commit"
      refresh={[GIT]}
      submit={async (values) => {
        const paths = [...files, ...generated].map(({ path }) => path).filter((path) => values[`file:${path}`]);
        if (!paths.length) throw new Error(ADVICE.no_changes);
        // The default needs no list, which could be longer than a request may name.
        const usual = paths.length === files.length && files.every(({ path }) => values[`file:${path}`]);
        const body = { message: values.message ?? '', author_name: username, paths: usual ? undefined : paths };
        return succeed(client.POST(`${GIT}/commit`, { ...gitParams(source), body }));
      }}
      onDone={({ files_committed = [] }) => toast(`Committed ${plural(files_committed.length, 'file')}.`)}
    >
      <Field label="Message">
        <Textarea name="message" required rows={2} placeholder="What changed, and why" />
      </Field>
      <div
        role="group"
        aria-label="Files"
        className="flex max-h-56 flex-col gap-2 overflow-y-auto rounded-lg border p-3"
      >
        {[...files, ...generated].map(({ path, status }, index) => (
          <Checkbox
            key={path}
            name={`file:${path}`}
            defaultChecked={index < files.length}
            label={
              <>
                <span className="grow truncate">{path}</span>
                <Mark change={status} />
              </>
            }
          />
        ))}
      </div>
    </FormButton>
  );
}

function CredentialField(): ReactNode {
  const credentials = api.useQuery('get', '/v1/git-credentials').data?.credentials;
  return (
    <Field label="Token">
      <Select name="credential">
        <option value="">The one it was imported with</option>
        {credentials?.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function RemoteButtons({ source, url }: { source: Source; url: string }): ReactNode {
  const pull = useAction(() => succeed(client.POST(`${GIT}/pull`, { ...gitParams(source), body: {} })), {
    refresh: [GIT],
    onDone: ({ commits }) => toast(commits === 0 ? 'Already up to date.' : 'Pulled.'),
  });
  return (
    <>
      <IconButton
        icon={ArrowDownToLine}
        size="sm"
        variant="secondary"
        label="Pull"
        busy={pull.isPending}
        onClick={() => pull.mutate()}
      />
      <FormButton
        button={{ children: 'Push', icon: ArrowUpFromLine, size: 'sm' }}
        title="Push commits"
        description={`To a branch of ${url}`}
        action="Push"
        refresh={[GIT]}
        submit={({ branch, credential }) =>
          succeed(
            client.POST(`${GIT}/push`, {
              ...gitParams(source),
              body: { branch: filled(branch), credential_id: filled(credential) },
            }),
          )
        }
        onDone={({ branch }) => toast(`Pushed to ${branch}.`)}
      >
        <Field label="Branch" hint="A new one, or one that this app pushed before. Left empty, it is named for you.">
          <Input name="branch" {...LITERAL} />
        </Field>
        <CredentialField />
      </FormButton>
    </>
  );
}
