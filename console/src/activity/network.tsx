import { Globe, Plus, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, refresh, useAction, useFeed, type Schemas } from '../api';
import { Button, Empty, Field, formatAgo, Input, Loaded, plural, Select } from '../ui';
import { FormButton, listed, LITERAL } from '../ui/form-dialog';
import { Column, dotted, RemoveButton, Row, Rows, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';

const EGRESS = '/v1/sandboxes/{id}/egress';

type Mode = NonNullable<Schemas['Egress']['mode']>;

/** From the most open. */
const MODES: [Mode, string][] = [
  ['public', 'The whole public internet'],
  ['allowlist', 'Only the hosts that I allow'],
  ['none', 'Nothing but the model'],
];

const REASONS: Record<Schemas['Refusal']['reason'], string> = {
  not_allowed: '',
  private_address: 'a private address, which only the operator can open',
  name_mismatch: 'the connection asked for another name than this',
};

export function Network(): ReactNode {
  const { id } = useWorkspace().sandbox;
  const patch = (egress: Schemas['Egress']): Promise<unknown> =>
    client.PATCH('/v1/sandboxes/{id}', { ...byId(id), body: { egress } });
  const change = useAction(patch, { refresh: [EGRESS] });
  const clear = useAction(() => client.DELETE(`${EGRESS}/refusals`, byId(id)), { refresh: [EGRESS] });
  useFeed(
    ({ type, sandbox_id }) =>
      sandbox_id === id && ['egress.refused', 'sandbox.updated'].includes(type) && void refresh(EGRESS, id),
  );

  return (
    <Loaded query={api.useQuery('get', EGRESS, byId(id))}>
      {({ mode, max_mode, allow, refusals }) => (
        <Column>
          <Field
            label="What the app and its agent can reach"
            hint="Switching to or from the whole internet restarts the app."
          >
            <Select
              value={(change.isPending && change.variables.mode) || mode}
              onChange={(event) => change.mutate({ mode: event.target.value as Mode })}
            >
              {MODES.map(([value, label], index) => (
                <option key={value} value={value} disabled={index < MODES.findIndex(([most]) => most === max_mode)}>
                  {label}
                </option>
              ))}
            </Select>
          </Field>
          <Section
            title="Refused hosts"
            actions={
              refusals.length > 0 && (
                <Button busy={clear.isPending} onClick={() => clear.mutate()}>
                  Clear
                </Button>
              )
            }
          >
            <Rows
              items={refusals}
              empty={
                <Empty icon={ShieldCheck} title="Nothing was refused">
                  A host that the app may not reach shows up here.
                </Empty>
              }
            >
              {({ host, port, reason, count, last_at }) => (
                <Row
                  key={`${host}:${port}:${reason}`}
                  icon={ShieldX}
                  title={host}
                  detail={dotted(`Port ${port}`, plural(count, 'time'), formatAgo(last_at), REASONS[reason])}
                  actions={
                    reason === 'not_allowed' &&
                    mode !== 'public' && (
                      <Button
                        size="sm"
                        aria-label={`Allow ${host}`}
                        disabled={change.isPending || max_mode === 'none'}
                        onClick={() => change.mutate({ mode: 'allowlist', add: [host] })}
                      >
                        Allow
                      </Button>
                    )
                  }
                />
              )}
            </Rows>
          </Section>
          {mode === 'allowlist' && (
            <Section
              title="Allowed hosts"
              actions={
                <FormButton
                  button={{ children: 'Add hosts', icon: Plus }}
                  title="Allow hosts"
                  action="Allow"
                  refresh={[EGRESS]}
                  submit={({ hosts }) => patch({ add: listed(hosts) })}
                >
                  <Field label="Hosts" hint="With commas between them. *.example.com is every name below example.com.">
                    <Input name="hosts" required {...LITERAL} />
                  </Field>
                </FormButton>
              }
            >
              <Rows items={allow} empty={<Empty icon={Globe} title="No host is allowed yet" />}>
                {(host) => (
                  <Row
                    key={host}
                    icon={Globe}
                    title={host}
                    actions={
                      <RemoveButton
                        verb="Remove"
                        name={host}
                        consequence="The app can no longer reach it."
                        remove={() => patch({ allow: allow.filter((other) => other !== host) })}
                        refresh={EGRESS}
                      />
                    }
                  />
                )}
              </Rows>
            </Section>
          )}
        </Column>
      )}
    </Loaded>
  );
}
