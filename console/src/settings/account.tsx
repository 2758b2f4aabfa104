import { Laptop, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client, useCaller } from '../api';
import { Badge, Empty, Field, formatAgo, Input, Loaded, toast } from '../ui';
import { FormButton } from '../ui/form-dialog';
import { dotted, RemoveButton, Row, Rows, Section } from '../ui/list';

const LOGINS = '/v1/auth/logins';

export function Account(): ReactNode {
  const caller = useCaller();
  const logins = api.useQuery('get', LOGINS);
  if (caller.kind !== 'login') {
    return (
      <Empty icon={LockOpen} title="Logins are off">
        This server lets everyone in as the operator.
      </Empty>
    );
  }
  return (
    <Section
      title="Where you are logged in"
      hint={`As ${caller.username}, of the account “${caller.tenant}”.`}
      actions={
        <FormButton
          button={{ children: 'Change password' }}
          title="Change your password"
          description="Your other logins end."
          action="Change"
          refresh={['/v1/auth']}
          submit={({ current_password = '', new_password = '' }) =>
            client.POST('/v1/auth/password', { body: { current_password, new_password } })
          }
          onDone={() => toast('Your password is changed.')}
        >
          <Field label="Current password">
            <Input name="current_password" type="password" required autoComplete="current-password" />
          </Field>
          <Field label="New password">
            <Input name="new_password" type="password" required autoComplete="new-password" />
          </Field>
        </FormButton>
      }
    >
      <Loaded query={logins}>
        {({ logins }) => (
          <Rows
            items={logins.filter(({ username }) => username === caller.username)}
            empty={<Empty icon={Laptop} title="No logins" />}
          >
            {({ id, client_ip, user_agent, created_at, last_used_at = created_at }) => (
              <Row
                key={id}
                icon={Laptop}
                title={dotted(client_ip, `active ${formatAgo(last_used_at)}`)}
                detail={user_agent}
                actions={
                  id === caller.id ? (
                    <Badge tone="accent">This browser</Badge>
                  ) : (
                    <RemoveButton
                      verb="End"
                      name={`the login from ${client_ip}`}
                      consequence="That browser has to log in again."
                      remove={() => client.DELETE(`${LOGINS}/{login}`, { params: { path: { login: id } } })}
                      refresh={LOGINS}
                    />
                  )
                }
              />
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
