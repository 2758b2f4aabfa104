// NetworkPolicies of one namespace as nftables rules, as far as the chart uses them.
import assert from 'node:assert/strict';

const selects = ({ matchLabels = {}, matchExpressions = [] }, labels = {}) =>
  Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
  matchExpressions.every(({ key, operator, values }) => {
    assert.equal(operator, 'In');
    return values.includes(labels[key]);
  });

const addressesOf = (selector, pods) =>
  pods
    .filter(({ metadata, status }) => status.podIP && ['Pending', 'Running'].includes(status.phase) && selects(selector, metadata.labels))
    .map(({ status }) => status.podIP);

function peerMatches({ ipBlock, podSelector }, side, pods) {
  if (!ipBlock) return addressesOf(podSelector, pods).map((address) => `ip ${side} ${address}`);
  return [[`ip ${side} ${ipBlock.cidr}`, ...(ipBlock.except ?? []).map((range) => `ip ${side} != ${range}`)].join(' ')];
}

function chain(type, [own, other, peers], policies, pods) {
  const allowed = [];
  const isolated = new Set();
  for (const { spec } of policies.filter((policy) => policy.spec.policyTypes.includes(type))) {
    for (const address of addressesOf(spec.podSelector, pods)) {
      isolated.add(`ip ${own} ${address} reject with icmp type port-unreachable`);
      for (const rule of spec[type.toLowerCase()] ?? []) {
        const ports = rule.ports?.map(({ protocol, port }) => `${protocol.toLowerCase()} dport ${port}`) ?? [''];
        for (const peer of rule[peers]?.flatMap((one) => peerMatches(one, other, pods)) ?? ['']) {
          allowed.push(...ports.map((port) => `ip ${own} ${address} ${peer} ${port} accept`));
        }
      }
    }
  }
  const rules = ['type filter hook forward priority 0', 'ct state established,related accept', ...allowed, ...isolated];
  return `chain ${type}Policies {\n${rules.join('\n')}\n}`;
}

export const rulesFor = (policies, pods) =>
  [
    'table ip policies',
    'delete table ip policies',
    'table ip policies {',
    chain('Ingress', ['daddr', 'saddr', 'from'], policies, pods),
    chain('Egress', ['saddr', 'daddr', 'to'], policies, pods),
    '}',
  ].join('\n');
