import { FitAddon } from '@xterm/addon-fit';
import { Terminal, type ITheme } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { Button, useDark, usePhone } from '../ui';
import { Notice } from '../ui/list';
import { useWorkspace } from '../workspace/context';
import { attach, type SessionState } from './session';

const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl+C': '\x03', 'Ctrl+D': '\x04' };
const ARROWS = { '←': 'D', '↓': 'B', '↑': 'A', '→': 'C' };

function themeOf(element: HTMLElement): ITheme {
  const { color, backgroundColor } = getComputedStyle(element);
  return {
    background: backgroundColor,
    foreground: color,
    cursor: color,
    cursorAccent: backgroundColor,
    selectionBackground: '#8880ee55',
  };
}

export function Screen({ name, onChange }: { name: string; onChange: () => void }): ReactNode {
  const { sandbox } = useWorkspace();
  const host = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Terminal>();
  const [state, setState] = useState<SessionState>({ phase: 'connecting' });
  const [round, setRound] = useState(0);
  const dark = useDark();
  const phone = usePhone();
  const onState = useEffectEvent((next: SessionState) => {
    setState(next);
    if (next.phase === 'open') onChange();
  });

  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const fontFamily = getComputedStyle(element).fontFamily;
    const terminal = new Terminal({
      fontFamily,
      fontSize: 13,
      lineHeight: 1.25,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
      theme: themeOf(element),
    });
    const fit = new FitAddon();
    const observer = new ResizeObserver(() => fit.fit());
    terminal.loadAddon(fit);
    terminal.open(element);
    // The shell takes Tab, so the keyboard needs another way out.
    terminal.attachCustomKeyEventHandler((event) => {
      if (event.key !== 'F6') return true;
      event.preventDefault();
      element.closest<HTMLElement>('[role=tabpanel]')?.focus();
      return false;
    });
    fit.fit();
    // Arrow keys move through the tabs, which taking the focus would interrupt.
    if (!document.activeElement?.matches('[role=tab]:focus-visible')) terminal.focus();
    observer.observe(element);
    setScreen(terminal);
    return () => {
      observer.disconnect();
      terminal.dispose();
    };
  }, []);

  useEffect(
    () => screen && attach(sandbox.id, name, screen, (next) => onState(next)),
    [sandbox.id, name, screen, round],
  );

  useEffect(() => {
    if (screen && host.current) screen.options.theme = themeOf(host.current);
  }, [screen, dark]);

  function again(label: string): ReactNode {
    return (
      <Button size="sm" className="ml-auto" onClick={() => setRound(round + 1)}>
        {label}
      </Button>
    );
  }

  function notice(): ReactNode {
    const asleep = sandbox.status !== 'running';
    if (state.phase === 'open') return null;
    if (state.phase === 'connecting') return asleep && <Notice>Waking the app…</Notice>;
    if (asleep) return <Notice>The app is asleep. {again('Wake it')}</Notice>;
    if (state.phase !== 'ended') return <Notice>The connection broke. Reconnecting…</Notice>;
    return (
      <Notice>
        {state.error ?? `The shell ended with code ${state.exit?.exit_code}.`} {again('Start again')}
      </Notice>
    );
  }

  function key(label: string, bytes: () => string): ReactNode {
    return (
      <Button
        key={label}
        size="sm"
        className="grow"
        onMouseDown={(event) => event.preventDefault()}
        onClick={() => screen?.input(bytes())}
      >
        {label}
      </Button>
    );
  }

  return (
    <>
      {notice()}
      <div className="relative min-h-0 grow">
        <div
          ref={host}
          className="absolute inset-y-2 right-0 left-3 bg-surface font-mono text-ink [&_.xterm-viewport]:bg-transparent!"
        />
      </div>
      {phone && (
        <div role="group" aria-label="Keys" className="flex shrink-0 gap-1 overflow-x-auto border-t p-1.5">
          {Object.entries(KEYS).map(([label, bytes]) => key(label, () => bytes))}
          {Object.entries(ARROWS).map(([label, letter]) =>
            key(label, () => `\x1b${screen?.modes.applicationCursorKeysMode ? 'O' : '['}${letter}`),
          )}
        </div>
      )}
    </>
  );
}
