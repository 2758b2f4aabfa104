// The table in docs/performance.md and its chart. The table is the only record: the chart is drawn from it.
import { readFileSync, writeFileSync } from 'node:fs';

const PAGE = new URL('../../docs/performance.md', import.meta.url);
const CHART = new URL('../../docs/performance.svg', import.meta.url);
const HEADER = ['| Group | Measure | sandboxd | Baseline | Result | Target | Met |', '|---|---|---|---|---|---|---|'];

export const percentile = (samples, share) =>
  samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))];

const figure = (value) => Number(value.toPrecision(value < 10 ? 2 : 3)).toLocaleString('en-US', { maximumFractionDigits: 4 });
const describe = (value, unit) =>
  Array.isArray(value)
    ? `${figure(percentile(value, 0.5))} ${unit} (p99 ${figure(percentile(value, 0.99))})`
    : `${figure(value)} ${unit}`;

/**
 * `ours` and `baseline` are numbers or arrays of samples, in `unit`; `against` names the baseline. Samples are compared
 * at their median, or at the share `at`. The target is one of: `faster` (at least so many times), `within` (at most so
 * many times the baseline), `extra` (at most so much more), `atMost`. With `rate`, more is faster.
 */
export function formatRow(group, { name, unit = 'ms', ours, baseline, against, at = 0.5, rate, ...target }) {
  const [mine, theirs] = [ours, baseline].map((value) => (Array.isArray(value) ? percentile(value, at) : value));
  const { faster, within, extra, atMost } = target;
  const gain = rate ? mine / theirs : theirs / mine;
  let cells = [`${figure(gain)}x faster`, '', ''];
  const verdict = (met) => (met ? 'yes' : '**no**');
  if (faster) cells = [cells[0], faster === 1 ? 'no slower' : `${faster}x faster`, verdict(gain >= faster)];
  else if (within) cells = [`${figure(mine / theirs)}x the baseline`, `within ${within}x`, verdict(mine / theirs <= within)];
  else if (extra) cells = [`${figure(mine - theirs)} ${unit} more`, `at most ${extra} more`, verdict(mine - theirs <= extra)];
  else if (atMost) cells = ['', `at most ${atMost}`, verdict(mine <= atMost)];
  else if (baseline === undefined) cells[0] = '';
  const other = baseline === undefined ? '' : `${against}: ${describe(baseline, unit)}`;
  return `| ${[group, name, describe(ours, unit), other, ...cells].join(' | ')} |`;
}

function drawChart(rows) {
  const bars = rows
    .map((row) => row.split(' | '))
    .filter((cells) => cells[4].endsWith('x faster'))
    .map((cells) => ({ name: cells[1].replaceAll('`', ''), ratio: parseFloat(cells[4].replace(',', '')) }))
    .sort((a, b) => b.ratio - a.ratio);
  const x = (ratio) => Math.round(400 + 120 * Math.log10(Math.max(ratio, 0.5) / 0.5));
  const height = 50 + 24 * bars.length;
  const text = (left, top, anchor, words) =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 ${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="860" height="${height}" fill="#fff"/>`,
    text(10, 20, 'start', 'Times faster than the baseline (log scale)'),
    ...[1, 10, 100].map((tick) => `<path d="M${x(tick)} 28V${height - 10}" stroke="#ccc"/>${text(x(tick), 20, 'middle', `${tick}x`)}`),
    ...bars.map(({ name, ratio }, index) => {
      const top = 36 + 24 * index;
      const bar = `<rect x="400" y="${top}" width="${x(ratio) - 400}" height="16" fill="#2563eb"/>`;
      return text(392, top + 13, 'end', name) + bar + text(x(ratio) + 6, top + 13, 'start', `${ratio}x`);
    }),
    '</svg>\n',
  ].join('\n');
}

/** Replaces one group's rows. */
export function writeReport(group, rows) {
  const page = readFileSync(PAGE, 'utf8');
  const [table] = page.match(/^\| Group \|.*\n(\|.*\n)*/m);
  const groupOf = (row) => row.split(' | ')[0].slice(2);
  const kept = table.trim().split('\n').slice(HEADER.length).filter((row) => groupOf(row) !== group);
  const all = [...kept, ...rows].sort((a, b) => groupOf(a).localeCompare(groupOf(b)));
  writeFileSync(PAGE, page.replace(table, () => [...HEADER, ...all, ''].join('\n')));
  writeFileSync(CHART, drawChart(all));
}
