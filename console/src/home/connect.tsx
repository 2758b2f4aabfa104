import { useState, type ReactNode } from 'react';
import { client, data, useAction } from '../api';
import { Button, ErrorNote, Field, Form, Input, Select, toast, toastError, type FormValues } from '../ui';

interface Provider {
  label: string;
  /** The agent that gets the key. Those with none of their own use it too, if they speak its API. */
  agent: string;
  api?: 'anthropic' | 'openai';
  keyPrefix?: string;
}

const PROVIDERS: Provider[] = [
  { label: 'Anthropic', agent: 'claude-code', api: 'anthropic', keyPrefix: 'sk-ant-' },
  { label: 'OpenAI', agent: 'codex', api: 'openai', keyPrefix: 'sk-proj-' },
  { label: 'OpenRouter', agent: 'opencode', keyPrefix: 'sk-or-' },
  { label: 'Another, OpenAI-compatible', agent: 'opencode', api: 'openai' },
  { label: 'Another, Anthropic-compatible', agent: 'claude-code', api: 'anthropic' },
];

/** Connects a model provider, for `agent` or else for the agent that suits it. */
export function ConnectModel({ agent, onDone }: { agent?: string; onDone?: () => void }): ReactNode {
  const [index, setIndex] = useState(
    Math.max(
      PROVIDERS.findIndex((provider) => provider.agent === agent),
      0,
    ),
  );
  const provider = PROVIDERS[index] as Provider;

  async function connect({ key, url, model }: FormValues): Promise<void> {
    const [api_key, base_url, chosen] = [key, url, model].map((value) => value?.trim() || undefined);
    // Without an API to go by, the server would send any other key to another company.
    if (!provider.api && !api_key?.startsWith(provider.keyPrefix ?? '')) {
      throw new Error(`a key of ${provider.label} begins with ${provider.keyPrefix}`);
    }
    const connected = await data(
      client.POST('/v1/agents/{agent}/api-key', {
        params: { path: { agent: agent ?? provider.agent } },
        body: { api_key, base_url, model: chosen, api: provider.api },
      }),
    );
    if (connected.check_error) toastError(`the key is saved, but could not be tried: ${connected.check_error}`);
    else toast('The model is connected');
  }

  const connecting = useAction(connect, { refresh: ['/v1/agents'], onDone, quiet: true });

  return (
    <Form onSubmit={(values) => connecting.mutate(values)}>
      <Field label="Provider">
        <Select value={index} onChange={(event) => setIndex(Number(event.target.value))}>
          {PROVIDERS.map(({ label }, value) => (
            <option key={label} value={value}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      {!provider.keyPrefix && (
        <div className="grid gap-4 sm:grid-cols-[3fr_2fr]">
          <Field label="Base URL">
            <Input name="url" type="url" required placeholder="https://models.example.com/v1" />
          </Field>
          <Field label="Model">
            <Input name="model" placeholder="Optional" autoCapitalize="none" />
          </Field>
        </div>
      )}
      <Field label="API key" hint="It is stored encrypted, and never enters a sandbox.">
        <Input
          name="key"
          type="password"
          autoComplete="off"
          required={Boolean(provider.keyPrefix)}
          placeholder={provider.keyPrefix ? `${provider.keyPrefix}…` : 'If it needs one'}
        />
      </Field>
      <ErrorNote error={connecting.error} />
      <Button type="submit" variant="primary" busy={connecting.isPending}>
        Connect
      </Button>
    </Form>
  );
}
