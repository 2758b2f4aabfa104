import { createContext, use } from 'react';
import type { Schemas } from './client';

export const CallerContext = createContext<Schemas['Caller'] | null>(null);

const SCOPES: Schemas['Scope'][] = ['read', 'write', 'admin', 'operator'];

export function useCaller(): Schemas['Caller'] {
  const caller = use(CallerContext);
  if (!caller) throw new Error('nobody is logged in');
  return caller;
}

export function useCan(scope: Schemas['Scope']): boolean {
  return SCOPES.indexOf(useCaller().scope) >= SCOPES.indexOf(scope);
}

/** What tells one person at this browser from the next. */
export function ownerOf(caller: Schemas['Caller']): string {
  return caller.user_id ?? caller.kind;
}
