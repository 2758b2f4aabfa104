import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from './button';
import { Dialog, DialogActions } from './dialog';
import { Field, Form, Input } from './field';
import { ErrorNote } from './states';

interface RenameProps {
  title: string;
  name: string;
  save: (name: string) => Promise<unknown>;
  onClose: () => void;
}

export function RenameDialog({ title, name, save, onClose }: RenameProps): ReactNode {
  const rename = useMutation({ mutationFn: (chosen: string) => save(chosen), onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={({ name = '' }) => rename.mutate(name.trim())}>
        <Field label="Name">
          <Input name="name" defaultValue={name} required pattern=".*\S.*" />
        </Field>
        <ErrorNote error={rename.error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={rename.isPending}>
            Save
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
