import { useState, type ReactElement } from "react";

export default function App(): ReactElement {
  const [count, setCount] = useState(0);

  return (
    <main className="welcome">
      <p className="stack">React and Vite</p>
      <h1>Your app is running</h1>
      <p>
        Describe what you want to build, or edit <code>src/App.tsx</code>.
      </p>
      <button onClick={() => setCount(count + 1)}>Count: {count}</button>
    </main>
  );
}
