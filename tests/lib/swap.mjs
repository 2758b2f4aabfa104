// Swap for the tests that page sandboxes out.
import { readFileSync } from 'node:fs';
import { run } from './stack.mjs';

const LABEL = 'sandboxd-test';

async function remove() {
  for (const device of readFileSync('/proc/swaps', 'utf8').match(/^\/dev\/zram\d+/gm) ?? []) {
    if (!(await run('swaplabel', device)).includes(LABEL)) continue;
    await run('swapoff', device);
    await run('zramctl', '--reset', device);
  }
}

/** Makes a free zram device swap, in place of one that a killed run left: `{remove, usedBytes}`. */
export async function addSwap() {
  await remove();
  const device = await run('sh', '-c', '[ -e /dev/zram0 ] || modprobe zram; zramctl --find --size 2G');
  await run('mkswap', '--label', LABEL, device);
  await run('swapon', '--priority', '32767', device);
  return { remove, usedBytes: async () => Number(await run('zramctl', '--bytes', '--noheadings', '--output', 'TOTAL', device)) };
}
