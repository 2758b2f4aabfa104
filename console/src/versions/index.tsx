import { Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { Domains } from '../publish/domains';
import { Releases } from '../publish/releases';
import { Column } from '../ui/list';
import { Subtabs } from '../workspace/subtabs';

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
    <Subtabs label="Versions" tabs={[{ value: 'releases', label: 'Releases', icon: Rocket, component: Published }]} />
  );
}
