import type { ReactNode } from 'react';
import { api, client, useAction, type Schemas } from '../api';
import { Button, ErrorNote, Form, Loaded, toast, type FormValues } from '../ui';
import { Section } from '../ui/list';
import { editsOf, labelOf, ValueFields, type Values } from './values';

const SETTINGS = '/v1/settings';

const GROUPS: Record<string, [string, string]> = {
  limits: ['New apps', 'What an app may use, unless it is given limits of its own.'],
  lifecycle: ['Sleep', 'A sleeping app uses no CPU, and wakes at its next request.'],
  agents: ['Agents', 'For every turn that does not say otherwise.'],
  tenant_defaults: ['Quotas of other tenants', 'For each tenant that has not been given its own.'],
};

function editableGroups(settings: Schemas['Settings']): Record<string, Values> {
  const groups: Record<string, Values> = Object.fromEntries(Object.keys(GROUPS).map((group) => [group, {}]));
  for (const path of settings.editable) {
    const [group = '', name = ''] = path.split('.');
    (groups[group] ??= {})[name] = (settings as unknown as Record<string, Values>)[group]?.[name];
  }
  return groups;
}

function Group({ group, values }: { group: string; values: Values }): ReactNode {
  const [title = labelOf(group), hint] = GROUPS[group] ?? [];
  const save = useAction(
    async (form: FormValues) => client.PATCH(SETTINGS, { body: { [group]: editsOf(values, form) } }),
    {
      refresh: [SETTINGS],
      quiet: true,
      onDone: () => toast('Saved.'),
    },
  );
  return (
    <Section title={title} hint={hint}>
      <Form
        key={JSON.stringify(values)}
        className="card flex flex-col gap-4 p-4"
        onSubmit={(form) => save.mutate(form)}
      >
        <ValueFields values={values} />
        <ErrorNote error={save.error} />
        <Button type="submit" className="self-end" busy={save.isPending}>
          Save
        </Button>
      </Form>
    </Section>
  );
}

export function Defaults(): ReactNode {
  return (
    <Loaded query={api.useQuery('get', SETTINGS)}>
      {(settings) =>
        Object.entries(editableGroups(settings)).map(([group, values]) => (
          <Group key={group} group={group} values={values} />
        ))
      }
    </Loaded>
  );
}
