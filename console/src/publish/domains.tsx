import { Globe, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, useAction, type Schemas } from '../api';
import { Badge, Button, CopyField, Empty, ErrorNote, Field, Input, Loaded } from '../ui';
import { FormButton, LITERAL } from '../ui/form-dialog';
import { RemoveButton, Row, Rows, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';

const DOMAINS = '/v1/apps/{id}/domains';

function DomainRow({ domain }: { domain: Schemas['Domain'] }): ReactNode {
  const init = { params: { path: { id: useWorkspace().app.id, domain: domain.name } } };
  const verify = useAction(() => client.POST(`${DOMAINS}/{domain}/verify`, init), { refresh: [DOMAINS], quiet: true });
  return (
    <Row
      icon={Globe}
      title={
        domain.verified ? (
          <a href={domain.url} target="_blank" rel="noreferrer" className="link">
            {domain.name}
          </a>
        ) : (
          domain.name
        )
      }
      badge={domain.verified ? <Badge tone="good">Verified</Badge> : <Badge tone="warn">Needs a DNS record</Badge>}
      actions={
        <>
          {!domain.verified && (
            <Button size="sm" busy={verify.isPending} onClick={() => verify.mutate()}>
              Verify
            </Button>
          )}
          <RemoveButton
            verb="Remove"
            name={domain.name}
            consequence="The app stops answering at this name."
            remove={() => client.DELETE(`${DOMAINS}/{domain}`, init)}
            refresh={DOMAINS}
          />
        </>
      }
    >
      {!domain.verified && (
        <>
          <p className="text-muted">
            Point the domain at this server, and add a TXT record with this name and value. Then press Verify.
          </p>
          <div className="grid grid-cols-[auto_minmax(0,1fr)] items-center gap-x-3 gap-y-2">
            <span className="text-xs text-muted">Name</span>
            <CopyField label="Name of the TXT record" text={domain.txt_name} />
            <span className="text-xs text-muted">Value</span>
            <CopyField label="Value of the TXT record" text={domain.txt_value} />
          </div>
          <ErrorNote error={verify.error} />
        </>
      )}
    </Row>
  );
}

export function Domains(): ReactNode {
  const { id } = useWorkspace().app;
  return (
    <Section
      title="Domains"
      hint="Serve the published app at a name that you own."
      actions={
        <FormButton
          button={{ children: 'Add domain', icon: Plus }}
          title="Add a domain"
          action="Add"
          refresh={[DOMAINS]}
          submit={({ name = '' }) => client.POST(DOMAINS, { ...byId(id), body: { name: name.trim() } })}
        >
          <Field label="Domain">
            <Input name="name" required placeholder="shop.example.com" {...LITERAL} />
          </Field>
        </FormButton>
      }
    >
      <Loaded query={api.useQuery('get', DOMAINS, byId(id))}>
        {({ domains }) => (
          <Rows items={domains} empty={<Empty icon={Globe} title="No domains yet" />}>
            {(domain) => <DomainRow key={domain.name} domain={domain} />}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
