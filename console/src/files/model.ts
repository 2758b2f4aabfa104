import type { Schemas } from '../api';

export interface Entry {
  path: string;
  name: string;
  folder: boolean;
}

export interface TreeRow extends Entry {
  level: number;
  position: number;
  siblings: number;
}

const collator = new Intl.Collator('en', { numeric: true });

/** "" at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

/** Each folder's entries by its path, folders first. */
export function groupByFolder(entries: Schemas['FileEntry'][]): Map<string, Entry[]> {
  const folders = new Map<string, Entry[]>();
  for (const { path, type } of entries) {
    const siblings = folders.get(parentOf(path)) ?? [];
    siblings.push({ path, name: nameOf(path), folder: type === 'dir' });
    folders.set(parentOf(path), siblings);
  }
  for (const siblings of folders.values()) {
    siblings.sort((a, b) => Number(b.folder) - Number(a.folder) || collator.compare(a.name, b.name));
  }
  return folders;
}

export function visibleRows(folders: Map<string, Entry[]>, open: Set<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  function visit(folder: string, level: number): void {
    folders.get(folder)?.forEach((entry, index, all) => {
      rows.push({ ...entry, level, position: index + 1, siblings: all.length });
      if (entry.folder && open.has(entry.path)) visit(entry.path, level + 1);
    });
  }
  visit('', 1);
  return rows;
}
