import clsx from 'clsx';
import type { LucideIcon } from 'lucide-react';
import { Tabs as Radix } from 'radix-ui';
import type { ReactNode } from 'react';

export const TAB_CLASS =
  'flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-2.5 font-medium whitespace-nowrap text-muted -outline-offset-2 hover:text-ink aria-selected:bg-subtle aria-selected:text-ink aria-[current=page]:bg-subtle aria-[current=page]:text-ink';

interface TabsProps<Value> {
  label: string;
  value: Value;
  tabs: { value: Value; label: ReactNode; icon?: LucideIcon }[];
  onChange: (value: Value) => void;
  /** Shown at the end of the bar. */
  actions?: ReactNode;
  /** The content of the chosen tab. */
  children: ReactNode;
  className?: string;
}

/** A bar of tabs over a panel that fills the remaining height. */
export function Tabs<Value extends string>(props: TabsProps<Value>): ReactNode {
  const { label, value, tabs, onChange, actions, children, className } = props;
  return (
    <Radix.Root
      value={value}
      onValueChange={(chosen) => onChange(chosen as Value)}
      className={clsx('flex min-h-0 min-w-0 grow flex-col', className)}
    >
      <div className="flex h-11 shrink-0 items-center gap-1 border-b px-1.5">
        <Radix.List aria-label={label} className="flex min-w-0 grow gap-0.5 overflow-x-auto [scrollbar-width:none]">
          {tabs.map(({ value, label, icon: Icon }) => (
            <Radix.Trigger key={value} value={value} className={TAB_CLASS}>
              {Icon && <Icon />}
              {label}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {actions}
      </div>
      <Radix.Content value={value} className="flex min-h-0 grow flex-col overflow-auto -outline-offset-2">
        {children}
      </Radix.Content>
    </Radix.Root>
  );
}
