import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api, client, data, useCan, type Schemas } from '../api';
import { Badge, Button, CopyField, Dialog, DialogActions, Empty, Field, formatAgo, Input, Loaded, Select } from '../ui';
import { FormButton } from '../ui/form-dialog';
import { dotted, RemoveButton, Row, Rows, Section } from '../ui/list';

const KEYS = '/v1/api-keys';
const DAY_S = 86_400;

function NewKey(): ReactNode {
  const [key, setKey] = useState<string>();
  const admin = useCan('admin');
  const operator = useCan('operator');
  return (
    <>
      <FormButton
        button={{ children: 'New key', icon: Plus }}
        title="Create an API key"
        action="Create"
        refresh={[KEYS]}
        submit={({ name = '', scope, days }) =>
          data(
            client.POST(KEYS, {
              body: { name: name.trim(), scope: scope as Schemas['Scope'], ttl_s: Number(days) * DAY_S || undefined },
            }),
          )
        }
        onDone={(created) => setKey(created.key)}
      >
        <Field label="Name">
          <Input name="name" required autoComplete="off" placeholder="What will use it" />
        </Field>
        <Field label="It may">
          <Select name="scope" defaultValue="write">
            <option value="read">Only read</option>
            <option value="write">Create, change and run apps</option>
            {admin && <option value="admin">Also manage users and credentials</option>}
            {operator && <option value="operator">Also manage the whole server</option>}
          </Select>
        </Field>
        <Field label="Expires">
          <Select name="days" defaultValue="90">
            {[7, 30, 90, 365].map((days) => (
              <option key={days} value={days}>
                In {days} days
              </option>
            ))}
            <option value="0">Never</option>
          </Select>
        </Field>
      </FormButton>
      {key && (
        <Dialog sticky title="Copy your key now" description="It is not shown again." onClose={() => setKey(undefined)}>
          <CopyField label="The new key" text={key} />
          <DialogActions>
            <Button variant="primary" onClick={() => setKey(undefined)}>
              Done
            </Button>
          </DialogActions>
        </Dialog>
      )}
    </>
  );
}

export function ApiKeys(): ReactNode {
  return (
    <Section title="API keys" hint="For scripts, the command line and your own product." actions={<NewKey />}>
      <Loaded query={api.useQuery('get', KEYS)}>
        {({ keys }) => (
          <Rows items={keys} empty={<Empty icon={KeyRound} title="No keys yet" />}>
            {({ id, name = id, prefix, scope, username, last_used_at, expires_at }) => (
              <Row
                key={id}
                icon={KeyRound}
                title={name}
                badge={<Badge>{scope}</Badge>}
                detail={dotted(
                  prefix,
                  username,
                  last_used_at ? `used ${formatAgo(last_used_at)}` : 'never used',
                  expires_at && `expires ${formatAgo(expires_at)}`,
                )}
                actions={
                  <RemoveButton
                    verb="Revoke"
                    name={name}
                    consequence="Whatever uses it is refused from now on."
                    remove={() => client.DELETE(`${KEYS}/{key}`, { params: { path: { key: id } } })}
                    refresh={KEYS}
                  />
                }
              />
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
