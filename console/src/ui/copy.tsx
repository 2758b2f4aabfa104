import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { IconButton } from './button';
import { Input } from './field';
import { toastError } from './toast';

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    if (!isSecureContext) throw new Error('browsers allow copying only over https; select the text and copy it');
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={() => copy().catch(toastError)}
    />
  );
}

/** A value to take away, such as a link or a new key. */
export function CopyField({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="flex min-w-0 grow items-center gap-1">
      <Input
        readOnly
        aria-label={label}
        value={text}
        className="font-mono text-xs"
        onFocus={(event) => event.target.select()}
      />
      <CopyButton text={text} />
    </div>
  );
}
