import type { Schemas } from '@sandboxd/client';
import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';

export interface Screen {
  /** Its part of the URL. */
  id: string;
  label: string;
  icon: LucideIcon;
  /** Made with `lazy`, so that it is no part of the first load. */
  component: ComponentType;
}

/** The workspace's tabs after Preview, at /apps/{app}/{id}. */
export const PANES: Screen[] = [];

/** The buttons at the end of the workspace's header. */
export const WORKSPACE_ACTIONS: ComponentType[] = [];

/** The pages in the account menu, at /{id} and below. */
export const PAGES: (Screen & { scope: Schemas['Scope'] })[] = [];
