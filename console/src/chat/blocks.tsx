import clsx from 'clsx';
import {
  Brain,
  ChevronRight,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDot,
  CircleMinus,
  FileText,
  Globe,
  Info,
  LoaderCircle,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
  type LucideIcon,
} from 'lucide-react';
import { lazy, memo, Suspense, useDeferredValue, useState, type ReactNode } from 'react';
import { Button, plural } from '../ui';
import type { Block, Check, Tool } from './transcript';

const Markdown = lazy(() => import('./markdown'));

/** The server's own bound on a message. Anything longer is shown plainly, and only its end. */
const LONGEST_MESSAGE = 64 * 1024;
const BLOCKS_AT_ONCE = 40;

const KINDS = new Map<string, [LucideIcon, string]>([
  ['read', [FileText, 'Read']],
  ['edit', [Pencil, 'Edit']],
  ['delete', [Trash2, 'Delete']],
  ['search', [Search, 'Search']],
  ['execute', [SquareTerminal, 'Run']],
  ['fetch', [Globe, 'Fetch']],
]);

export function Code({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <pre
      tabIndex={0}
      className={clsx(
        'max-h-56 overflow-auto rounded-lg p-2.5 text-xs whitespace-pre-wrap wrap-anywhere',
        className ?? 'bg-subtle',
      )}
    >
      {children}
    </pre>
  );
}

/** A line that opens. What is inside is drawn only then. */
function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <div className="-my-1">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="group flex h-7 w-full items-center gap-2 rounded-md text-left text-[13px] text-muted hover:text-ink"
      >
        {summary}
        <ChevronRight className="size-3.5 group-aria-expanded:rotate-90" />
      </button>
      {open && <div className="mt-1 mb-2 flex flex-col gap-1.5">{children}</div>}
    </div>
  );
}

export function ToolDetail({ tool }: { tool: Tool }): ReactNode {
  return (
    <>
      <Code>{tool.path || tool.title}</Code>
      {tool.diffs.map(({ path, before, after }, index) => (
        <div key={index} className="flex flex-col gap-1">
          {tool.diffs.length > 1 && <p className="truncate font-mono text-xs text-muted">{path}</p>}
          {before && <Code className="bg-bad-soft">{before.trimEnd().replace(/^/gm, '- ')}</Code>}
          {after && <Code className="bg-good-soft">{after.trimEnd().replace(/^/gm, '+ ')}</Code>}
        </div>
      ))}
      {tool.output && <Code>{tool.output}</Code>}
    </>
  );
}

function ToolLine({ tool, live }: { tool: Tool; live: boolean }): ReactNode {
  const [Icon, verb] = KINDS.get(tool.kind) ?? [Wrench, ''];
  const failed = tool.status === 'failed';
  const summary = (
    <>
      {live && !failed && tool.status !== 'completed' ? <LoaderCircle className="animate-spin" /> : <Icon />}
      <span className={clsx('font-medium', verb && tool.path ? 'shrink-0' : 'truncate')}>
        {verb && tool.path ? verb : tool.title}
      </span>
      {verb && tool.path && <span className="truncate font-mono text-xs">{tool.path.slice(0, 200)}</span>}
      {failed && <span className="shrink-0 text-xs text-bad">failed</span>}
    </>
  );
  return (
    <Fold summary={summary}>
      <ToolDetail tool={tool} />
    </Fold>
  );
}

function Mark({ status }: { status: string }): ReactNode {
  const props = { role: 'img', 'aria-label': status.replace('_', ' ') || 'pending' };
  if (status === 'completed' || status === 'passed') return <CircleCheck {...props} className="mt-0.5 text-good" />;
  if (status === 'failed') return <CircleAlert {...props} className="mt-0.5 text-bad" />;
  if (status === 'in_progress') return <CircleDot {...props} className="mt-0.5 text-accent" />;
  const Icon = status === 'skipped' ? CircleMinus : Circle;
  return <Icon {...props} className="mt-0.5 text-muted" />;
}

const CHECK_NAMES = new Map([
  ['build', 'Build'],
  ['app', 'App answers'],
  ['browser', 'Page loads'],
]);

function Checks({ status, checks }: { status: string; checks: Check[] }): ReactNode {
  if (status === 'skipped') return null;
  const lines = checks.map(({ name, status, message }, index) => (
    <div key={index} className="flex flex-col gap-1.5 text-[13px]">
      <p className="flex gap-2">
        <Mark status={status} />
        <span className="shrink-0">{CHECK_NAMES.get(name) ?? name}</span>
        {status === 'skipped' && <span className="text-muted wrap-anywhere">{message}</span>}
      </p>
      {status === 'failed' && message && <Code>{message}</Code>}
    </div>
  ));
  if (status === 'failed') {
    return (
      <div className="card flex flex-col gap-2 p-3">
        <p className="font-medium text-bad">A check failed</p>
        {lines}
      </div>
    );
  }
  const summary = (
    <>
      <CircleCheck className="text-good" />
      <span className="font-medium">Checks passed</span>
    </>
  );
  return <Fold summary={summary}>{lines}</Fold>;
}

export function Message({ text }: { text: string }): ReactNode {
  const shown = useDeferredValue(text);
  const plain = <p className="leading-6 whitespace-pre-wrap wrap-anywhere">{shown.slice(-LONGEST_MESSAGE)}</p>;
  if (!shown.trim()) return null;
  if (shown.length > LONGEST_MESSAGE) return plain;
  return (
    <Suspense fallback={plain}>
      <Markdown text={shown} />
    </Suspense>
  );
}

const BlockView = memo(function BlockView({ block, live }: { block: Block; live: boolean }): ReactNode {
  switch (block.type) {
    case 'text':
      return <Message text={block.text} />;
    case 'tool':
      return <ToolLine tool={block.tool} live={live} />;
    case 'checks':
      return <Checks {...block} />;
    case 'thought':
      return (
        <Fold
          summary={[
            <Brain key="icon" />,
            <span key="label" className="font-medium">
              Thinking
            </span>,
          ]}
        >
          <p className="border-l-2 pl-3 text-[13px] whitespace-pre-wrap text-muted wrap-anywhere">
            {block.text.slice(-LONGEST_MESSAGE)}
          </p>
        </Fold>
      );
    case 'notice':
      return (
        <p className="flex gap-2 text-[13px] text-muted wrap-anywhere">
          <Info className="mt-0.5" />
          {block.text}
        </p>
      );
    case 'plan':
      return (
        <ol aria-label="Plan" className="card flex flex-col gap-2 p-3">
          {block.entries.map(({ text, status }, index) => (
            <li key={index} className={clsx('flex gap-2 wrap-anywhere', status === 'completed' && 'text-muted')}>
              <Mark status={status} />
              {text}
            </li>
          ))}
        </ol>
      );
  }
});

/** Of a long turn, only the end is drawn until more is asked for. Its plan always is. */
export function Blocks({ blocks, live }: { blocks: Block[]; live: boolean }): ReactNode {
  const [from, setFrom] = useState(Infinity);
  const first = Math.max(Math.min(from, blocks.length - BLOCKS_AT_ONCE), 0);
  const plan = blocks.slice(0, first).find(({ type }) => type === 'plan');
  return (
    <>
      {plan && <BlockView block={plan} live={live} />}
      {first > 0 && (
        <Button size="sm" className="self-start" onClick={() => setFrom(first - 5 * BLOCKS_AT_ONCE)}>
          Show more of {plural(first, 'earlier step')}
        </Button>
      )}
      {blocks.slice(first).map((block, index) => (
        <BlockView key={first + index} block={block} live={live} />
      ))}
    </>
  );
}
