import { Blocks, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client, type Schemas } from '../api';
import { Badge, Checkbox, Dialog, Empty, Field, formatAgo, Input, Loaded, Textarea, type FormValues } from '../ui';
import { FormDialog, LITERAL, Opener } from '../ui/form-dialog';
import { RemoveButton, Row, Rows, Section } from '../ui/list';

const SETS = '/v1/agent-sets';

const SKILLS_EXAMPLE = '{ "pdf": { "git": { "url": "https://example.com/skills.git", "path": "skills/pdf" } } }';
const SERVERS_EXAMPLE =
  '{ "tickets": { "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer …" } } }';

function toText(map: object = {}): string {
  return Object.keys(map).length ? JSON.stringify(map, null, 2) : '';
}

function fromText<Value>(label: string, text = ''): Record<string, Value> {
  try {
    return JSON.parse(text.trim() || '{}') as Record<string, Value>;
  } catch (error) {
    throw new Error(`${label} must be JSON: ${(error as Error).message}`);
  }
}

function SetForm({
  set,
  taken,
  onClose,
}: {
  set?: Schemas['AgentSet'];
  taken: string[];
  onClose: () => void;
}): ReactNode {
  async function submit(values: FormValues): Promise<void> {
    const name = set?.name ?? values.name?.trim() ?? '';
    if (taken.includes(name)) throw new Error(`There is a set named ${name} already. Choose another name`);
    const body = {
      global: !!values.global,
      instructions: values.instructions,
      skills: fromText<Schemas['Skill']>('Skills', values.skills),
      mcp_servers: fromText<Schemas['McpServer']>('MCP servers', values.servers),
    };
    await client.PUT(`${SETS}/{name}`, { params: { path: { name } }, body });
  }

  return (
    <FormDialog
      wide
      title={set ? `Edit ${set.name}` : 'New agent set'}
      action="Save"
      refresh={[SETS]}
      submit={submit}
      onClose={onClose}
    >
      {!set && (
        <Field label="Name" hint="Lower-case letters, digits and dashes.">
          <Input name="name" required {...LITERAL} />
        </Field>
      )}
      <Field label="Instructions">
        <Textarea
          name="instructions"
          rows={5}
          defaultValue={set?.instructions}
          placeholder="Write British English. Use Tailwind."
        />
      </Field>
      <Field label="Skills" hint="JSON, by name. Each has the content of a SKILL.md, or a git folder.">
        <Textarea
          name="skills"
          defaultValue={toText(set?.skills)}
          placeholder={SKILLS_EXAMPLE}
          {...LITERAL}
          className="font-mono"
        />
      </Field>
      <Field label="MCP servers" hint="JSON, by name. Each has a url or a command. A null keeps a stored secret.">
        <Textarea
          name="servers"
          defaultValue={toText(set?.mcp_servers)}
          placeholder={SERVERS_EXAMPLE}
          {...LITERAL}
          className="font-mono"
        />
      </Field>
      <Checkbox name="global" label="Give it to the agents of every app" defaultChecked={set?.global} />
    </FormDialog>
  );
}

function EditSet({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const set = api.useQuery('get', `${SETS}/{name}`, { params: { path: { name } } }, { gcTime: 0 });
  if (set.data) return <SetForm set={set.data} taken={[]} onClose={onClose} />;
  return (
    set.error && (
      <Dialog title={`Edit ${name}`} onClose={onClose}>
        <Loaded query={set}>{() => null}</Loaded>
      </Dialog>
    )
  );
}

export function AgentSets(): ReactNode {
  const sets = api.useQuery('get', SETS);
  return (
    <Section
      title="Agent sets"
      hint="Instructions, skills and MCP servers, for every app or for those that choose the set under Config."
      actions={
        <Opener button={{ children: 'New set', icon: Plus }}>
          {(close) => <SetForm taken={sets.data?.agent_sets.map(({ name }) => name) ?? []} onClose={close} />}
        </Opener>
      }
    >
      <Loaded query={sets}>
        {({ agent_sets }) => (
          <Rows
            items={agent_sets}
            empty={
              <Empty icon={Blocks} title="No agent sets yet">
                Tell agents once how you like things built.
              </Empty>
            }
          >
            {({ name, global, updated_at }) => (
              <Row
                key={name}
                icon={Blocks}
                title={name}
                badge={global && <Badge tone="accent">Every app</Badge>}
                detail={`Saved ${formatAgo(updated_at)}`}
                actions={
                  <>
                    <Opener button={{ children: 'Edit', size: 'sm', 'aria-label': `Edit ${name}` }}>
                      {(close) => <EditSet name={name} onClose={close} />}
                    </Opener>
                    <RemoveButton
                      name={name}
                      consequence="Apps that use it go on without it."
                      remove={() => client.DELETE(`${SETS}/{name}`, { params: { path: { name } } })}
                      refresh={SETS}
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
