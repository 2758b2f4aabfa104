import { Gauge, Globe, History, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Subtabs } from '../workspace/subtabs';
import { Logs } from './logs';
import { Network } from './network';
import { Resources } from './resources';
import { Timeline } from './timeline';

export default function Activity(): ReactNode {
  return (
    <Subtabs
      label="Activity"
      tabs={[
        { value: 'logs', label: 'Logs', icon: ScrollText, component: Logs },
        { value: 'resources', label: 'Resources', icon: Gauge, component: Resources },
        { value: 'network', label: 'Network', icon: Globe, component: Network },
        { value: 'timeline', label: 'Timeline', icon: History, component: Timeline },
      ]}
    />
  );
}
