// Checks the API's replies against its OpenAPI file.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import YAML from 'yaml';

const FILE = new URL('../../server/api/openapi.yaml', import.meta.url);
export const contract = YAML.parse(readFileSync(FILE, 'utf8'));

const ajv = addFormats(new Ajv({ strict: false, allErrors: true })).addSchema(contract, 'contract');

// Literal segments win over parameters.
const parameterCount = (template) => template.split('{').length;
const routes = Object.keys(contract.paths)
  .sort((a, b) => parameterCount(a) - parameterCount(b))
  .map((template) => ({ template, pattern: new RegExp(`^${template.replace(/\{[^}]+\}/g, '[^/]+')}$`) }));

const escape = (key) => key.replaceAll('~', '~0').replaceAll('/', '~1');
const unescape = (key) => key.replaceAll('~1', '/').replaceAll('~0', '~');

/** Throws if the reply departs from the contract. A route that it does not describe must not exist. */
export function checkReply(method, url, reply) {
  const verb = method.toLowerCase();
  const route = routes.find(({ template, pattern }) => pattern.test(url.split('?')[0]) && contract.paths[template][verb]);
  if (!route) {
    const isRefusal = [404, 405].includes(reply.status) && reply.headers['content-type']?.startsWith('text/plain');
    assert.ok(isRefusal, `${method} ${url} answered ${reply.status}, but the contract does not describe it`);
    return;
  }

  const what = `${method} ${route.template} answered ${reply.status}`;
  const { responses } = contract.paths[route.template][verb];
  const status = [`${reply.status}`, `${Math.floor(reply.status / 100)}XX`, 'default'].find((key) => responses[key]);
  assert.ok(status, `${what}, which the contract does not list: ${reply.text?.slice(0, 500)}`);

  const keys = responses[status].$ref?.split('/').slice(1).map(unescape) ?? ['paths', route.template, verb, 'responses', status];
  const { content } = keys.reduce((node, key) => node[key], contract);
  if (reply.bytes?.length === 0 && !content?.['application/json']) return;

  const type = reply.headers['content-type']?.split(';')[0];
  assert.ok(content?.[type] ?? content?.['*/*'], `${what} as ${type}, which the contract does not list`);
  if (type !== 'application/json' || !content[type]?.schema) return;

  const pointer = [...keys, 'content', type, 'schema'].map((key) => encodeURIComponent(escape(key))).join('/');
  const validate = ajv.getSchema(`contract#/${pointer}`);
  if (!validate(reply.body)) {
    assert.fail(`${what} against the contract: ${ajv.errorsText(validate.errors)}\n${reply.text.slice(0, 2000)}`);
  }
}
