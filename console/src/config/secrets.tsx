import { useQuery } from '@tanstack/react-query';
import { Plus, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { byId, client, data, type Schemas } from '../api';
import { Checkbox, Empty, Field, Input, Loaded, type FormValues } from '../ui';
import { FormButton, listed, LITERAL } from '../ui/form-dialog';
import { RemoveButton, Row, Rows, Section } from '../ui/list';

const OWN = '/v1/sandboxes/{id}/secrets';
const SHARED = '/v1/secrets';

/** Those of one sandbox or, without one, of all the tenant's. */
export function Secrets({ sandboxId: id }: { sandboxId?: string }): ReactNode {
  const route = id ? OWN : SHARED;
  const list = useQuery({
    queryKey: ['get', route, id],
    queryFn: () => (id ? data(client.GET(OWN, byId(id))) : data(client.GET(SHARED))),
  });

  function save(name: string, { value = '', hosts, in_url }: FormValues, allow_http?: boolean): Promise<unknown> {
    const body = { value: value.trim(), hosts: listed(hosts), allow_url: !!in_url, allow_http };
    return id
      ? client.PUT(`${OWN}/{name}`, { params: { path: { id, name } }, body })
      : client.PUT(`${SHARED}/{name}`, { params: { path: { name } }, body });
  }

  function remove(name: string): Promise<unknown> {
    return id
      ? client.DELETE(`${OWN}/{name}`, { params: { path: { id, name } } })
      : client.DELETE(`${SHARED}/{name}`, { params: { path: { name } } });
  }

  function form(secret?: Schemas['Secret']): ReactNode {
    return (
      <FormButton
        button={
          secret
            ? { children: 'Replace', size: 'sm', 'aria-label': `Replace ${secret.name}` }
            : { children: 'Add secret', icon: Plus }
        }
        title={secret ? `Replace ${secret.name}` : 'Add a protected secret'}
        action="Save"
        refresh={[route]}
        submit={(values) => save(secret?.name ?? values.name?.trim() ?? '', values, secret?.allow_http)}
      >
        {!secret && (
          <Field label="Name">
            <Input name="name" required placeholder="STRIPE_KEY" {...LITERAL} className="font-mono" />
          </Field>
        )}
        <Field label="Value">
          <Input name="value" type="password" required autoComplete="new-password" />
        </Field>
        <Field label="Hosts" hint="The only ones that it is sent to, with commas between them.">
          <Input
            name="hosts"
            required
            placeholder="api.stripe.com"
            defaultValue={secret?.hosts.join(', ')}
            {...LITERAL}
          />
        </Field>
        <Checkbox name="in_url" label="It may go in URLs as well as in headers" defaultChecked={secret?.allow_url} />
      </FormButton>
    );
  }

  return (
    <Section
      title="Protected secrets"
      hint={`${id ? 'The app' : 'Every app'} gets a placeholder, which becomes the real value only on the way to the hosts you name.`}
      actions={form()}
    >
      <Loaded query={list}>
        {({ secrets }) => (
          <Rows
            items={secrets}
            empty={
              <Empty icon={ShieldCheck} title="No protected secrets yet">
                Neither the agent nor the code can read these.
              </Empty>
            }
          >
            {(secret) => (
              <Row
                key={secret.name}
                icon={ShieldCheck}
                title={<span className="font-mono">{secret.name}</span>}
                detail={`Sent to ${secret.hosts.join(', ')}`}
                actions={
                  <>
                    {form(secret)}
                    <RemoveButton
                      name={secret.name}
                      consequence="Calls that use it stop working."
                      remove={() => remove(secret.name)}
                      refresh={route}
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
