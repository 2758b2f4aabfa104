import { GitBranch, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client } from '../api';
import { Empty, Field, formatAgo, Input, Loaded } from '../ui';
import { filled, FormButton, LITERAL } from '../ui/form-dialog';
import { dotted, RemoveButton, Row, Rows, Section } from '../ui/list';

const CREDENTIALS = '/v1/git-credentials';

export function GitCredentials(): ReactNode {
  return (
    <Section
      title="Git credentials"
      hint="For private repositories, and for pushing. A token never enters an app."
      actions={
        <FormButton
          button={{ children: 'Add token', icon: Plus }}
          title="Add a git token"
          action="Add"
          refresh={[CREDENTIALS]}
          submit={({ name = '', token = '', host, username }) =>
            client.POST(CREDENTIALS, {
              body: { name: name.trim(), token: token.trim(), host: filled(host), username: filled(username) },
            })
          }
        >
          <Field label="Name">
            <Input name="name" required autoComplete="off" />
          </Field>
          <Field label="Host" hint="The only one that gets the token.">
            <Input name="host" required defaultValue="github.com" {...LITERAL} />
          </Field>
          <Field label="Token">
            <Input name="token" type="password" required autoComplete="new-password" />
          </Field>
          <Field label="User name" hint="Only if the host asks for one.">
            <Input name="username" {...LITERAL} />
          </Field>
        </FormButton>
      }
    >
      <Loaded query={api.useQuery('get', CREDENTIALS)}>
        {({ credentials }) => (
          <Rows
            items={credentials}
            empty={
              <Empty icon={GitBranch} title="No tokens yet">
                Public repositories can be imported without one.
              </Empty>
            }
          >
            {({ id, name, host, created_at }) => (
              <Row
                key={id}
                icon={GitBranch}
                title={name}
                detail={dotted(host, `added ${formatAgo(created_at)}`)}
                actions={
                  <RemoveButton
                    name={name}
                    consequence="Apps that use it can no longer pull or push."
                    remove={() =>
                      client.DELETE(`${CREDENTIALS}/{credential}`, { params: { path: { credential: id } } })
                    }
                    refresh={CREDENTIALS}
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
