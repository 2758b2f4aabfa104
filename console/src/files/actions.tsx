import { Download, Ellipsis, FileArchive, FilePlus, FolderPlus, Pencil, Trash2, Upload } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { client, useAction } from '../api';
import { confirm, Field, IconButton, Input, Menu, MenuItem, MenuLabel, MenuSeparator, plural, toast } from '../ui';
import { download } from '../ui/download';
import { FormDialog, LITERAL } from '../ui/form-dialog';
import { useWorkspace } from '../workspace/context';
import { isConflict, writeFile } from './content';
import { draftKey, moveDrafts } from './drafts';
import { parentOf, type Entry } from './model';
import { FILES } from './watch';

const TITLES = { file: 'New file', folder: 'New folder', rename: 'Rename or move' };

interface ActionsProps {
  selected: Entry | undefined;
  onCreated: (path: string) => void;
  /** `to` is absent for what was deleted. */
  onMoved: (from: string, to?: string) => void;
}

async function createFile(id: string, path: string, body: BodyInit): Promise<void> {
  try {
    await writeFile(id, path, body, '');
  } catch (error) {
    throw isConflict(error) ? new Error(`${path} already exists. Rename or delete it first`) : error;
  }
}

export function FileActions({ selected, onCreated, onMoved }: ActionsProps): ReactNode {
  const { app, sandbox } = useWorkspace();
  const { id } = sandbox;
  const [asking, setAsking] = useState<keyof typeof TITLES>();
  const picker = useRef<HTMLInputElement>(null);
  const folder = selected?.folder ? selected.path : parentOf(selected?.path ?? '');
  const prefix = folder && `${folder}/`;

  async function submit(path: string): Promise<void> {
    if (asking === 'file') {
      await createFile(id, path, '');
      onCreated(path);
    } else if (asking === 'folder') {
      await client.POST(`${FILES}/mkdir`, { params: { path: { id }, query: { path } } });
    } else if (selected) {
      await client.POST(`${FILES}/move`, { params: { path: { id }, query: { path: selected.path, to: path } } });
      moveDrafts(draftKey(app.id, selected.path), draftKey(app.id, path));
      onMoved(selected.path, path);
    }
  }

  const upload = useAction(
    async (files: File[]) => {
      for (const file of files) await createFile(id, prefix + file.name, file);
      toast(`Uploaded ${plural(files.length, 'file')}.`);
    },
    { refresh: [FILES] },
  );

  const remove = useAction(
    async ({ path, folder }: Entry) => {
      const body = folder ? 'The folder and everything in it are erased.' : 'The file is erased.';
      if (!(await confirm({ title: `Delete ${path}?`, body, action: 'Delete' }))) return;
      await client.DELETE(FILES, { params: { path: { id }, query: { path, recursive: folder } } });
      moveDrafts(draftKey(app.id, path));
      onMoved(path);
    },
    { refresh: [FILES] },
  );

  function save(entry?: Entry): void {
    const route = entry && !entry.folder ? 'files/download' : 'export';
    download(client.link(`/v1/sandboxes/${id}/${route}`, { path: entry?.path }));
  }

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label="File actions" busy={upload.isPending} />}>
        <MenuItem icon={FilePlus} onSelect={() => setAsking('file')}>
          New file
        </MenuItem>
        <MenuItem icon={FolderPlus} onSelect={() => setAsking('folder')}>
          New folder
        </MenuItem>
        <MenuItem icon={Upload} onSelect={() => picker.current?.click()}>
          Upload files
        </MenuItem>
        <MenuItem icon={FileArchive} onSelect={() => save()}>
          Download all as zip
        </MenuItem>
        {selected && (
          <>
            <MenuSeparator />
            <MenuLabel>{selected.path}</MenuLabel>
            <MenuItem icon={Pencil} onSelect={() => setAsking('rename')}>
              Rename or move
            </MenuItem>
            <MenuItem icon={Download} onSelect={() => save(selected)}>
              Download
            </MenuItem>
            <MenuItem icon={Trash2} danger onSelect={() => remove.mutate(selected)}>
              Delete
            </MenuItem>
          </>
        )}
      </Menu>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          upload.mutate([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      {asking && (
        <FormDialog
          title={TITLES[asking]}
          action={asking === 'rename' ? 'Rename' : 'Create'}
          submit={({ path = '' }) => submit(path.trim())}
          refresh={[FILES]}
          onClose={() => setAsking(undefined)}
        >
          <Field label="Path">
            <Input name="path" required {...LITERAL} defaultValue={asking === 'rename' ? selected?.path : prefix} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
