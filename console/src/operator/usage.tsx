import { Building2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api';
import { Cost, describeCalls, NO_CALLS } from '../settings/usage';
import { Checkbox, Loaded, Select } from '../ui';
import { Row, Rows, Section } from '../ui/list';

const MONTHS = 12;

/** Usage is counted by days in UTC. */
function dayOf(monthsAgo: number, day: number): Date {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - monthsAgo, day));
}

export function TenantUsage(): ReactNode {
  const [monthsAgo, setMonthsAgo] = useState(0);
  const [ownKeys, setOwnKeys] = useState(false);
  const [from, to] = [dayOf(monthsAgo, 1), dayOf(monthsAgo - 1, 0)].map((day) => day.toISOString().slice(0, 10));
  const usage = api.useQuery('get', '/v1/usage/tenants', {
    params: { query: { from, to, key_owner: ownKeys ? 'operator' : undefined } },
  });
  return (
    <Section
      title="Model usage by tenant"
      actions={
        <Select aria-label="Month" value={monthsAgo} onChange={(event) => setMonthsAgo(Number(event.target.value))}>
          {Array.from({ length: MONTHS }, (_, ago) => (
            <option key={ago} value={ago}>
              {dayOf(ago, 1).toLocaleDateString('en', { month: 'long', year: 'numeric', timeZone: 'UTC' })}
            </option>
          ))}
        </Select>
      }
    >
      <Checkbox
        label="Only what tenants spent on the operator's keys"
        checked={ownKeys}
        onChange={(event) => setOwnKeys(event.target.checked)}
      />
      <Loaded query={usage}>
        {({ tenants }) => (
          <Rows
            items={tenants.filter(({ total }) => total.calls).sort((a, b) => b.total.cost - a.total.cost)}
            empty={NO_CALLS}
          >
            {({ tenant, total }) => (
              <Row
                key={tenant}
                icon={Building2}
                title={tenant}
                detail={describeCalls(total)}
                actions={<Cost dollars={total.cost} />}
              />
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
