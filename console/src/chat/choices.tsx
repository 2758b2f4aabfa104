import { ChevronDown, ShieldQuestion, Sparkles, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, createStore, Menu, MenuChoice, MenuSeparator, useStore } from '../ui';
import { canRun, useAgents, type Choices } from './send';

const MOST_MODELS = 200;
const PERMISSIONS: { value: Choices['permissions']; label: string }[] = [
  { value: 'auto', label: 'Act without asking' },
  { value: 'ask', label: 'Ask me first' },
];

const AGENT_KEY = 'sandboxd.agent';
const preferred = createStore<Choices>({
  agent: localStorage.getItem(AGENT_KEY) ?? '',
  model: '',
  permissions: 'auto',
});
preferred.subscribe(() => localStorage.setItem(AGENT_KEY, preferred.get().agent));

/** The choices for a new thread: the last that were made, if that agent can still run. */
export function useChoices(): [Choices, (choices: Choices) => void] {
  const choices = useStore(preferred);
  const usable = useAgents()?.filter(canRun) ?? [];
  const agent =
    usable.find(({ id }) => id === choices.agent) ?? usable.find(({ status }) => status === 'connected') ?? usable[0];
  return [
    agent?.id === choices.agent ? choices : { ...choices, agent: agent?.id ?? 'opencode', model: '' },
    preferred.set,
  ];
}

interface PickerProps {
  name: string;
  icon: LucideIcon;
  text: string;
  children: ReactNode;
}

export function Picker({ name, icon, text, children }: PickerProps): ReactNode {
  const trigger = (
    <Button
      variant="ghost"
      size="sm"
      icon={icon}
      aria-label={`${name}: ${text}`}
      className="min-w-0 shrink! max-sm:*:first:hidden"
    >
      <span className="truncate">{text}</span>
      <ChevronDown className="-ml-0.5 size-3" />
    </Button>
  );
  return (
    <Menu align="start" trigger={trigger}>
      {children}
    </Menu>
  );
}

interface AgentPickerProps {
  choices: Choices;
  /** A thread keeps the agent that it began with. */
  agentFixed?: boolean;
  onChange: (choices: Choices) => void;
}

export function AgentPicker({ choices, agentFixed, onChange }: AgentPickerProps): ReactNode {
  const agents = useAgents() ?? [];
  const agent = agents.find(({ id }) => id === choices.agent);
  const models = [...new Set(['', choices.model, ...(agent?.models?.slice(0, MOST_MODELS) ?? [])])];
  const asks = choices.permissions === 'ask';

  return (
    <Picker
      name="Agent"
      icon={asks ? ShieldQuestion : Sparkles}
      text={[agent?.label ?? choices.agent, choices.model, asks && 'asks first'].filter(Boolean).join(' · ')}
    >
      {!agentFixed && (
        <>
          <MenuChoice
            label="Agent"
            value={choices.agent}
            options={agents.map((one) => ({
              value: one.id,
              label: one.usable ? one.label : `${one.label} (no provider)`,
              disabled: !canRun(one),
            }))}
            onChange={(id) => onChange({ ...choices, agent: id, model: '' })}
          />
          <MenuSeparator />
        </>
      )}
      <MenuChoice
        label="Permissions"
        value={choices.permissions}
        options={PERMISSIONS}
        onChange={(permissions) => onChange({ ...choices, permissions })}
      />
      {models.length > 1 && (
        <>
          <MenuSeparator />
          <MenuChoice
            label="Model"
            value={choices.model}
            options={models.map((value) => ({ value, label: value || 'Default' }))}
            onChange={(model) => onChange({ ...choices, model })}
          />
        </>
      )}
    </Picker>
  );
}
