import { createHash } from 'node:crypto';

/** A function like Math.random that gives the same numbers for the same seed. */
export function seededRandom(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}
