import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type Schemas } from '../api';
import { Badge, Empty, Loaded } from '../ui';
import { Ago, dotted, MoreButton, Rows, Section } from '../ui/list';

function Entry({ entry, withTenant }: { entry: Schemas['AuditEntry']; withTenant: boolean }): ReactNode {
  const { action, path, status, actor, tenant, client_ip, detail, created_at } = entry;
  return (
    <li className="flex items-start gap-3 px-3.5 py-2.5">
      <div className="min-w-0 grow wrap-anywhere">
        <p className="font-mono text-xs leading-5.5">
          {action.replace(/ .*/, '')} {path}
        </p>
        <p className="text-xs text-muted">
          <Ago time={created_at} /> ·{' '}
          {dotted(
            actor?.username ?? actor?.name ?? actor?.kind ?? 'nobody',
            withTenant && `in ${tenant}`,
            client_ip,
            detail,
          )}
        </p>
      </div>
      <Badge tone={status < 400 ? 'neutral' : 'bad'}>{status}</Badge>
    </li>
  );
}

export function AuditLog({ route = '/v1/audit' }: { route?: '/v1/audit' | '/v1/audit/all' }): ReactNode {
  const pages = api.useInfiniteQuery(
    'get',
    route,
    { params: { query: { limit: 50 } } },
    { initialPageParam: '', getNextPageParam: (page) => page.next_cursor, staleTime: 0 },
  );
  return (
    <Section title="Audit log" hint="Who changed what, and what was refused. Newest first.">
      <Loaded query={pages}>
        {(loaded) => (
          <Rows
            items={loaded.pages.flatMap((page) => page.entries)}
            empty={<Empty icon={ScrollText} title="Nothing has been changed yet" />}
          >
            {(entry) => (
              <Entry key={entry.tenant + entry.request_id} entry={entry} withTenant={route !== '/v1/audit'} />
            )}
          </Rows>
        )}
      </Loaded>
      <MoreButton pages={pages} />
    </Section>
  );
}
