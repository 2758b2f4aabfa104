import { Plus, Sparkles } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { api, byId, useFeed } from '../api';
import { Empty, IconButton, Loaded, Tabs, toast } from '../ui';
import { useWorkspace } from '../workspace/context';
import { AgentPicker, useChoices } from './choices';
import { Composer } from './composer';
import { Conversation } from './conversation';
import { movePrompt, type Draft } from './draft';
import { refreshChat, startThread } from './send';
import { NEW_THREAD, ThreadLabel, ThreadMenu, THREADS } from './threads';

function NewThread({ onStarted }: { onStarted: (id: string) => void }): ReactNode {
  const { app, sandbox } = useWorkspace();
  const [choices, setChoices] = useChoices();

  async function send(draft: Draft): Promise<void> {
    const id = await startThread(sandbox.id, choices, draft);
    await refreshChat(sandbox.id);
    onStarted(id);
  }

  return (
    <>
      <Empty icon={Sparkles} title="What should change?">
        Each thread has an agent of its own. They work side by side, on the same files.
      </Empty>
      <div className="px-2 max-md:pb-2 md:pr-0.5">
        <Composer name={app.id} placeholder="Ask for a change…" send={send}>
          <AgentPicker choices={choices} onChange={setChoices} />
        </Composer>
      </div>
    </>
  );
}

export function Chat({ onShow }: { onShow: (id: string) => void }): ReactNode {
  const { app, sandbox, threadId } = useWorkspace();
  const query = api.useQuery('get', THREADS, byId(sandbox.id));

  // A closed thread has no prompt box.
  useEffect(() => {
    for (const { id, status } of query.data?.threads ?? []) {
      if (status === 'ended' && movePrompt(id, app.id)) toast('Your unsent prompt is now under New thread.');
    }
  }, [query.data, app.id]);

  useFeed(({ type, sandbox_id }) => {
    if (sandbox_id === sandbox.id && /^(task|decision)\./.test(type)) void refreshChat(sandbox.id);
  });

  return (
    <Loaded query={query}>
      {({ threads }) => {
        const thread = threads.find(({ id }) => id === threadId);
        const tabs = threads
          .filter((one) => one.status !== 'ended' || one === thread)
          .map((one) => ({ value: one.id, label: (<ThreadLabel thread={one} />) as ReactNode }))
          .reverse();
        const actions = (
          <>
            <IconButton icon={Plus} label="New thread" disabled={!thread} onClick={() => onShow(NEW_THREAD)} />
            <ThreadMenu thread={thread} threads={threads} onShow={onShow} />
          </>
        );
        return (
          <Tabs
            label="Threads"
            value={thread?.id ?? NEW_THREAD}
            tabs={thread ? tabs : [...tabs, { value: NEW_THREAD, label: 'New thread' }]}
            onChange={onShow}
            actions={actions}
          >
            {thread ? (
              <Conversation key={thread.id} sandboxId={sandbox.id} thread={thread} />
            ) : (
              <NewThread onStarted={onShow} />
            )}
          </Tabs>
        );
      }}
    </Loaded>
  );
}
