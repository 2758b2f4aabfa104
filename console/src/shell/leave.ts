/** Asks before a change of page drops a form's edits. What has just saved its form calls `navigate` itself. */
import type { AroundNavHandler } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { confirmDiscard, hasEdits } from '../ui';

let shown = location.href;
let agreed = false;

export const askFirst: AroundNavHandler = async (go, to, options) => {
  const stays = options?.replace || new URL(to, location.href).pathname === location.pathname;
  if (stays || !hasEdits(document) || (await confirmDiscard())) go(to, options);
};

// Wouter announces these two.
for (const type of ['pushState', 'replaceState']) addEventListener(type, () => (shown = location.href));

// Back and Forward cannot be cancelled, so the page is put back before the router hears of them.
addEventListener('popstate', async (event) => {
  if (agreed || !hasEdits(document)) {
    [agreed, shown] = [false, location.href];
    return;
  }
  event.stopImmediatePropagation();
  navigate(shown);
  agreed = await confirmDiscard();
  if (agreed) history.back();
});
