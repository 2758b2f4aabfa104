import type { ReactNode } from 'react';
import { api, type Schemas } from '../api';
import { formatMegabytes } from '../settings/usage';
import { ErrorNote, formatCount, Spinner } from '../ui';
import { Gauge, Gauges, useReadings } from '../ui/gauge';
import { Section } from '../ui/list';

export function Host(): ReactNode {
  const { readings, error } = useReadings<Schemas['HostStats']>('/v1/host/stats/events');
  const version = api.useQuery('get', '/v1/settings').data?.version;
  const latest = readings.at(-1);
  if (error) return <ErrorNote error={error} />;
  if (!latest) return <Spinner />;

  const { memory_total_mb: total, memory_available_mb: available, swap_free_mb: swap, sandboxes } = latest;
  return (
    <>
      <Section title="Memory" hint="When it runs short, the apps that have been idle longest make room.">
        <Gauge
          label="In use"
          value={formatMegabytes(total - available)}
          detail={`of ${formatMegabytes(total)}, with ${formatMegabytes(swap)} of swap free`}
          share={readings.map((reading) => 1 - reading.memory_available_mb / total)}
        />
      </Section>
      <Section title="Sandboxes" hint="Those of all tenants, and the ones kept ready for new apps.">
        <Gauges>
          <Gauge label="Awake" value={formatCount(sandboxes.running)} detail="running now" />
          <Gauge label="Paused" value={formatCount(sandboxes.paused)} detail="frozen, and quick to wake" />
          <Gauge label="Stopped" value={formatCount(sandboxes.stopped)} detail="only on disk" />
        </Gauges>
      </Section>
      {version && <p className="text-xs text-muted">sandboxd {version}</p>}
    </>
  );
}
