import { Building2, ChartColumn, ScrollText, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { TopicPage, type Topic } from '../ui/page';
import { AuditLog } from './audit';
import { Host } from './host';
import { Tenants } from './tenants';
import { TenantUsage } from './usage';

const TOPICS: Topic[] = [
  { id: 'host', label: 'Host', icon: Server, component: Host },
  { id: 'tenants', label: 'Tenants', icon: Building2, component: Tenants },
  { id: 'usage', label: 'Usage', icon: ChartColumn, component: TenantUsage },
  { id: 'audit', label: 'Audit log', icon: ScrollText, component: () => <AuditLog route="/v1/audit/all" /> },
];

export default function Operator(): ReactNode {
  return <TopicPage title="Server" topics={TOPICS} />;
}
