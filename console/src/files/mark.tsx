import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { Schemas } from '../api';

export type Change = Schemas['GitFile']['status'];

const MARKS: Record<Change, [string, string]> = {
  modified: ['M', 'text-warn'],
  added: ['A', 'text-good'],
  untracked: ['U', 'text-good'],
  deleted: ['D', 'text-bad'],
  renamed: ['R', 'text-accent'],
  copied: ['C', 'text-accent'],
  unmerged: ['!', 'text-bad'],
};

export function Mark({ change, folder }: { change: Change; folder?: boolean }): ReactNode {
  const [letter, colour] = MARKS[change];
  return (
    <span
      role="img"
      aria-label={change}
      title={change}
      className={clsx('w-3 shrink-0 text-center text-xs font-semibold', colour)}
    >
      {folder ? '•' : letter}
    </span>
  );
}
