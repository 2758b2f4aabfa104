// Starts Vite apps for as long as a host of 4 GB would admit them, then pages those out and stops them.
// docs/sizing.md explains the figures.
import { readdirSync, readFileSync, statfsSync } from 'node:fs';
import { restartStack, run } from '../../lib/stack.mjs';
import { addSwap } from '../../lib/swap.mjs';
import { call, change, memoryOf, pidOf, poolFull, sandbox, visit } from '../measure.mjs';

const { DATA_DIR, DOCKER_HOST, GATEWAY_CONTAINER, SANDBOXD_CONTAINER } = process.env;
const MB = 1 << 20;
const HOST_MB = 4096;
const SYSTEM_MB = 400; // the kernel, and a bare Debian's services
const RESERVE_MB = 0.1 * HOST_MB + 800; // what a start leaves available, by default
const AT_ONCE = 2;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The stack's dockerd, its containerd, and the shim that it keeps for each container. */
function enginePids() {
  const folder = `${DOCKER_HOST.slice('unix://'.length).replace(/\/socket\/.*/, '')}/exec`;
  return readdirSync('/proc').filter((pid) => /^\d+$/.test(pid)).filter((pid) => {
    try {
      return new RegExp(`^\\S*(dockerd|containerd).*${folder}`).test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
    } catch {
      return false;
    }
  });
}

const swappedMb = () => sum(readFileSync('/proc/swaps', 'utf8').trim().split('\n').slice(1).map((row) => row.split(/\s+/)[3] / 1024));

async function diskUsedMb() {
  await run('btrfs', 'filesystem', 'sync', `${DATA_DIR}/volumes`);
  const { blocks, bfree, bsize } = statfsSync(`${DATA_DIR}/volumes`);
  return ((blocks - bfree) * bsize) / MB;
}

export default async function (bench) {
  bench.after(() => restartStack());
  await restartStack({ SANDBOXD_POOL: 'react-vite=0' });
  await poolFull();
  const swap = await addSwap();
  bench.after(swap.remove);

  const ids = [];
  const services = await Promise.all([SANDBOXD_CONTAINER, GATEWAY_CONTAINER, 'sandboxd-traefik-1'].map(pidOf));
  const servicesMb = () => sum([...services, ...enginePids()].map((pid) => memoryOf(pid, 'Pss')));
  const appBytes = async (id) => (await call('GET', `/v1/sandboxes/${id}/stats`)).body.memory_bytes;
  const usedMb = async () => servicesMb() + (sum(await Promise.all(ids.map(appBytes))) + (await swap.usedBytes())) / MB;
  const forAll = async (action, json) => {
    for (let at = 0; at < ids.length; at += AT_ONCE) await Promise.all(ids.slice(at, at + AT_ONCE).map((id) => change(id, action, json)));
  };

  const [emptyMb, emptyDiskMb, emptySwapMb] = [await usedMb(), await diskUsedMb(), swappedMb()];
  const roomMb = HOST_MB - SYSTEM_MB - RESERVE_MB - emptyMb;
  const eachMb = async () => ((await usedMb()) - emptyMb) / ids.length;
  bench.row({ name: 'sandboxd, Traefik and Docker with no sandbox', unit: 'MB', ours: emptyMb });

  while ((await usedMb()) - emptyMb < roomMb) {
    const id = await sandbox(bench);
    ids.push(id);
    await visit(id);
  }
  bench.row({ name: 'an awake Vite app, with its share of Docker', unit: 'MB', ours: await eachMb() });
  bench.row({ name: 'Vite apps in 4 GB, awake', unit: 'apps', ours: ids.length });

  // The installer's zram takes as much, before compression, as the host has memory.
  const fitInSwap = () => Math.floor((HOST_MB * ids.length) / Math.max(swappedMb() - emptySwapMb, 1));
  for (const [state, json] of [['paused', {}], ['paged out to zram', { page_out: true }]]) {
    await forAll('pause', json);
    const each = await eachMb();
    bench.row({ name: `a Vite app ${state}, with its share of Docker`, unit: 'MB', ours: each });
    bench.row({ name: `Vite apps in 4 GB at that cost, ${state}`, unit: 'apps', ours: Math.min(Math.ceil(roomMb / each), fitInSwap()) });
  }

  await forAll('stop');
  bench.row({ name: 'a stopped Vite app, unedited, on disk', unit: 'MB', ours: ((await diskUsedMb()) - emptyDiskMb) / ids.length });
}
