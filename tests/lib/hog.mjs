// A workload that takes all the CPU and processes that its sandbox may have, for a bounded time.
import assert from 'node:assert/strict';
import { eventually } from './eventually.mjs';
import { containerOf } from './stack.mjs';

const SOURCE = `
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int main(int count, char **arguments) {
  time_t end = time(0) + atoi(arguments[1]);
  int forks = fork() && fork();
  while (time(0) < end) if (forks) fork();
}`;

/**
 * Starts two busy loops and a fork loop, which end by themselves after `seconds`, and resolves with the command's
 * path once they have used up the sandbox's processes. `call(method, path, {json})` calls the API as its owner.
 */
export async function startHog(call, id, seconds) {
  const path = `/v1/sandboxes/${id}`;
  const { PidsLimit: limit } = (await containerOf(id)).HostConfig;
  assert.ok(limit > 0 && limit <= 4096, 'a fork loop is run only under a limit on processes');

  const { body: built } = await call('POST', `${path}/exec`, { json: { cmd: ['cc', '-xc', '-o', 'hog', '-'], stdin: SOURCE } });
  assert.equal(built.exit_code, 0, built.stderr);
  const { body: command } = await call('POST', `${path}/commands`, { json: { cmd: ['./hog', `${seconds}`] } });
  await eventually(async () => (await call('GET', `${path}/stats`)).body.pids >= limit);
  return `${path}/commands/${command.id}`;
}
