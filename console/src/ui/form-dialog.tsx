import { useState, type ReactNode } from 'react';
import { useAction } from '../api';
import { Button, type ButtonProps } from './button';
import { Dialog, DialogActions } from './dialog';
import { Form, type FormValues } from './field';
import { ErrorNote } from './states';

export interface FormDialogProps<Result> {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  /** The verb on the button. */
  action: string;
  submit: (values: FormValues) => Promise<Result>;
  refresh?: string[];
  onDone?: (result: Result) => void;
  children: ReactNode;
}

/** Stays open, with what was typed, until `submit` succeeds. */
export function FormDialog<Result>(props: FormDialogProps<Result> & { onClose: () => void }): ReactNode {
  const { title, description, wide, action, submit, refresh, onDone, onClose, children } = props;
  const sending = useAction(submit, {
    refresh,
    quiet: true,
    onDone: (result) => {
      onClose();
      onDone?.(result);
    },
  });
  return (
    <Dialog title={title} description={description} wide={wide} onClose={onClose}>
      <Form onSubmit={(values) => sending.mutate(values)}>
        {children}
        <ErrorNote error={sending.error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={sending.isPending}>
            {action}
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}

interface OpenerProps {
  button: ButtonProps;
  children: (close: () => void) => ReactNode;
}

/** A button, and the dialog that it opens. */
export function Opener({ button, children }: OpenerProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {open && children(() => setOpen(false))}
    </>
  );
}

export function FormButton<Result>({
  button,
  ...dialog
}: FormDialogProps<Result> & { button: ButtonProps }): ReactNode {
  return <Opener button={button}>{(close) => <FormDialog {...dialog} onClose={close} />}</Opener>;
}

/** A control's value without the spaces around it; undefined if that leaves nothing. */
export function filled(value: string | undefined): string | undefined {
  return value?.trim() || undefined;
}

/** The items of a list typed with commas or spaces between them. */
export function listed(value: string | undefined): string[] {
  return value?.split(/[\s,]+/).filter(Boolean) ?? [];
}

/** For a control that takes a name, a path or a key. */
export const LITERAL = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false } as const;
