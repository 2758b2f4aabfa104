import {
  Bell,
  Blocks,
  ChartColumn,
  CircleUser,
  GitBranch,
  KeyRound,
  ScrollText,
  ShieldCheck,
  SlidersHorizontal,
  Sparkles,
  Users as UsersIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Secrets } from '../config/secrets';
import { AuditLog } from '../operator/audit';
import { TopicPage, type Topic } from '../ui/page';
import { Account } from './account';
import { AgentSets } from './agent-sets';
import { Defaults } from './defaults';
import { GitCredentials } from './git';
import { ApiKeys } from './keys';
import { Notifications } from './notifications';
import { Providers } from './providers';
import { Usage } from './usage';
import { Users } from './users';

const TOPICS: Topic[] = [
  { id: 'providers', label: 'Models', icon: Sparkles, component: Providers },
  { id: 'agent-sets', label: 'Agent sets', icon: Blocks, component: AgentSets, scope: 'admin' },
  { id: 'git', label: 'Git', icon: GitBranch, component: GitCredentials, scope: 'admin' },
  { id: 'secrets', label: 'Secrets', icon: ShieldCheck, component: Secrets, scope: 'admin' },
  { id: 'keys', label: 'API keys', icon: KeyRound, component: ApiKeys },
  { id: 'notifications', label: 'Notifications', icon: Bell, component: Notifications },
  { id: 'account', label: 'Account', icon: CircleUser, component: Account },
  { id: 'users', label: 'Users', icon: UsersIcon, component: Users, scope: 'admin' },
  { id: 'usage', label: 'Usage and limits', icon: ChartColumn, component: Usage },
  { id: 'defaults', label: 'Defaults', icon: SlidersHorizontal, component: Defaults, scope: 'operator' },
  { id: 'audit', label: 'Audit log', icon: ScrollText, component: AuditLog, scope: 'admin' },
];

export default function Settings(): ReactNode {
  return <TopicPage title="Settings" topics={TOPICS} />;
}
