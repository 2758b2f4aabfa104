import RFB from '@novnc/novnc';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { client } from '../api';
import { ErrorNote } from '../ui';

/** Shows a sandbox's desktop, and passes the mouse and the keyboard on. */
export function Screen({ sandboxId, onLost }: { sandboxId: string; onLost: () => unknown }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const [lost, setLost] = useState(false);

  useEffect(() => {
    if (lost || !holder.current) return;
    const url = client.link(`/v1/sandboxes/${sandboxId}/desktop/socket`).replace(/^http/, 'ws');
    const screen = new RFB(holder.current, url);
    const onDisconnect = (): void => {
      setLost(true);
      onLost();
    };
    screen.scaleViewport = true;
    screen.background = 'transparent';
    screen.addEventListener('disconnect', onDisconnect);
    return (): void => {
      screen.removeEventListener('disconnect', onDisconnect);
      screen.disconnect();
    };
  }, [sandboxId, lost, onLost]);

  if (lost)
    return <ErrorNote error="the connection to the desktop was lost" retry={() => setLost(false)} className="m-4" />;
  return <div ref={holder} role="application" aria-label="Desktop" className="min-h-0 grow bg-subtle" />;
}
