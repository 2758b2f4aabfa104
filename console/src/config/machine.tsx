import type { ReactNode } from 'react';
import { api, byId, client, useAction } from '../api';
import { Button, Checkbox, ErrorNote, Field, Form, Input, Select, toast, type FormValues } from '../ui';
import { Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';

const AGENT_SET = '/v1/sandboxes/{id}/agent-set';

const LIMITS = [
  ['cpus', 'CPU cores'],
  ['memory_mb', 'Memory (MB)'],
  ['disk_mb', 'Disk (MB)'],
] as const;

function AgentSetChoice({ id }: { id: string }): ReactNode {
  const sets = api.useQuery('get', '/v1/agent-sets').data?.agent_sets.filter((set) => !set.global);
  const { data: inForce } = api.useQuery('get', AGENT_SET, byId(id));
  const choose = useAction((name: string) => client.PUT(AGENT_SET, { ...byId(id), body: { name: name || null } }), {
    refresh: [AGENT_SET],
  });
  return (
    <Section title="Agent" hint="Instructions, skills and MCP servers. Sets are made in Settings.">
      <Field label="Agent set" hint={inForce?.global && `The agent also gets ${inForce.global}, as all do.`}>
        <Select
          value={choose.isPending ? choose.variables : (inForce?.name ?? '')}
          onChange={(event) => choose.mutate(event.target.value)}
        >
          <option value="">None</option>
          {sets?.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </Field>
    </Section>
  );
}

export function Machine(): ReactNode {
  const { id, limits, idle_policy } = useWorkspace().sandbox;
  const save = useAction(
    (values: FormValues) =>
      client.PATCH('/v1/sandboxes/{id}', {
        ...byId(id),
        body: {
          limits: Object.fromEntries(LIMITS.map(([name]) => [name, Number(values[name])])),
          idle_policy: values.always_on ? 'always_on' : 'sleep',
        },
      }),
    { refresh: ['/v1/apps'], quiet: true, onDone: () => toast('Saved.') },
  );
  return (
    <>
      <AgentSetChoice id={id} />
      <Section title="Limits" hint="They apply at once, with no restart.">
        <Form
          key={JSON.stringify([limits, idle_policy])}
          className="card flex flex-col gap-4 p-4"
          onSubmit={(values) => save.mutate(values)}
        >
          <div className="grid gap-3 sm:grid-cols-3">
            {LIMITS.map(([name, label]) => (
              <Field key={name} label={label}>
                <Input
                  name={name}
                  type="number"
                  required
                  min={0}
                  step={name === 'cpus' ? 'any' : 1}
                  defaultValue={limits[name]}
                />
              </Field>
            ))}
          </div>
          <Checkbox name="always_on" label="Never put it to sleep" defaultChecked={idle_policy === 'always_on'} />
          <ErrorNote error={save.error} />
          <Button type="submit" className="self-end" busy={save.isPending}>
            Save limits
          </Button>
        </Form>
      </Section>
    </>
  );
}
