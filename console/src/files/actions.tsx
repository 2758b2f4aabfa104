import { Download, Ellipsis, FileArchive, FilePlus, FolderPlus, FolderUp, Pencil, Trash2, Upload } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { client, useAction } from '../api';
import {
  confirm,
  Field,
  IconButton,
  Input,
  Menu,
  MenuItem,
  MenuLabel,
  MenuSeparator,
  plural,
  Progress,
  toast,
} from '../ui';
import { download } from '../ui/download';
import { FormDialog, LITERAL } from '../ui/form-dialog';
import { useWorkspace } from '../workspace/context';
import { isConflict, writeFile } from './content';
import { draftKey, moveDrafts } from './drafts';
import { parentOf, type Entry } from './model';
import { uploadFiles } from './upload';
import { FILES } from './watch';

const TITLES = { file: 'New file', folder: 'New folder', rename: 'Rename or move' };

interface ActionsProps {
  selected: Entry | undefined;
  onCreated: (path: string) => void;
  /** `to` is absent for what was deleted. */
  onMoved: (from: string, to?: string) => void;
}

async function createFile(id: string, path: string): Promise<void> {
  try {
    await writeFile(id, path, '', '');
  } catch (error) {
    throw isConflict(error) ? new Error(`${path} already exists. Rename or delete it first`) : error;
  }
}

export function FileActions({ selected, onCreated, onMoved }: ActionsProps): ReactNode {
  const { app, sandbox } = useWorkspace();
  const { id } = sandbox;
  const [asking, setAsking] = useState<keyof typeof TITLES>();
  const [share, setShare] = useState(0);
  const picker = useRef<HTMLInputElement>(null);
  const folder = selected?.folder ? selected.path : parentOf(selected?.path ?? '');
  const prefix = folder && `${folder}/`;

  async function submit(path: string): Promise<void> {
    if (asking === 'file') {
      await createFile(id, path);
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
      setShare(0);
      toast(`Uploaded ${plural(await uploadFiles(id, prefix, files, setShare), 'file')}.`);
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

  function pick(wholeFolder: boolean): void {
    if (!picker.current) return;
    picker.current.webkitdirectory = wholeFolder;
    picker.current.click();
  }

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
        <MenuItem icon={Upload} onSelect={() => pick(false)}>
          Upload files
        </MenuItem>
        <MenuItem icon={FolderUp} onSelect={() => pick(true)}>
          Upload a folder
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
      {upload.isPending && (
        <Progress label="Uploading" value={share || undefined} className="absolute inset-x-0 bottom-0 h-0.5!" />
      )}
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) upload.mutate([...target.files]);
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
