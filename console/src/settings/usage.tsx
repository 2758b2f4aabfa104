import { ChartColumn, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type Schemas } from '../api';
import { Empty, formatBytes, formatCost, formatCount, Loaded, plural } from '../ui';
import { Gauge, Gauges } from '../ui/gauge';
import { dotted, Row, Rows, Section } from '../ui/list';
import { UNLIMITED } from './values';

export function formatMegabytes(megabytes: number): string {
  return formatBytes(megabytes * 2 ** 20);
}

interface QuotaProps {
  label: string;
  used?: number;
  cap?: number;
  format?: (amount: number) => string;
}

function Quota({ label, used = 0, cap = UNLIMITED, format = formatCount }: QuotaProps): ReactNode {
  if (cap === UNLIMITED) return <Gauge label={label} value={format(used)} detail="no limit" />;
  return <Gauge label={label} value={format(used)} detail={`of ${format(cap)}`} share={cap ? used / cap : 1} />;
}

export function describeCalls({ calls, total, unpriced_calls }: Schemas['UsageSums']): string {
  return dotted(
    plural(calls, 'call'),
    `${formatCount(total)} tokens`,
    unpriced_calls > 0 && `${plural(unpriced_calls, 'call')} with no known price`,
  );
}

export function Cost({ dollars }: { dollars: number }): ReactNode {
  return <span className="font-medium tabular-nums">{formatCost(dollars)}</span>;
}

export const NO_CALLS = <Empty icon={ChartColumn} title="No model was called in that time" />;

export function Usage(): ReactNode {
  return (
    <>
      <Section
        title="Limits"
        hint="The operator of this server sets them. A sandbox runs an app, a release or an attempt."
      >
        <Loaded query={api.useQuery('get', '/v1/tenant')}>
          {({ usage, policy }) => (
            <Gauges>
              <Quota label="Sandboxes" used={usage?.sandboxes} cap={policy.max_sandboxes} />
              <Quota label="Awake" used={usage?.awake_sandboxes} cap={policy.max_awake_sandboxes} />
              <Quota
                label="Memory reserved"
                used={usage?.memory_mb}
                cap={policy.max_memory_mb}
                format={formatMegabytes}
              />
              <Quota label="Disk reserved" used={usage?.disk_mb} cap={policy.max_disk_mb} format={formatMegabytes} />
            </Gauges>
          )}
        </Loaded>
      </Section>
      <Section title="Models this month">
        <Loaded query={api.useQuery('get', '/v1/usage', { params: { query: { group_by: 'model' } } })}>
          {({ this_month: month, groups }) => (
            <>
              <Gauges>
                <Quota label="Cost" used={month.cost} cap={month.limit.cost} format={formatCost} />
                <Quota label="Tokens" used={month.tokens} cap={month.limit.tokens} />
              </Gauges>
              <Rows items={groups} empty={NO_CALLS}>
                {(group) => (
                  <Row
                    key={group.key}
                    icon={Sparkles}
                    title={group.key || 'Unknown model'}
                    detail={describeCalls(group)}
                    actions={<Cost dollars={group.cost} />}
                  />
                )}
              </Rows>
            </>
          )}
        </Loaded>
      </Section>
    </>
  );
}
