/** Nothing that was typed is dropped without a question. */

const holders = new Set<() => boolean>([() => hasEdits(document)]);
let abandoned = false;

function isEdited(control: Element): boolean {
  if (!(control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement)) return false;
  return 'checked' in control && control.type === 'checkbox'
    ? control.checked !== control.defaultChecked
    : control.value !== control.defaultValue.replaceAll('\r\n', '\n');
}

/** Whether a Form in it differs from how it began. */
export function hasEdits(within: ParentNode | null): boolean {
  return [...(within?.querySelectorAll('form[data-guarded] [name]') ?? [])].some(isEdited);
}

/** Registers a place that holds text which a reload would lose. */
export function guardUnsaved(holdsAny: () => boolean): void {
  holders.add(holdsAny);
}

export function hasUnsaved(): boolean {
  return [...holders].some((holdsAny) => holdsAny());
}

/** The page may now unload without asking. */
export function abandonUnsaved(): void {
  abandoned = true;
}

addEventListener('beforeunload', (event) => {
  if (!abandoned && hasUnsaved()) event.preventDefault();
});
