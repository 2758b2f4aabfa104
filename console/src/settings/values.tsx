import type { ReactNode } from 'react';
import { Checkbox, Field, Input, Select, type FormValues } from '../ui';
import { listed, LITERAL } from '../ui/form-dialog';

/** Settings or a tenant's policy. The server says which there are, and a value's type picks its control. */
export type Values = Record<string, unknown>;

export const UNLIMITED = -1;

const LABELS: Record<string, string> = {
  cpus: 'CPU cores',
  memory_mb: 'Memory (MB)',
  disk_mb: 'Disk (MB)',
  idle_reap_enabled: 'Put idle apps to sleep',
  idle_threshold_seconds: 'Sleep after (seconds)',
  keepalive_max_seconds: 'Longest keep-alive (seconds)',
  browser_check: 'Check each turn in a browser',
  repair_attempts: 'Repair attempts',
  opencode_free_tier: "OpenCode's free tier, which sends code to a third party",
  default_models: 'Default models',
  max_sandboxes: 'Sandboxes',
  max_awake_sandboxes: 'Awake sandboxes',
  max_always_on_sandboxes: 'Always-on sandboxes',
  max_snapshots: 'Snapshots',
  max_memory_mb: 'Memory in all (MB)',
  max_disk_mb: 'Disk in all (MB)',
  max_history_mb: 'Task history (MB)',
  max_sandbox_cpus: 'CPU cores per sandbox',
  max_sandbox_memory_mb: 'Memory per sandbox (MB)',
  max_sandbox_disk_mb: 'Disk per sandbox (MB)',
  max_keepalive_seconds: 'Longest keep-alive (seconds)',
  max_requests_per_minute: 'API requests per minute',
  max_streams: 'Open streams',
  max_tokens_per_month: 'Tokens per month',
  max_tokens_per_task: 'Tokens per turn',
  max_cost_per_month: 'Cost per month ($)',
  max_cost_per_task: 'Cost per turn ($)',
  max_egress_mode: 'Most open network mode',
  cors_origins: 'Sites that may use its tokens',
  use_operator_providers: "May use the operator's model keys",
  root_profile: 'May be root in its sandboxes',
  own_images: 'May pull and build its own images',
};

const CHOICES: Record<string, string[]> = { max_egress_mode: ['public', 'allowlist', 'none'] };

export function labelOf(name: string): string {
  return LABELS[name] ?? name.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
}

function toText(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ');
  if (value && typeof value === 'object')
    return Object.entries(value)
      .map((pair) => pair.join('='))
      .join(', ');
  return value === UNLIMITED ? '' : String(value ?? '');
}

function fromText(name: string, text: string, before: unknown): unknown {
  if (typeof before === 'number') return text ? Number(text) : UNLIMITED;
  if (Array.isArray(before)) return listed(text);
  if (!before || typeof before !== 'object') return text;

  // The server merges a map, and takes an empty value as a removal.
  const map = Object.fromEntries(Object.keys(before).map((key) => [key, '']));
  for (const pair of listed(text.replace(/\s*=\s*/g, '='))) {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (!key) throw new Error(`${labelOf(name)}: write “${pair}” as name=value`);
    map[key] = value ?? '';
  }
  return map;
}

/** Only what was changed, so that the rest goes on following its default. */
export function editsOf(values: Values, form: FormValues): Values {
  const edits: Values = {};
  for (const [name, before] of Object.entries(values)) {
    const text = form[name]?.trim() ?? '';
    if (typeof before === 'boolean') {
      if (before !== !!text) edits[name] = !before;
    } else if (text !== toText(before)) {
      edits[name] = fromText(name, text, before);
    }
  }
  return edits;
}

function Control({ name, value }: { name: string; value: unknown }): ReactNode {
  const common = { name, defaultValue: toText(value) };
  const choices = CHOICES[name];
  const cap = name.startsWith('max_');
  const list =
    typeof value === 'object' &&
    (Array.isArray(value) ? 'With commas between them.' : 'As name=value, with commas between them.');
  return (
    <Field label={labelOf(name)} hint={list}>
      {choices ? (
        <Select {...common}>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </Select>
      ) : typeof value === 'number' ? (
        <Input
          {...common}
          type="number"
          min={0}
          step="any"
          required={!cap}
          placeholder={cap ? 'No limit' : undefined}
        />
      ) : (
        <Input {...common} {...LITERAL} />
      )}
    </Field>
  );
}

export function ValueFields({ values }: { values: Values }): ReactNode {
  const entries = Object.entries(values).sort(
    ([, a], [, b]) => Number(typeof a !== 'number') - Number(typeof b !== 'number'),
  );
  return (
    <>
      <div className="grid gap-4 empty:hidden sm:grid-cols-2 lg:grid-cols-3">
        {entries.map(([name, value]) => typeof value !== 'boolean' && <Control key={name} name={name} value={value} />)}
      </div>
      {entries.map(
        ([name, value]) =>
          typeof value === 'boolean' && (
            <Checkbox key={name} name={name} label={labelOf(name)} defaultChecked={value} />
          ),
      )}
    </>
  );
}
