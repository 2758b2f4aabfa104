import { Building2, Ellipsis, LogIn, Pause, Play, Plus, RotateCcw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { actFor, api, client, useAction, useCaller, type Schemas } from '../api';
import { formatMegabytes } from '../settings/usage';
import { editsOf, ValueFields } from '../settings/values';
import { Badge, confirm, Empty, Field, IconButton, Input, Loaded, Menu, MenuItem, toast } from '../ui';
import { filled, FormButton, LITERAL } from '../ui/form-dialog';
import { dotted, MoreButton, Row, Rows, Section } from '../ui/list';

const TENANTS = '/v1/tenants';

function TenantRow({ tenant }: { tenant: Schemas['Tenant'] }): ReactNode {
  const { id, status, policy, own_policy, usage = {} } = tenant;
  const name = tenant.name || id;
  const own = useCaller().tenant === id;
  const init = { params: { path: { tenant: id } } };
  const patch = (body: Schemas['TenantFields']): Promise<unknown> =>
    client.PATCH(`${TENANTS}/{tenant}`, { ...init, body });
  const change = useAction((call: () => Promise<unknown>) => call(), { refresh: [TENANTS] });

  function item(
    action: string,
    icon: typeof Pause,
    title: string,
    body: string,
    call: () => Promise<unknown>,
  ): ReactNode {
    return (
      <MenuItem
        icon={icon}
        danger={icon === Trash2}
        onSelect={async () => (await confirm({ title, body, action })) && change.mutate(call)}
      >
        {action}
      </MenuItem>
    );
  }

  return (
    <Row
      icon={Building2}
      title={name}
      badge={own ? <Badge tone="accent">Yours</Badge> : status !== 'active' && <Badge tone="warn">{status}</Badge>}
      detail={dotted(
        name !== id && id,
        `${usage.awake_sandboxes ?? 0} of ${usage.sandboxes ?? 0} sandboxes awake`,
        !!usage.memory_mb && `${formatMegabytes(usage.memory_mb)} reserved`,
      )}
      actions={
        <>
          <FormButton
            wide
            button={{ children: 'Quotas', size: 'sm', 'aria-label': `Quotas of ${name}` }}
            title={`Quotas of ${name}`}
            description="What you change here no longer follows the defaults."
            action="Save"
            refresh={[TENANTS]}
            submit={async (form) => patch({ policy: editsOf(policy, form) })}
          >
            <ValueFields values={policy} />
          </FormButton>
          <Menu trigger={<IconButton icon={Ellipsis} label={`More for ${name}`} busy={change.isPending} />}>
            <MenuItem icon={LogIn} disabled={status !== 'active'} onSelect={() => actFor(own ? null : id)}>
              Open as this tenant
            </MenuItem>
            {Object.keys(own_policy).length > 0 &&
              item('Reset quotas', RotateCcw, `Reset the quotas of ${name}?`, 'They follow the defaults again.', () =>
                patch({ policy: Object.fromEntries(Object.keys(own_policy).map((field) => [field, null])) }),
              )}
            {status === 'suspended' && (
              <MenuItem icon={Play} onSelect={() => change.mutate(() => patch({ status: 'active' }))}>
                Resume
              </MenuItem>
            )}
            {!own &&
              status === 'active' &&
              item(
                'Suspend',
                Pause,
                `Suspend ${name}?`,
                'Its apps stop and its users are locked out. Nothing is erased.',
                () => patch({ status: 'suspended' }),
              )}
            {!own &&
              item('Delete', Trash2, `Delete ${name}?`, 'All its apps, data, users and keys are erased for good.', () =>
                client.DELETE(`${TENANTS}/{tenant}`, init),
              )}
          </Menu>
        </>
      }
    />
  );
}

export function Tenants(): ReactNode {
  const pages = api.useInfiniteQuery(
    'get',
    TENANTS,
    {},
    { initialPageParam: '', getNextPageParam: (page) => page.next_cursor },
  );
  return (
    <Section
      title="Tenants"
      hint="Each is an account with its own apps, users and keys, walled off from the others."
      actions={
        <FormButton
          button={{ children: 'New tenant', icon: Plus }}
          title="Create a tenant"
          action="Create"
          refresh={[TENANTS]}
          submit={({ id = '', name }) => client.POST(TENANTS, { body: { id: id.trim(), name: filled(name) } })}
          onDone={() => toast('Created. Open it from its menu, and add its first user in Settings.')}
        >
          <Field label="Id" hint="Its users type this when they log in.">
            <Input name="id" required placeholder="acme" {...LITERAL} />
          </Field>
          <Field label="Name">
            <Input name="name" autoComplete="off" />
          </Field>
        </FormButton>
      }
    >
      <Loaded query={pages}>
        {(loaded) => (
          <Rows
            items={loaded.pages.flatMap((page) => page.tenants)}
            empty={<Empty icon={Building2} title="No tenants" />}
          >
            {(tenant) => <TenantRow key={tenant.id} tenant={tenant} />}
          </Rows>
        )}
      </Loaded>
      <MoreButton pages={pages} />
    </Section>
  );
}
