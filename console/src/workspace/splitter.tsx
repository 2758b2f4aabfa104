import type { ReactNode } from 'react';
import { createStore, useStore } from '../ui';

const WIDTH_KEY = 'sandboxd.chat-width';
const [NARROWEST, USUAL, WIDEST] = [320, 440, 900];
const STEPS: Record<string, number> = { ArrowLeft: -24, ArrowRight: 24 };

const width = createStore(Number(localStorage.getItem(WIDTH_KEY)) || USUAL);

function resize(pixels: number): void {
  width.set(Math.round(Math.min(Math.max(pixels, NARROWEST), WIDEST, innerWidth / 2)));
  localStorage.setItem(WIDTH_KEY, String(width.get()));
}

/** As a CSS length. */
export function useChatWidth(): string {
  return `min(${useStore(width)}px, 50vw)`;
}

export function Splitter(): ReactNode {
  const now = useStore(width);
  return (
    <div
      role="separator"
      tabIndex={0}
      aria-label="Width of the chat"
      aria-orientation="vertical"
      aria-valuemin={NARROWEST}
      aria-valuemax={WIDEST}
      aria-valuenow={now}
      onKeyDown={({ key }) => STEPS[key] && resize(now + STEPS[key])}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && resize(event.clientX)}
      onDoubleClick={() => resize(USUAL)}
      className="my-3 w-1.5 shrink-0 cursor-col-resize touch-none rounded-full hover:bg-line"
    />
  );
}
