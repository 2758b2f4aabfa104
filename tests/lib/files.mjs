// The file routes of one sandbox.
import { api } from './api.mjs';
import { sh } from './sandbox.mjs';

/** A Buffer stands for a name that is not UTF-8. */
const encode = (value) =>
  Buffer.isBuffer(value) ? value.toString('hex').replace(/../g, '%$&') : encodeURIComponent(value);

/**
 * `call(method, route, query, options)` and its shorthands expect status 200 unless `options.expect` says
 * otherwise. `run` is a shell line in the app directory.
 */
export function filesOf(id, owner = api) {
  const url = (route, query = {}) => {
    const fields = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    return `/v1/sandboxes/${id}/${route}?${fields.join('&')}`;
  };
  const call = (method, route, query, options) => owner.call(method, url(route, query), { expect: 200, ...options });
  return {
    url,
    call,
    write: (path, body, options) => call('PUT', 'files', { path }, { body, ...options }),
    read: (path, options) => call('GET', 'files/content', { path }, options),
    stat: async (path, options) => (await call('GET', 'files/stat', { path }, options)).body,
    paths: async (query) => ((await call('GET', 'files', query)).body.entries ?? []).map((entry) => entry.path),
    run: (line) => sh(id, `cd ~/workspace/app && ${line}`),
  };
}
