// The docker CLI doing the same work, with the same image, confinement and network as a sandbox.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import YAML from 'yaml';
import { eventually } from '../lib/eventually.mjs';
import { request } from '../lib/http.mjs';
import { docker, run } from '../lib/stack.mjs';

const NAME = 'bench-baseline';
const APP = '/home/sandbox/workspace/app';

/** A home that holds the Vite starter already, and the commands that run it. Nothing here is timed. */
export async function viteBaseline(bench) {
  const home = `${process.env.WORKTREE_ROOT}/${NAME}`;
  const [{ Gateway: gateway }] = JSON.parse(await docker('network', 'inspect', 'sandboxd_net'))[0].IPAM.Config;
  const address = gateway.replace(/\d+$/, '250');
  const remove = () => docker('rm', '--force', NAME);
  const confined = [
    ...['--user', '1000:1000', '--read-only', '--cap-drop', 'ALL', '--security-opt', 'no-new-privileges'],
    ...['--memory', '2g', '--pids-limit', '1024', '--tmpfs', '/tmp', '--volume', `${home}:/home/sandbox`],
  ];

  await remove();
  mkdirSync(`${home}/workspace`, { recursive: true });
  bench.after(() => remove().then(() => rmSync(home, { recursive: true })));
  await run('chown', '-R', '1000:1000', home);
  await docker('run', '--rm', '--network', 'none', ...confined, process.env.SANDBOX_IMAGE, 'cp', '-a', '/opt/templates/react-standard', APP);
  const command = `${YAML.parse(readFileSync(`${home}/workspace/app/sandbox.yaml`, 'utf8')).web.command.trim()} --host`;

  const answers = () => eventually(async () => (await request(`${address}:3000`, '/')).status === 200, { interval: 5 });
  const network = ['--network', 'sandboxd_net', '--ip', address];
  return {
    name: NAME,
    remove,
    run: () =>
      docker('run', '--detach', '--name', NAME, ...confined, ...network, '--workdir', APP, process.env.SANDBOX_IMAGE, 'bash', '-c', command)
        .then(answers),
    stop: () => docker('stop', '--time', '0', NAME),
    start: () => docker('start', NAME).then(answers),
  };
}
