import { ApiError } from '@sandboxd/client';
import clsx from 'clsx';
import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What would fill it. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps): ReactNode {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center px-6 py-10 text-center">
      <span className="mb-3 grid size-11 place-items-center rounded-xl bg-subtle text-muted">
        <Icon className="size-5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <div className="mt-1 text-muted wrap-anywhere">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

const ADVICE: Record<string, string> = {
  forbidden: 'Ask an admin of this account.',
  quota_exceeded: 'Delete or stop an app, or ask the operator for more.',
};

/** The server's words as a sentence. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*\s)/, (first) => first.toUpperCase()).replace(/(?<![.!?])$/, '.');
}

export function errorMessage(error: unknown): string {
  if (error instanceof ApiError) {
    // A 502 passes on another host's refusal, such as a branch that is not there.
    const passing = error.status >= 500 && error.status !== 502;
    const advice = ADVICE[error.code] ?? (passing ? 'Try again in a moment.' : '');
    return `${sentence(error.message)} ${advice}`.trim();
  }
  if (error instanceof TypeError && /fetch|network|load/i.test(error.message)) {
    return 'The server cannot be reached. Check your connection and try again.';
  }
  return sentence(error instanceof Error ? error.message : String(error));
}

/** Renders nothing without an error. */
export function ErrorNote({
  error,
  retry,
  className,
}: {
  error: unknown;
  retry?: () => unknown;
  className?: string;
}): ReactNode {
  if (!error) return null;
  return (
    <div role="alert" className={clsx('flex items-start gap-2 rounded-lg bg-bad-soft px-3 py-2 text-bad', className)}>
      <CircleAlert className="mt-0.5" />
      <p className="min-w-0 grow wrap-anywhere">{errorMessage(error)}</p>
      {retry && (
        <Button size="sm" className="-my-1 text-ink" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </div>
  );
}

export function Spinner({ label = 'Loading' }: { label?: string }): ReactNode {
  return (
    <div role="status" className="m-auto flex items-center justify-center gap-2 p-8 text-muted">
      <LoaderCircle className="animate-spin" />
      {label}…
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: unknown; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** A query's spinner, error or content. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorNote error={query.error} retry={query.refetch} className="m-4" /> : <Spinner />;
}

/** `value` is from 0 to 1; without it, the work has no known end. */
export function Progress({
  label,
  value,
  className,
}: {
  label: string;
  value?: number;
  className?: string;
}): ReactNode {
  const percent = value === undefined ? undefined : Math.round(Math.min(Math.max(value, 0), 1) * 100);
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className={clsx('h-1.5 overflow-hidden rounded-full bg-line', className)}
    >
      <div
        className={clsx('h-full rounded-full bg-accent transition-[width]', percent === undefined && 'animate-sweep')}
        style={{ width: `${percent ?? 33}%` }}
      />
    </div>
  );
}

const TONES = {
  neutral: 'bg-subtle text-muted',
  accent: 'bg-accent-soft text-accent',
  good: 'bg-good-soft text-good',
  warn: 'bg-warn-soft text-warn',
  bad: 'bg-bad-soft text-bad',
};

export type Tone = keyof typeof TONES;

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span
      className={clsx(
        'inline-flex h-5.5 shrink-0 items-center gap-1.5 rounded-full px-2 text-xs font-medium whitespace-nowrap',
        TONES[tone],
      )}
    >
      {children}
    </span>
  );
}
