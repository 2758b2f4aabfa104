import type { ReactElement } from "react";

export default function Home(): ReactElement {
  return (
    <main className="welcome">
      <p className="stack">Next.js</p>
      <h1>Your app is running</h1>
      <p>
        Describe what you want to build, or edit <code>app/page.tsx</code>.
      </p>
    </main>
  );
}
