import clsx from 'clsx';
import { cloneElement, useId, type ComponentProps, type ReactElement, type ReactNode } from 'react';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  className?: string;
  children: ReactElement<{ id?: string; 'aria-describedby'?: string }>;
}

/** Labels one Input, Textarea or Select. */
export function Field({ label, hint, className, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className={clsx('flex min-w-0 flex-col gap-1.5', className)}>
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {cloneElement(children, { id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Input({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  return <input {...rest} className={clsx('control', className)} />;
}

export function Textarea({ className, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return <textarea rows={3} {...rest} className={clsx('control', className)} />;
}

export function Select({ className, ...rest }: ComponentProps<'select'>): ReactNode {
  return <select {...rest} className={clsx('control', className)} />;
}

export function Checkbox({ label, ...rest }: ComponentProps<'input'> & { label: ReactNode }): ReactNode {
  return (
    <label className="flex items-center gap-2">
      <input type="checkbox" {...rest} className="size-4 shrink-0 accent-accent" />
      {label}
    </label>
  );
}

export type FormValues = Record<string, string | undefined>;

interface FormProps extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  /** Gets the values of the controls by their `name`. */
  onSubmit: (values: FormValues, form: HTMLFormElement) => void;
  /** Leaving it asks no question: its text is kept elsewhere, or not worth one. */
  unguarded?: boolean;
}

export function Form({ onSubmit, unguarded, className = 'flex flex-col gap-4', ...rest }: FormProps): ReactNode {
  return (
    <form
      {...rest}
      data-guarded={unguarded ? undefined : ''}
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as FormValues, event.currentTarget);
      }}
    />
  );
}
