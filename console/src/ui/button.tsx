import clsx from 'clsx';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

const VARIANTS = {
  primary: 'bg-ink text-canvas hover:bg-ink/85',
  secondary: 'border bg-surface shadow-card hover:bg-subtle',
  ghost: 'text-muted hover:bg-subtle hover:text-ink aria-pressed:bg-subtle aria-pressed:text-ink',
  danger: 'bg-bad text-canvas hover:bg-bad/90',
};
const SIZES = { sm: 'h-7 px-2 text-xs', md: 'h-9 px-3.5 text-sm' };
const BASE =
  'inline-flex shrink-0 items-center justify-center gap-1.5 rounded-lg font-medium whitespace-nowrap disabled:opacity-45';

export type Variant = keyof typeof VARIANTS;

export interface ButtonProps extends ComponentProps<'button'> {
  variant?: Variant;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks. */
  busy?: boolean;
}

/** For a link that looks like a button. */
export function buttonClass(variant: Variant = 'secondary', size: keyof typeof SIZES = 'md'): string {
  return clsx(BASE, VARIANTS[variant], SIZES[size]);
}

export function Button({ variant, size, icon: Icon, busy, className, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      {...rest}
      disabled={busy || rest.disabled}
      className={clsx(buttonClass(variant, size), className)}
    >
      {busy ? (
        <LoaderCircle className="animate-spin" />
      ) : (
        Icon && <Icon className={clsx(size === 'sm' && 'size-3.5')} />
      )}
      {children}
    </button>
  );
}

export interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({
  label,
  icon: Icon,
  variant = 'ghost',
  size,
  busy,
  className,
  ...rest
}: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      {...rest}
      disabled={busy || rest.disabled}
      className={clsx(BASE, VARIANTS[variant], size === 'sm' ? 'size-7' : 'size-8', className)}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : <Icon />}
    </button>
  );
}
