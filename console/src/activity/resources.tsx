import type { ReactNode } from 'react';
import { api, byId, type Schemas } from '../api';
import { ErrorNote, formatAgo, formatBytes, plural, Spinner } from '../ui';
import { Gauge, Gauges, useReadings } from '../ui/gauge';
import { Column, dotted, Section } from '../ui/list';
import { useWorkspace } from '../workspace/context';

type Stats = Schemas['SandboxStats'];

/** The cores in use between each reading and the next. */
function coresUsed(readings: Stats[]): number[] {
  return readings.flatMap((reading, index) => {
    const earlier = readings[index - 1];
    return earlier
      ? Math.max(reading.cpu_usec - earlier.cpu_usec, 0) /
          1000 /
          Math.max(reading.measured_at_ms - earlier.measured_at_ms, 1)
      : [];
  });
}

export function Resources(): ReactNode {
  const { id, status, limits, last_out_of_memory_at } = useWorkspace().sandbox;
  const { data: measured } = api.useQuery('get', '/v1/sandboxes/{id}/disk', byId(id));
  const { readings, error } = useReadings<Stats>(`/v1/sandboxes/${id}/stats/events`);
  const latest = readings.at(-1);
  if (!latest) return error ? <ErrorNote error={error} className="m-4" /> : <Spinner />;

  const { cpus = 1, disk_mb = 0 } = limits;
  const diskBytes = disk_mb * 2 ** 20;
  const used = latest.disk_bytes ?? measured?.workspace_bytes;
  const load = coresUsed(readings).map((cores) => cores / cpus);
  return (
    <Column>
      <Section
        title="In use now"
        hint={
          status === 'running' ? `${latest.pids} processes and threads. Limits are under Config.` : 'The app is asleep.'
        }
      >
        <Gauges>
          <Gauge
            label="CPU"
            value={load.length ? `${Math.round((load.at(-1) ?? 0) * 100)}%` : '…'}
            detail={`of ${plural(cpus, 'core')}`}
            share={load}
          />
          <Gauge
            label="Memory"
            value={formatBytes(latest.memory_bytes)}
            detail={`of ${formatBytes(latest.memory_limit_bytes)}`}
            share={readings.map((reading) => reading.memory_bytes / reading.memory_limit_bytes)}
          />
          <Gauge
            label="Disk"
            value={used === undefined ? '…' : formatBytes(used)}
            detail={dotted(
              diskBytes > 0 && `of ${formatBytes(diskBytes)}`,
              !!measured?.snapshots && `${formatBytes(measured.snapshot_bytes)} more in snapshots`,
            )}
            share={diskBytes ? (used ?? 0) / diskBytes : undefined}
          />
        </Gauges>
        <ErrorNote error={error} />
        {last_out_of_memory_at && (
          <p className="rounded-lg bg-warn-soft px-3 py-2 text-warn">
            A process was ended for lack of memory {formatAgo(last_out_of_memory_at)}. If it happens again, raise the
            limit under Config.
          </p>
        )}
      </Section>
    </Column>
  );
}
