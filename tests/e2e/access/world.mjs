// A tenant with one object for every parameter of every route.
import assert from 'node:assert/strict';
import { createLogin, createTenant } from '../../lib/index.mjs';
import { FIXTURES } from './fixtures.mjs';

/** A path's parameters: each one's `fixture`, and the `prefix` of the path that ends with it. */
export function parametersOf(template) {
  return [...template.matchAll(/[^/]*\/\{\w+\}/g)].map(({ 0: key, index }) => {
    const prefix = template.slice(0, index + key.length);
    const fixture = FIXTURES[prefix] ?? FIXTURES[key];
    assert.ok(fixture, `${template} needs an entry '${key}' in tests/e2e/access/fixtures.mjs`);
    return { fixture, prefix };
  });
}

export const fill = (template, values, next = 0) => template.replace(/\{\w+\}/g, () => encodeURIComponent(values[next++]));

export async function createWorld() {
  const tenant = await createTenant(null, { max_requests_per_minute: -1, max_always_on_sandboxes: -1, max_memory_mb: -1 });
  const owner = await createLogin(tenant.id, 'admin');
  const made = new Map();
  /** The values that name nothing outside this tenant. */
  const ids = new Set();

  async function make({ fixture, prefix }) {
    if (fixture.same) return (await valuesOf(fixture.same)).at(-1);
    const collection = await at(prefix.slice(0, prefix.lastIndexOf('/')));
    const value = await fixture.make({ owner, tenant: tenant.id, collection, at });
    assert.ok(value !== undefined, `the fixture for ${prefix} made nothing`);
    if (!fixture.chosen) ids.add(`${value}`);
    return `${value}`;
  }

  async function valuesOf(template) {
    const values = [];
    for (const parameter of parametersOf(template)) {
      if (!made.has(parameter.prefix)) made.set(parameter.prefix, make(parameter));
      values.push(await made.get(parameter.prefix));
    }
    return values;
  }

  const at = async (template) => fill(template, await valuesOf(template));
  return { tenant, owner, ids, valuesOf, at };
}
