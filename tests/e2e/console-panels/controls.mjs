// The console's controls, by the names that people see.
import assert from 'node:assert/strict';
import { focusReturned } from '../../lib/console.mjs';

export function controls(page) {
  const button = (name) => page.getByRole('button', { name, exact: true });
  return {
    button,
    text: (words) => page.getByText(words, { exact: true }).first(),
    row: (hasText) => page.getByRole('main').getByRole('listitem').filter({ hasText }),
    async choose(menu, name) {
      await button(menu).click();
      await page.getByRole('menuitem', { name, exact: true }).click();
    },
  };
}

/** Fills the open dialog's fields by label and presses `action`. It must close, or show `refusal` if that is given. */
export async function submit(page, fields, action, refusal) {
  const dialog = await page.getByRole('dialog').elementHandle();
  await focusReturned(page);
  for (const [label, value] of Object.entries(fields)) await page.getByRole('dialog').getByLabel(label, { exact: true }).fill(value);
  await page.getByRole('dialog').getByRole('button', { name: action, exact: true }).click();
  if (refusal) assert.match(await page.getByRole('dialog').getByRole('alert').textContent(), refusal);
  else await dialog.waitForElementState('hidden');
}

export const confirm = (page, action) => submit(page, {}, action);
