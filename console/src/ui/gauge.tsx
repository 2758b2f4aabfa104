import { useState, type ReactNode } from 'react';
import { useStream } from '../api';
import { Progress } from './states';

const POINTS = 60;

/** The latest readings of a stream of them, oldest first. */
export function useReadings<Reading>(path: string): { readings: Reading[]; error: unknown } {
  const [readings, setReadings] = useState<Reading[]>([]);
  const [error, setError] = useState<unknown>();
  useStream<Reading>(path, ({ data }) => setReadings((earlier) => [...earlier.slice(1 - POINTS), data]), setError);
  return { readings, error };
}

function Sparkline({ shares }: { shares: number[] }): ReactNode {
  const width = Math.max(shares.length - 1, 1);
  const line = (shares.length > 1 ? shares : [...shares, ...shares])
    .map((share, index) => `${index},${1 - Math.min(share, 1)}`)
    .join(' ');
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${width} 1`}
      preserveAspectRatio="none"
      className="h-12 w-full overflow-visible border-b"
    >
      <polygon points={`0,1 ${line} ${width},1`} className="fill-accent-soft" />
      <polyline points={line} vectorEffect="non-scaling-stroke" strokeWidth={1.5} className="fill-none stroke-accent" />
    </svg>
  );
}

interface GaugeProps {
  label: string;
  value: string;
  detail?: string;
  /** Of the limit, from 0 to 1: the present one, or a series. */
  share?: number | number[];
}

export function Gauge({ label, value, detail, share }: GaugeProps): ReactNode {
  return (
    <div role="group" aria-label={label} className="card flex flex-col p-4">
      <p className="text-muted">{label}</p>
      <p className="text-2xl font-semibold tracking-tight tabular-nums">{value}</p>
      <p className="text-xs text-muted">{detail}</p>
      {share !== undefined && (
        <div className="mt-auto pt-3">
          {Array.isArray(share) ? <Sparkline shares={share} /> : <Progress label={label} value={share} />}
        </div>
      )}
    </div>
  );
}

export function Gauges({ children }: { children: ReactNode }): ReactNode {
  return <div className="grid grid-cols-[repeat(auto-fit,minmax(9.5rem,1fr))] gap-3">{children}</div>;
}
