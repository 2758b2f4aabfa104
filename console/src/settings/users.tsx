import { Plus, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { actingTenant, api, client, useCaller, useCan, type Schemas } from '../api';
import { Badge, Empty, Field, formatAgo, Input, Loaded, Select, type FormValues } from '../ui';
import { FormButton, LITERAL } from '../ui/form-dialog';
import { RemoveButton, Row, Rows, Section } from '../ui/list';

const USERS = '/v1/users';

function UserForm({ user }: { user?: Schemas['User'] }): ReactNode {
  const mayAppoint = useCan('operator') && !actingTenant();

  function submit({ username = '', password = '', role: chosen }: FormValues): Promise<unknown> {
    const role = chosen as Schemas['Role'];
    return user
      ? client.PATCH(`${USERS}/{user}`, {
          params: { path: { user: user.id } },
          body: { role, password: password || undefined },
        })
      : client.POST(USERS, { body: { username: username.trim(), password, role } });
  }

  return (
    <FormButton
      button={
        user
          ? { children: 'Edit', size: 'sm', 'aria-label': `Edit ${user.username}` }
          : { children: 'Add user', icon: Plus }
      }
      title={user ? `Edit ${user.username}` : 'Add a user'}
      action="Save"
      refresh={[USERS]}
      submit={submit}
    >
      {!user && (
        <Field label="User name">
          <Input name="username" required {...LITERAL} />
        </Field>
      )}
      <Field label="Password" hint={user && 'Left empty, it stays as it is.'}>
        <Input name="password" type="password" required={!user} autoComplete="new-password" />
      </Field>
      <Field label="Role">
        <Select name="role" defaultValue={user?.role}>
          <option value="member">Member: builds apps</option>
          <option value="admin">Admin: also manages users and credentials</option>
          {mayAppoint && <option value="operator">Operator: also manages the whole server</option>}
        </Select>
      </Field>
    </FormButton>
  );
}

export function Users(): ReactNode {
  const caller = useCaller();
  return (
    <Section
      title="Users"
      hint={`They share this account's apps, and log in to the account “${actingTenant() ?? caller.tenant}”.`}
      actions={<UserForm />}
    >
      <Loaded query={api.useQuery('get', USERS)}>
        {({ users }) => (
          <Rows
            items={users}
            empty={
              <Empty icon={User} title="No users yet">
                Add an admin, who can then add the others.
              </Empty>
            }
          >
            {(user) => (
              <Row
                key={user.id}
                icon={User}
                title={user.username}
                badge={<Badge>{user.role}</Badge>}
                detail={`Added ${formatAgo(user.created_at)}`}
                actions={
                  user.id === caller.user_id ? (
                    <Badge tone="accent">You</Badge>
                  ) : (
                    <>
                      <UserForm user={user} />
                      <RemoveButton
                        name={user.username}
                        consequence="Their logins and API keys end. The apps stay."
                        remove={() => client.DELETE(`${USERS}/{user}`, { params: { path: { user: user.id } } })}
                        refresh={USERS}
                      />
                    </>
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
