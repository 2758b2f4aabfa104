import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, useAction } from '../api';
import { createApp } from '../apps/create';
import { Button, Dialog, DialogActions, ErrorNote, Field, Form, Input, Progress, Select, type FormValues } from '../ui';

function importApp({ url = '', branch, credential }: FormValues): Promise<string> {
  const repo_url = url.trim();
  const name = new URL(repo_url).pathname
    .split('/')
    .findLast(Boolean)
    ?.replace(/\.git$/, '');
  return createApp({
    name: name || 'Imported app',
    git: { repo_url, branch: branch?.trim() || undefined, credential_id: credential || undefined },
  });
}

export default function ImportDialog({ onClose }: { onClose: () => void }): ReactNode {
  const credentials = api.useQuery('get', '/v1/git-credentials').data?.credentials ?? [];
  const cloning = useAction(importApp, { onDone: (id) => navigate(`/apps/${id}`), quiet: true });

  return (
    <Dialog title="Import from git" description="The repository is cloned into a new sandbox." onClose={onClose}>
      <Form onSubmit={(values) => cloning.mutate(values)}>
        <Field label="Repository URL">
          <Input name="url" type="url" required placeholder="https://git.example.com/team/shop.git" />
        </Field>
        <Field label="Branch">
          <Input name="branch" placeholder="Its default branch" autoCapitalize="none" />
        </Field>
        <Field label="Credential" hint="For a private repository. Add one under Settings.">
          <Select name="credential">
            <option value="">None</option>
            {credentials.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <ErrorNote error={cloning.error} />
        {cloning.isPending && <Progress label="Cloning" />}
        <DialogActions>
          <Button type="submit" variant="primary" busy={cloning.isPending}>
            Import
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
