// Swap for the tests that page sandboxes out.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { run } from './stack.mjs';

const MARKER = '/run/sandboxd-test-zram';

async function remove() {
  if (!existsSync(MARKER)) return;
  const number = readFileSync(MARKER, 'utf8');
  if (readFileSync('/proc/swaps', 'utf8').includes(`/dev/zram${number} `)) await run('swapoff', `/dev/zram${number}`);
  if (existsSync(`/sys/block/zram${number}`)) writeFileSync('/sys/class/zram-control/hot_remove', number);
  rmSync(MARKER);
}

/** Adds a zram swap device, in place of one that a killed run left: `{remove, usedBytes}`. */
export async function addSwap() {
  await remove();
  if (!existsSync('/sys/class/zram-control')) await run('modprobe', 'zram');
  const number = readFileSync('/sys/class/zram-control/hot_add', 'utf8').trim();
  const device = `/dev/zram${number}`;
  writeFileSync(MARKER, number);
  writeFileSync(`/sys/block/zram${number}/disksize`, '2G');
  await run('mkswap', device);
  await run('swapon', '--priority', '32767', device);
  const usedBytes = () => Number(readFileSync(`/sys/block/zram${number}/mm_stat`, 'utf8').trim().split(/\s+/)[2]);
  return { remove, usedBytes };
}
