import { useEffect, useEffectEvent, useState } from 'react';

/** Gives a function that collects items, which reach `flush` together, at most once in `delayMs`. */
export function useBatch<Item>(delayMs: number, flush: (items: Item[]) => void): (item: Item) => void {
  const [started, setStarted] = useState(0);
  const [items] = useState<Item[]>([]);
  const drain = useEffectEvent(() => flush(items.splice(0)));
  useEffect(() => {
    if (!started) return;
    const timer = setTimeout(() => drain(), delayMs);
    return () => clearTimeout(timer);
  }, [started, delayMs]);
  return (item) => {
    if (items.push(item) === 1) setStarted((count) => count + 1);
  };
}

/** `value`, once it has stayed the same for `delayMs`. */
export function useSettled<Value>(value: Value, delayMs: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}
