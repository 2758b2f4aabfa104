import type { LucideIcon } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { Tabs, usePhone } from '../ui';

export interface Subtab {
  value: string;
  label: string;
  icon: LucideIcon;
  component: ComponentType;
}

/** A pane's own tabs. The URL's `tab` says which is shown. */
export function Subtabs({ label, tabs }: { label: string; tabs: [Subtab, ...Subtab[]] }): ReactNode {
  const [params, setParams] = useSearchParams();
  const phone = usePhone();
  const { value, component: Content } = tabs.find(({ value }) => value === params.get('tab')) ?? tabs[0];
  return (
    <Tabs
      label={label}
      value={value}
      tabs={phone ? tabs.map(({ value, label }) => ({ value, label })) : tabs}
      onChange={(tab) => setParams({ ...Object.fromEntries(params), tab }, { replace: true })}
    >
      <Content />
    </Tabs>
  );
}
