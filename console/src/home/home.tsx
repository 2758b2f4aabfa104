import type { ReactNode } from 'react';

export function Home(): ReactNode {
  return <h1>What do you want to build?</h1>;
}
