import { Link2, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, byId, client, useAction, type Schemas } from '../api';
import { reloadApp } from '../apps/queries';
import {
  Button,
  confirm,
  CopyField,
  Dialog,
  Field,
  Form,
  formatAgo,
  IconButton,
  Loaded,
  Select,
  type FormValues,
} from '../ui';
import { useWorkspace } from '../workspace/context';

const LINKS = '/v1/sandboxes/{id}/share-links';
const DAY_S = 86_400;
const LIFETIMES = { 'A day': DAY_S, 'A week': 7 * DAY_S, 'A month': 30 * DAY_S, 'A year': 365 * DAY_S };

function Links({ sandbox }: { sandbox: Schemas['Sandbox'] }): ReactNode {
  const { id } = sandbox;
  const links = api.useQuery('get', LINKS, byId(id));
  const create = useAction(
    ({ ttl, port }: FormValues) =>
      client.POST(LINKS, { ...byId(id), body: { ttl_s: Number(ttl), port: Number(port) || undefined } }),
    { refresh: [LINKS] },
  );
  const revoke = useAction(
    async (link: string) => {
      if (
        !(await confirm({
          title: 'Revoke this link?',
          body: 'Whoever came in by it is shut out at once.',
          action: 'Revoke',
        }))
      )
        return;
      await client.DELETE('/v1/sandboxes/{id}/share-links/{link}', { params: { path: { id, link } } });
    },
    { refresh: [LINKS] },
  );

  return (
    <>
      <Form onSubmit={(values) => create.mutate(values)} className="flex flex-wrap items-end gap-2 border-t pt-4">
        <Field label="A link lasts" className="grow">
          <Select name="ttl" defaultValue={LIFETIMES['A week']}>
            {Object.entries(LIFETIMES).map(([label, seconds]) => (
              <option key={label} value={seconds}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        {sandbox.ports.length > 1 && (
          <Field label="Port" className="shrink-0">
            <Select name="port" defaultValue={sandbox.preview.port}>
              {sandbox.ports.map((port) => (
                <option key={port}>{port}</option>
              ))}
            </Select>
          </Field>
        )}
        <Button type="submit" variant="primary" icon={Link2} busy={create.isPending}>
          Create link
        </Button>
      </Form>
      <Loaded query={links}>
        {({ links }) =>
          links.length === 0 ? (
            <p className="text-muted">No links yet. Whoever has one sees the preview without logging in.</p>
          ) : (
            <ul className="flex flex-col gap-3">
              {links.map((link) => (
                <li key={link.id}>
                  <div className="flex items-center">
                    <CopyField label="Share link" text={link.url} />
                    <IconButton icon={Trash2} label="Revoke link" onClick={() => revoke.mutate(link.id)} />
                  </div>
                  <p className="mt-1 text-xs text-muted">
                    {link.name ?? `Port ${link.port}`} · expires {formatAgo(link.expires_at)}
                  </p>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

export default function ShareDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { app, sandbox } = useWorkspace();
  const setVisibility = useAction(async (visibility: typeof sandbox.visibility) => {
    await client.PATCH('/v1/sandboxes/{id}', { ...byId(sandbox.id), body: { visibility } });
    await reloadApp(app.path);
  });

  return (
    <Dialog
      title="Share the preview"
      description="It shows your changes as they happen. For a version that stays, publish."
      onClose={onClose}
    >
      <Field label="Who can see it">
        <Select
          value={setVisibility.isPending ? setVisibility.variables : sandbox.visibility}
          onChange={(event) => setVisibility.mutate(event.target.value as typeof sandbox.visibility)}
        >
          <option value="private">This account, and people with a link</option>
          <option value="public">Anyone who has its address</option>
        </Select>
      </Field>
      {sandbox.visibility === 'private' ? (
        <Links sandbox={sandbox} />
      ) : (
        <CopyField label="Preview address" text={sandbox.preview.url} />
      )}
    </Dialog>
  );
}
