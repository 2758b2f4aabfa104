import { useVirtualizer } from '@tanstack/react-virtual';
import clsx from 'clsx';
import { ChevronRight, File } from 'lucide-react';
import { useId, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Schemas } from '../api';
import { usePhone } from '../ui';
import { Mark, type Change } from './mark';
import { ancestorsOf, groupByFolder, parentOf, visibleRows, type Entry } from './model';

interface TreeProps {
  entries: Schemas['FileEntry'][];
  changes: Schemas['GitFile'][];
  /** The file in the editor. */
  current: string;
  unsaved: (path: string) => boolean;
  onOpen: (path: string) => void;
  onSelect: (entry: Entry) => void;
}

function marksOf(changes: Schemas['GitFile'][]): Map<string, Change> {
  const marks = new Map<string, Change>();
  for (const { path, status } of changes) {
    ancestorsOf(path).forEach((folder) => marks.set(folder, 'modified'));
    marks.set(path.replace(/\/$/, ''), status);
  }
  return marks;
}

/** Only the rows in view exist, so focus stays on the tree itself. */
export function Tree({ entries, changes, current, unsaved, onOpen, onSelect }: TreeProps): ReactNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(() => new Set(['src', ...ancestorsOf(current)]));
  const [cursor, setCursor] = useState(current);
  const [revealed, setRevealed] = useState(current);
  if (revealed !== current) {
    setRevealed(current);
    setCursor(current);
    setOpen(new Set([...open, ...ancestorsOf(current)]));
  }

  const folders = useMemo(() => groupByFolder(entries), [entries]);
  const rows = useMemo(() => visibleRows(folders, open), [folders, open]);
  const marks = useMemo(() => marksOf(changes), [changes]);
  const at = useMemo(() => rows.findIndex(({ path }) => path === cursor), [rows, cursor]);
  const height = usePhone() ? 38 : 28;
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 10,
  });
  const items = list.getVirtualItems();

  function moveTo(index: number): void {
    const row = rows[index];
    if (!row) return;
    setCursor(row.path);
    onSelect(row);
    list.scrollToIndex(index);
  }

  function activate({ path, folder }: Entry): void {
    if (!folder) return onOpen(path);
    const next = new Set(open);
    if (!next.delete(path)) next.add(path);
    setOpen(next);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[at];
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length - 1),
      ArrowRight: () => row?.folder && (open.has(row.path) ? moveTo(at + 1) : activate(row)),
      ArrowLeft: () =>
        row &&
        (row.folder && open.has(row.path)
          ? activate(row)
          : moveTo(rows.findIndex(({ path }) => path === parentOf(row.path)))),
      Enter: () => row && activate(row),
      ' ': () => row && activate(row),
    };
    if (event.key in keys) event.preventDefault();
    keys[event.key]?.();
  }

  return (
    <div
      ref={scroller}
      role="tree"
      aria-label="Files"
      aria-activedescendant={items.some(({ index }) => index === at) ? `${id}-${at}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      className="group min-h-0 grow overflow-y-auto p-1.5 -outline-offset-2"
    >
      <div className="relative" style={{ height: list.getTotalSize() }}>
        {items.map(({ index, start, size }) => {
          const row = rows[index];
          if (!row) return null;
          const change = marks.get(row.path);
          return (
            <div
              key={row.path}
              id={`${id}-${index}`}
              role="treeitem"
              aria-level={row.level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-expanded={row.folder ? open.has(row.path) : undefined}
              aria-selected={index === at}
              onClick={() => {
                moveTo(index);
                activate(row);
              }}
              className={clsx(
                'absolute inset-x-0 flex cursor-pointer items-center gap-1.5 rounded-md pr-2 select-none',
                row.path === current ? 'bg-accent-soft text-accent' : 'hover:bg-subtle aria-selected:bg-subtle',
                index === at && 'ring-accent ring-inset group-focus-visible:ring-1',
              )}
              style={{ top: start, height: size, paddingLeft: row.level * 12 - 6 }}
            >
              {row.folder ? (
                <ChevronRight className={clsx('text-muted', open.has(row.path) && 'rotate-90')} />
              ) : (
                <File className="p-px text-muted" />
              )}
              <span className="grow truncate">{row.name}</span>
              {unsaved(row.path) && (
                <span role="img" aria-label="unsaved" className="size-2 shrink-0 rounded-full bg-accent" />
              )}
              {change && <Mark change={change} folder={row.folder} />}
            </div>
          );
        })}
      </div>
    </div>
  );
}
