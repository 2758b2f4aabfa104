/** What has been typed and not sent. The text is the same in all tabs and outlasts them. The images outlast a change of screen. */
import { createStore, guardUnsaved, useStore, type Store } from '../ui';

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;

const MIB = 1024 * 1024;
const MOST_IMAGES = 8;
const PREFIX = 'sandboxd.draft.';
const OWNER_KEY = 'sandboxd.drafts-of';

export interface Image {
  media_type: (typeof IMAGE_TYPES)[number];
  /** In base64. */
  data: string;
}

export interface Draft {
  text: string;
  images: Image[];
}

const EMPTY: Draft = { text: '', images: [] };

/** By their keys in localStorage. */
const drafts = new Map<string, Store<Draft>>();

const stored = (key: string): string => localStorage.getItem(key) ?? '';
const storedKeys = (): string[] => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));

function store(key: string, text: string): void {
  try {
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    // The storage is full. The guard below sees that the text is not in it.
  }
}

guardUnsaved(() => [...drafts].some(([key, { get }]) => get().images.length > 0 || get().text !== stored(key)));

/** Another tab's text is not written back, which could undo what that has typed since. */
let echoing = false;

addEventListener('storage', ({ key }) => {
  const draft = key && drafts.get(key);
  if (!draft) return;
  echoing = true;
  draft.set({ ...draft.get(), text: stored(key) });
  echoing = false;
});

export function draftOf(name: string): Store<Draft> {
  const key = PREFIX + name;
  const known = drafts.get(key);
  if (known) return known;

  const draft = createStore<Draft>({ text: stored(key), images: [] });
  draft.subscribe(() => echoing || store(key, draft.get().text));
  drafts.set(key, draft);
  return draft;
}

export function hasPrompts(): boolean {
  return storedKeys().length > 0;
}

export function erasePrompts(): void {
  drafts.forEach((draft) => draft.set(EMPTY));
  storedKeys().forEach((key) => localStorage.removeItem(key));
}

/** One user's prompts are not for whoever logs in next. */
export function claimPrompts(owner: string): void {
  if (stored(OWNER_KEY) !== owner) erasePrompts();
  store(OWNER_KEY, owner);
}

/** Adds to a draft, after what is there. */
export function addToPrompt(name: string, { text, images }: Draft): void {
  const draft = draftOf(name);
  const before = draft.get();
  draft.set({ text: [before.text, text].filter(Boolean).join('\n\n'), images: [...before.images, ...images] });
}

/** Says whether there was anything to move. */
export function movePrompt(from: string, to: string): boolean {
  const draft = draftOf(from).get();
  if (!draft.text && draft.images.length === 0) return false;
  addToPrompt(to, draft);
  draftOf(from).set(EMPTY);
  return true;
}

/** Takes out what was sent, and leaves what has been added since. */
export function removeSent(draft: Store<Draft>, sent: Draft): void {
  const { text, images } = draft.get();
  draft.set({
    text: text.startsWith(sent.text) ? text.slice(sent.text.length).trimStart() : text,
    images: images.filter((image) => !sent.images.includes(image)),
  });
}

export function useDraft(name: string): [Draft, Store<Draft>] {
  const store = draftOf(name);
  return [useStore(store), store];
}

async function readImage(file: File): Promise<Image> {
  const media_type = IMAGE_TYPES.find((type) => type === file.type);
  if (!media_type) throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image`);
  if (file.size > 5 * MIB) throw new Error(`${file.name} is larger than 5 MB; crop or shrink it`);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(reader.result as string);
    reader.onerror = (): void => reject(reader.error);
    reader.readAsDataURL(file);
  });
  return { media_type, data: url.slice(url.indexOf(',') + 1) };
}

export async function attach(draft: Store<Draft>, files: File[]): Promise<void> {
  for (const file of files) {
    const image = await readImage(file);
    const images = [...draft.get().images, image];
    const bytes = images.reduce((sum, { data }) => sum + data.length * 0.75, 0);
    if (images.length > MOST_IMAGES || bytes > 15 * MIB) throw new Error('a prompt can have 8 images, of 15 MB in all');
    draft.set({ ...draft.get(), images });
  }
}
