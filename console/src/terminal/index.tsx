import { Plus, SquareTerminal, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api, byId, client, useAction } from '../api';
import { Button, confirm, Empty, IconButton, Loaded, Tabs } from '../ui';
import { useWorkspace } from '../workspace/context';
import { Screen } from './screen';

const TERMINALS = '/v1/sandboxes/{id}/terminals';

function freeName(taken: string[]): string {
  let number = 1;
  while (taken.includes(`shell-${number}`)) number++;
  return `shell-${number}`;
}

function Shells({ running, onChange }: { running: string[]; onChange: () => void }): ReactNode {
  const { id } = useWorkspace().sandbox;
  const [chosen, setChosen] = useState<string | undefined>(running[0] ?? freeName([]));
  const names = chosen && !running.includes(chosen) ? [...running, chosen] : running;
  const add = (): void => setChosen(freeName(names));

  const close = useAction((name: string) => client.DELETE(`${TERMINALS}/{name}`, { params: { path: { id, name } } }), {
    refresh: [TERMINALS],
  });

  async function ask(name: string): Promise<void> {
    if (
      !(await confirm({
        title: `Close ${name}?`,
        body: 'Everything that runs in it is ended.',
        action: 'Close terminal',
      }))
    )
      return;
    setChosen(names.find((other) => other !== name));
    close.mutate(name);
  }

  if (!chosen) {
    return (
      <Empty
        icon={SquareTerminal}
        title="No terminal is open"
        action={
          <Button icon={Plus} disabled={close.isPending} onClick={add}>
            New terminal
          </Button>
        }
      >
        A terminal keeps running when you leave this page.
      </Empty>
    );
  }
  return (
    <Tabs
      label="Terminals"
      value={chosen}
      tabs={names.map((name) => ({ value: name, label: name }))}
      onChange={setChosen}
      actions={
        <>
          <span className="px-2 text-xs whitespace-nowrap text-muted max-md:hidden">F6 leaves the terminal</span>
          <IconButton icon={Plus} label="New terminal" onClick={add} />
          <IconButton icon={X} label="Close terminal" busy={close.isPending} onClick={() => ask(chosen)} />
        </>
      }
    >
      <Screen key={chosen} name={chosen} onChange={onChange} />
    </Tabs>
  );
}

export default function Terminals(): ReactNode {
  const { id } = useWorkspace().sandbox;
  const list = api.useQuery('get', TERMINALS, byId(id), {
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  return (
    <Loaded query={list}>
      {({ terminals }) => (
        <Shells
          key={id}
          running={terminals
            .filter(({ status }) => status === 'running')
            .map(({ name }) => name)
            .reverse()}
          onChange={list.refetch}
        />
      )}
    </Loaded>
  );
}
