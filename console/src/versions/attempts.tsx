import { Columns3, Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api, byId, client, refresh, useAction, useFeed, type Schemas } from '../api';
import { canRun, useAgents } from '../chat/send';
import {
  Button,
  confirm,
  Empty,
  Field,
  formatAgo,
  formatCost,
  IconButton,
  Loaded,
  plural,
  Select,
  Textarea,
  toast,
  type FormValues,
} from '../ui';
import { filled, FormDialog } from '../ui/form-dialog';
import { dotted, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { moveWorkspace } from '../workspace/move';
import { AttemptCard } from './attempt';

const SETS = '/v1/sandboxes/{id}/attempts';
const MAX_ATTEMPTS = 8;
const TIMEOUT_S = 3600;

function StartDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { sandbox, threadId } = useWorkspace();
  const agents = useAgents()?.filter(canRun) ?? [];
  const threadAgent = api
    .useQuery('get', '/v1/sandboxes/{id}/threads', byId(sandbox.id))
    .data?.threads.find(({ id }) => id === threadId)?.agent;
  const [count, setCount] = useState(2);
  const slots = Array.from({ length: count }, (_, index) => index);

  function submit(values: FormValues): Promise<unknown> {
    const prompts = slots.map((index) => {
      const agent = values[`agent${index}`];
      // Only the agent that holds the conversation can go on with it.
      return {
        agent,
        prompt: filled(values[`prompt${index}`]) ?? values.prompt0,
        thread_id: agent === threadAgent ? threadId : undefined,
      };
    });
    return client.POST(SETS, { ...byId(sandbox.id), body: { prompts, timeout_s: TIMEOUT_S } });
  }

  return (
    <FormDialog
      wide
      title="Try several attempts"
      description="Each works on its own copy of the app, and costs a turn."
      action={`Start ${plural(count, 'attempt')}`}
      refresh={[SETS]}
      submit={submit}
      onClose={onClose}
    >
      {slots.map((index) => (
        <div key={index} className="grid items-end gap-2 sm:grid-cols-[1fr_10rem]">
          <Field label={`Attempt ${index + 1}`}>
            <Textarea
              name={`prompt${index}`}
              rows={2}
              required={!index}
              placeholder={index ? 'The same as the first' : 'Redesign the home page'}
            />
          </Field>
          <Select
            key={threadAgent}
            name={`agent${index}`}
            aria-label={`Agent of attempt ${index + 1}`}
            defaultValue={threadAgent}
          >
            {agents.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
          </Select>
        </div>
      ))}
      <div className="flex items-center gap-1">
        <Button size="sm" icon={Plus} disabled={count === MAX_ATTEMPTS} onClick={() => setCount(count + 1)}>
          Add one
        </Button>
        {count > 2 && <IconButton size="sm" icon={X} label="Remove the last one" onClick={() => setCount(count - 1)} />}
      </div>
    </FormDialog>
  );
}

function AttemptSet({ set }: { set: Schemas['AttemptSet'] }): ReactNode {
  const init = { params: { path: { id: set.sandbox_id, set: set.id } } };
  const { app } = useWorkspace();
  const agents = useAgents();
  const discard = useAction(() => client.DELETE(`${SETS}/{set}`, init), { refresh: [SETS] });
  const keep = useAction(
    async (sandbox_id: string) => {
      await client.POST(`${SETS}/{set}/keep`, { ...init, body: { sandbox_id } });
      if (app.bare) moveWorkspace(app, 'sandboxes', sandbox_id);
    },
    {
      refresh: ['/v1/apps'],
      onDone: () => toast('That attempt is now your app.'),
    },
  );

  async function askToKeep(name: string, id: string): Promise<void> {
    const body =
      'It replaces the app, with any change that you made since, and the other attempts are erased. The app as it is now is kept as a snapshot.';
    if (await confirm({ title: `Keep ${name}?`, body, action: 'Keep', danger: false })) keep.mutate(id);
  }

  async function askToDiscard(): Promise<void> {
    if (
      await confirm({
        title: 'Discard these attempts?',
        body: 'Their changes are erased. The app stays as it is.',
        action: 'Discard',
      })
    )
      discard.mutate();
  }

  return (
    <Section
      title={`${plural(set.attempts.length, 'attempt')}, ${formatAgo(set.created_at)}`}
      hint={dotted('Keep the one that you like best', set.cost > 0 && `${formatCost(set.cost)} in all`)}
      actions={
        <Button busy={discard.isPending} onClick={askToDiscard}>
          Discard all
        </Button>
      }
    >
      <ul className="grid grid-cols-[repeat(auto-fit,minmax(16rem,1fr))] gap-3">
        {set.attempts.map((attempt, index) => (
          <AttemptCard
            key={attempt.sandbox_id}
            attempt={attempt}
            name={`Attempt ${index + 1}`}
            agent={agents?.find(({ id }) => id === attempt.agent)?.label ?? attempt.agent}
            keeping={keep.isPending && keep.variables === attempt.sandbox_id}
            onKeep={() => askToKeep(`attempt ${index + 1}`, attempt.sandbox_id)}
          />
        ))}
      </ul>
    </Section>
  );
}

export function Attempts(): ReactNode {
  const { sandbox } = useWorkspace();
  useFeed(
    ({ type, app_id }) =>
      app_id === sandbox.app_id && /^(task\.|sandbox\.deleted)/.test(type) && void refresh(SETS, sandbox.id),
  );
  const [starting, setStarting] = useState(false);
  const start = (
    <Button icon={Plus} className="self-center" onClick={() => setStarting(true)}>
      Try several attempts
    </Button>
  );
  return (
    <>
      <Loaded query={api.useQuery('get', SETS, byId(sandbox.id))}>
        {({ attempt_sets: sets }) =>
          sets.length ? (
            <div className="flex flex-col gap-8 p-4 md:p-6">
              {sets.map((set) => (
                <AttemptSet key={set.id} set={set} />
              ))}
              {start}
            </div>
          ) : (
            <Empty icon={Columns3} title="Not sure which way to go?" action={start}>
              Run different prompts or agents at once, compare the results side by side, and keep the best.
            </Empty>
          )
        }
      </Loaded>
      {starting && <StartDialog onClose={() => setStarting(false)} />}
    </>
  );
}
