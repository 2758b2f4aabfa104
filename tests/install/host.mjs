// The bare host that tests/install/run has made.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const { HOST_PID, PACKAGE_PROXY, NPM_CONFIG_REGISTRY } = process.env;
const ENVIRONMENT = {
  PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  http_proxy: PACKAGE_PROXY,
  https_proxy: PACKAGE_PROXY,
  no_proxy: '127.0.0.1,localhost',
  NPM_CONFIG_REGISTRY,
};

/** Runs a shell line on the host, checks its exit status, and resolves with all that it printed. */
async function shell(uid, home, line, { status = 0, input = 'ignore' } = {}) {
  const enter = ['--target', HOST_PID, '--mount', '--pid', '--uts', '--ipc', '--setuid', uid, '--setgid', uid];
  const child = spawn('nsenter', [...enter, 'bash', '-ec', `exec 2>&1; cd; ${line}`], {
    env: { ...ENVIRONMENT, HOME: home },
    stdio: [input, 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  assert.equal(code, status, `${line}\n${output}`);
  return output.trim();
}

export const asRoot = (line, options) => shell('0', '/root', line, options);
export const asUser = (line, options) => shell('1000', '/home/admin', line, options);
export const inClone = (line, options) => asUser(`cd .sandboxd/src; ${line}`, options);

/** What a rented server comes with: a user who may sudo, and a firewall that lets nothing in. */
export function prepareHost() {
  return asRoot(`
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ca-certificates sudo ufw
    echo "127.0.0.1 $(hostname)" >>/etc/hosts
    useradd --uid 1000 --create-home admin
    printf 'admin ALL=(ALL) NOPASSWD: ALL\nDefaults env_keep += "http_proxy https_proxy"\n' >/etc/sudoers.d/admin
    ufw logging off && ufw --force enable

    # The kernel shares these limits with the real host, so the installer gets copies.
    mount -t tmpfs none /proc/sys/fs/inotify
    echo 128 >/proc/sys/fs/inotify/max_user_instances
    echo 8192 >/proc/sys/fs/inotify/max_user_watches
    mount -t tmpfs none /proc/sys/fs/epoll
    echo 200000 >/proc/sys/fs/epoll/max_user_watches
    # A container's /dev has no loop devices.
    mknod /dev/loop-control c 10 237
    for n in $(seq 0 63); do mknod /dev/loop$n b 7 $n; done`);
}

/** Gives the host's engine the images that take longest to make. */
export function loadCachedImages() {
  const save = spawn('docker', ['save', ...process.env.CACHED_IMAGES.split(' ')], { stdio: ['ignore', 'pipe', 'inherit'] });
  return asRoot('docker load', { input: save.stdout }).finally(() => save.stdout.destroy());
}
