/** What has been typed and not sent. The text outlasts a reload, and the images a change of screen. */
import { createStore, useStore, type Store } from '../ui';

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;

const MIB = 1024 * 1024;
const MOST_IMAGES = 8;
const LONGEST_KEPT_TEXT = 128 * 1024;

export interface Image {
  media_type: (typeof IMAGE_TYPES)[number];
  /** In base64. */
  data: string;
}

export interface Draft {
  text: string;
  images: Image[];
}

const drafts = new Map<string, Store<Draft>>();

export function draftOf(name: string): Store<Draft> {
  const known = drafts.get(name);
  if (known) return known;

  const key = `sandboxd.draft.${name}`;
  const draft = createStore<Draft>({ text: sessionStorage.getItem(key) ?? '', images: [] });
  draft.subscribe(() => {
    const { text } = draft.get();
    if (text && text.length <= LONGEST_KEPT_TEXT) sessionStorage.setItem(key, text);
    else sessionStorage.removeItem(key);
  });
  drafts.set(name, draft);
  return draft;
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
