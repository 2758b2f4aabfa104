// The docker CLI doing the same work, with the same image, confinement and network as a sandbox.
import { readFileSync } from 'node:fs';
import YAML from 'yaml';
import { eventually } from '../lib/eventually.mjs';
import { request } from '../lib/http.mjs';
import { docker, run } from '../lib/stack.mjs';

const NAME = 'bench-baseline';
const APP = '/home/sandbox/workspace/app';
const STARTER = '/opt/templates/react-standard';

const makeHome = (folder) => run('sh', '-c', 'rm -rf "$0" && mkdir -p "$0/workspace" && chown -R 1000:1000 "$0"', folder);

/** Commands that run the Vite starter: `run` in a home that holds it already, `runFresh` in a new one. */
export async function viteBaseline(bench) {
  const home = `${process.env.WORKTREE_ROOT}/${NAME}`;
  const emptyHome = `${home}-empty`;
  const [{ Gateway: gateway }] = JSON.parse(await docker('network', 'inspect', 'sandboxd_net'))[0].IPAM.Config;
  const address = gateway.replace(/\d+$/, '250');
  const remove = () => docker('rm', '--force', NAME);
  const confined = (folder) => [
    ...['--user', '1000:1000', '--read-only', '--cap-drop', 'ALL', '--security-opt', 'no-new-privileges'],
    ...['--memory', '2g', '--pids-limit', '1024', '--tmpfs', '/tmp', '--volume', `${folder}:/home/sandbox`],
  ];

  await remove();
  bench.after(() => remove().then(() => run('rm', '-rf', home, emptyHome)));
  await Promise.all([home, emptyHome].map(makeHome));
  await docker('run', '--rm', '--network', 'none', ...confined(home), process.env.SANDBOX_IMAGE, 'cp', '-a', STARTER, APP);
  const command = `${YAML.parse(readFileSync(`${home}/workspace/app/sandbox.yaml`, 'utf8')).web.command.trim()} --host`;

  const answers = () => eventually(async () => (await request(`${address}:3000`, '/')).status === 200, { interval: 5 });
  const network = ['--network', 'sandboxd_net', '--ip', address];
  const launch = (folder, line) =>
    docker('run', '--detach', '--name', NAME, ...confined(folder), ...network, process.env.SANDBOX_IMAGE, 'bash', '-c', line).then(answers);
  return {
    reset: () => remove().then(() => makeHome(emptyHome)),
    run: () => launch(home, `cd ${APP}\n${command}`),
    runFresh: () => launch(emptyHome, `cp -a ${STARTER} ${APP}; cd ${APP}\n${command}`),
    stop: () => docker('stop', '--time', '0', NAME),
    start: () => docker('start', NAME).then(answers),
  };
}
