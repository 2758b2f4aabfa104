import { Braces, Lock, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, type Schemas } from '../api';
import { Checkbox, Empty, Field, Input, Loaded, Select, Textarea, type FormValues } from '../ui';
import { FormButton, LITERAL } from '../ui/form-dialog';
import { dotted, RemoveButton, Row, Rows, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';

const CONFIG = '/v1/apps/{id}/config';
const MAX_SHOWN_CHARACTERS = 60;

const POLICIES: Record<Schemas['AccessPolicy'], string> = {
  runtime_access: 'The app',
  both: 'The app and the agent',
  agent_access: 'The agent',
  control_plane_only: 'Nobody: only stored',
};

function EntryForm({ entry }: { entry?: Schemas['Config'] }): ReactNode {
  const { id } = useWorkspace().app;

  function submit({ key = '', value = '', sensitive, policy }: FormValues): Promise<unknown> {
    const body = {
      value: entry?.sensitive && !value ? undefined : value,
      sensitive: !!sensitive,
      access_policy: policy as Schemas['AccessPolicy'],
    };
    return entry
      ? client.PATCH(`${CONFIG}/{key}`, { params: { path: { id, key: entry.key } }, body })
      : client.POST(CONFIG, { ...byId(id), body: { ...body, key: key.trim() } });
  }

  return (
    <FormButton
      button={
        entry
          ? { children: 'Edit', size: 'sm', 'aria-label': `Edit ${entry.key}` }
          : { children: 'Add variable', icon: Plus }
      }
      title={entry ? `Edit ${entry.key}` : 'Add a variable'}
      action="Save"
      refresh={[CONFIG]}
      submit={submit}
    >
      {!entry && (
        <Field label="Name">
          <Input name="key" required placeholder="DATABASE_URL" {...LITERAL} className="font-mono" />
        </Field>
      )}
      <Field label="Value" hint={entry?.sensitive && 'Left empty, it stays as it is.'}>
        <Textarea name="value" rows={2} defaultValue={entry?.value} {...LITERAL} className="font-mono" />
      </Field>
      <Field label="Given to">
        <Select name="policy" defaultValue={entry?.access_policy}>
          {Object.entries(POLICIES).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      <Checkbox name="sensitive" label="Secret: never show the value again" defaultChecked={entry?.sensitive} />
    </FormButton>
  );
}

export function Variables(): ReactNode {
  const { id } = useWorkspace().app;
  return (
    <Section
      title="Environment variables"
      hint="For the preview and the published app. A change restarts them."
      actions={<EntryForm />}
    >
      <Loaded query={api.useQuery('get', CONFIG, byId(id))}>
        {({ config }) => (
          <Rows items={config} empty={<Empty icon={Braces} title="No variables yet" />}>
            {(entry) => (
              <Row
                key={entry.key}
                icon={entry.sensitive ? Lock : Braces}
                title={<span className="font-mono">{entry.key}</span>}
                detail={dotted(
                  entry.sensitive ? '••••••••' : entry.value?.slice(0, MAX_SHOWN_CHARACTERS),
                  POLICIES[entry.access_policy],
                )}
                actions={
                  <>
                    <EntryForm entry={entry} />
                    <RemoveButton
                      name={entry.key}
                      consequence="Its value is erased."
                      remove={() => client.DELETE(`${CONFIG}/{key}`, { params: { path: { id, key: entry.key } } })}
                      refresh={CONFIG}
                    />
                  </>
                }
              />
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
