import { Camera, Columns3, History, Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { NeedsApp } from '../apps/adopt';
import { Domains } from '../publish/domains';
import { Releases } from '../publish/releases';
import { Empty } from '../ui';
import { Column } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { Subtabs } from '../workspace/subtabs';
import { Attempts } from './attempts';
import { Snapshots } from './snapshots';

function Published(): ReactNode {
  const { app } = useWorkspace();
  if (app.bare) return <NeedsApp app={app} icon={Rocket} title="Only an app has releases and domains" />;
  return (
    <Column>
      <Releases />
      <Domains />
    </Column>
  );
}

export default function Versions(): ReactNode {
  if (useWorkspace().sandbox.mounts) {
    return (
      <Empty icon={History} title="This sandbox has no versions">
        It works on a folder of the host, which a snapshot or a fork cannot copy.
      </Empty>
    );
  }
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
