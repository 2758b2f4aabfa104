import { GitBranch, LayoutTemplate } from 'lucide-react';
import { lazy, Suspense, useEffect, useState, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { api, useCan } from '../api';
import { createApp, nameFrom } from '../apps/create';
import { AgentPicker, Picker, useChoices } from '../chat/choices';
import { Composer } from '../chat/composer';
import { useDraft, type Draft } from '../chat/draft';
import { canRun, startThread } from '../chat/send';
import { Button, Loaded, MenuChoice, Progress } from '../ui';
import { ConnectModel } from './connect';
import { AppGrid } from './grid';

const ImportDialog = lazy(() => import('./import'));

const DRAFT = 'home';
const IDEAS = {
  'Todo app': 'Build a todo app with due dates, tags and a calm, minimal design.',
  'Landing page': 'Build a landing page for a small coffee roastery, with a hero, a menu and opening hours.',
  'Budget tracker': 'Build a budget tracker with monthly charts and categories that I can edit.',
};

function Start(): ReactNode {
  const [, navigate] = useLocation();
  const [choices, setChoices] = useChoices();
  const [preset, setPreset] = useState('react-vite');
  const [starting, setStarting] = useState(false);
  const [importing, setImporting] = useState(false);
  const [{ text: typed }, draft] = useDraft(DRAFT);
  const ownWords = typed.trim() !== '' && !Object.values(IDEAS).includes(typed);
  const presets = api.useQuery('get', '/v1/presets').data?.presets ?? [];

  // The workspace is what comes next.
  useEffect(() => draft.subscribe(() => void import('../workspace/workspace').catch(() => undefined)), [draft]);

  async function start(prompt: Draft): Promise<void> {
    setStarting(true);
    const fields = { name: nameFrom(prompt.text), runtime_preset: preset };
    const id = await createApp(fields, (sandboxId) => startThread(sandboxId, choices, prompt)).finally(() =>
      setStarting(false),
    );
    navigate(`/apps/${id}`);
  }

  return (
    <div className="w-full max-w-2xl">
      <Composer large name={DRAFT} placeholder="Describe your app…" send={start}>
        <AgentPicker choices={choices} onChange={setChoices} />
        <Picker name="Starter" icon={LayoutTemplate} text={presets.find(({ id }) => id === preset)?.label ?? 'Starter'}>
          <MenuChoice
            label="Start from"
            value={preset}
            options={presets.map(({ id, label }) => ({ value: id, label }))}
            onChange={setPreset}
          />
        </Picker>
      </Composer>
      <div className="mt-4 flex min-h-7 flex-wrap items-center justify-center gap-2">
        {starting ? (
          <Progress label="Starting a sandbox" className="w-40" />
        ) : (
          <>
            {Object.entries(IDEAS).map(([label, text]) => (
              <Button
                key={label}
                size="sm"
                className="rounded-full! px-3"
                disabled={ownWords}
                onClick={() => draft.set({ ...draft.get(), text })}
              >
                {label}
              </Button>
            ))}
            <Button size="sm" icon={GitBranch} className="rounded-full! px-3" onClick={() => setImporting(true)}>
              Import from git
            </Button>
          </>
        )}
      </div>
      <Suspense>{importing && <ImportDialog onClose={() => setImporting(false)} />}</Suspense>
    </div>
  );
}

function FirstRun(): ReactNode {
  if (!useCan('admin'))
    return <p className="card p-5">Only an admin of this account can do that. Ask one to log in here.</p>;
  return (
    <>
      <div className="card w-full max-w-md rounded-2xl p-6 shadow-float">
        <ConnectModel />
      </div>
      <p className="mt-4 text-center text-xs text-muted">
        Have a Claude or ChatGPT subscription?{' '}
        <Link href="/settings/providers" className="link">
          Import its login
        </Link>
      </p>
    </>
  );
}

function Heading({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <>
      <h1 className="text-center text-3xl font-semibold tracking-tight text-balance sm:text-[2.75rem]/tight">
        {title}
      </h1>
      <p className="mt-2.5 mb-8 text-center text-base text-balance text-muted">{children}</p>
    </>
  );
}

export function Home(): ReactNode {
  const agents = api.useQuery('get', '/v1/agents');
  return (
    <>
      <section className="flex min-h-100 flex-col items-center px-4 pt-10 pb-12 sm:min-h-120 sm:pt-20 sm:pb-16">
        <Loaded query={agents}>
          {({ providers }) =>
            providers.some(canRun) ? (
              <>
                <Heading title="What do you want to build?">
                  Describe it, and an agent builds it live in a sandbox of its own.
                </Heading>
                <Start />
              </>
            ) : (
              <>
                <Heading title="First, connect a model">
                  The agents that build your apps run on your own provider.
                </Heading>
                <FirstRun />
              </>
            )
          }
        </Loaded>
      </section>
      <AppGrid />
    </>
  );
}
