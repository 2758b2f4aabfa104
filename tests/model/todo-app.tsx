import { useState, type FormEvent } from 'react';

export default function App() {
  const [todos, setTodos] = useState<string[]>([]);
  const [draft, setDraft] = useState('');

  function add(event: FormEvent) {
    event.preventDefault();
    if (draft.trim()) setTodos([...todos, draft.trim()]);
    setDraft('');
  }

  return (
    <main style={{ maxWidth: 480, margin: '4rem auto', fontFamily: 'system-ui' }}>
      <h1>Todos</h1>
      <form onSubmit={add}>
        <input placeholder="What needs doing?" value={draft} onChange={(event) => setDraft(event.target.value)} />
      </form>
      <ul>
        {todos.map((todo, index) => (
          <li key={index}>{todo}</li>
        ))}
      </ul>
    </main>
  );
}
