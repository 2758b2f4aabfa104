import { Camera, Columns3, Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { Domains } from '../publish/domains';
import { Releases } from '../publish/releases';
import { Column } from '../ui/list';
import { Subtabs } from '../workspace/subtabs';
import { Attempts } from './attempts';
import { Snapshots } from './snapshots';

function Published(): ReactNode {
  return (
    <Column>
      <Releases />
      <Domains />
    </Column>
  );
}

export default function Versions(): ReactNode {
  return (
    <Subtabs
      label="Versions"
      tabs={[
        { value: 'snapshots', label: 'Snapshots', icon: Camera, component: Snapshots },
        { value: 'attempts', label: 'Attempts', icon: Columns3, component: Attempts },
        { value: 'releases', label: 'Releases', icon: Rocket, component: Published },
      ]}
    />
  );
}
