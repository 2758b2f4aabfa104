import type { Schemas } from '@sandboxd/client';
import {
  Activity,
  CodeXml,
  GitCompareArrows,
  History,
  Monitor,
  Server,
  Settings,
  SlidersHorizontal,
  SquareTerminal,
  type LucideIcon,
} from 'lucide-react';
import { lazy, type ComponentType } from 'react';

export interface Screen {
  /** Its part of the URL. */
  id: string;
  label: string;
  icon: LucideIcon;
  /** Made with `lazy`, so that it is no part of the first load. */
  component: ComponentType;
}

/** The workspace's tabs after Preview, at /apps/{app}/{id}. */
export const PANES: Screen[] = [
  { id: 'files', label: 'Files', icon: CodeXml, component: lazy(() => import('./files')) },
  { id: 'review', label: 'Review', icon: GitCompareArrows, component: lazy(() => import('./review')) },
  { id: 'terminal', label: 'Terminal', icon: SquareTerminal, component: lazy(() => import('./terminal')) },
  { id: 'desktop', label: 'Desktop', icon: Monitor, component: lazy(() => import('./desktop')) },
  { id: 'activity', label: 'Activity', icon: Activity, component: lazy(() => import('./activity')) },
  { id: 'versions', label: 'Versions', icon: History, component: lazy(() => import('./versions')) },
  { id: 'config', label: 'Config', icon: SlidersHorizontal, component: lazy(() => import('./config')) },
];

/** The pages in the account menu, at /{id} and below. */
export const PAGES: (Screen & { scope: Schemas['Scope'] })[] = [
  { id: 'settings', label: 'Settings', icon: Settings, scope: 'write', component: lazy(() => import('./settings')) },
  { id: 'operator', label: 'Server', icon: Server, scope: 'operator', component: lazy(() => import('./operator')) },
];
