import { Sparkles, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client, useAction, useCan, type Schemas } from '../api';
import { ConnectModel } from '../home/connect';
import { Badge, confirm, Dialog, Empty, ErrorNote, Field, IconButton, Loaded, Textarea } from '../ui';
import { FormButton, LITERAL, Opener } from '../ui/form-dialog';
import { dotted, Row, Rows, Section } from '../ui/list';

const AGENTS = '/v1/agents';

const LOGIN_FILES: Record<string, string> = {
  'claude-code': '~/.claude/.credentials.json',
  codex: '~/.codex/auth.json',
};

type Agent = Schemas['Agent'];

function describeSource({ status, usable, source }: Agent, agents: Agent[]): string | false {
  if (status === 'connected') return false;
  if (!usable) return 'Needs a key before it can work';
  if (source === 'operator') return "Uses the operator's key";
  if (source === 'free_tier') return "Uses OpenCode's free tier";
  return `Uses the key of ${agents.find(({ id }) => id === source)?.label ?? source}`;
}

function AgentActions({ agent }: { agent: Agent }): ReactNode {
  const init = { params: { path: { agent: agent.id } } };
  const connected = agent.status === 'connected';
  const disconnect = useAction(() => client.POST(`${AGENTS}/{agent}/disconnect`, init), { refresh: [AGENTS] });

  async function ask(): Promise<void> {
    const body = 'Its key is erased. Other agents that use that key stop working too.';
    if (await confirm({ title: `Disconnect ${agent.label}?`, body, action: 'Disconnect' })) disconnect.mutate();
  }

  return (
    <>
      {agent.supports_oauth && (
        <FormButton
          button={{
            children: 'Use a subscription',
            size: 'sm',
            variant: 'ghost',
            'aria-label': `Use a subscription for ${agent.label}`,
          }}
          title={`Use a subscription for ${agent.label}`}
          description="Log in with the agent on your own computer. That login may end once this server renews it, so make one for this server alone. Check that your subscription's terms allow it."
          action="Connect"
          refresh={[AGENTS]}
          submit={({ credentials = '' }) => client.POST(`${AGENTS}/{agent}/import`, { ...init, body: { credentials } })}
        >
          <Field label={`Contents of ${LOGIN_FILES[agent.id] ?? 'the login file'}`}>
            <Textarea name="credentials" required rows={5} {...LITERAL} className="font-mono" />
          </Field>
        </FormButton>
      )}
      <Opener
        button={{
          children: connected ? 'Change' : 'Connect',
          size: 'sm',
          'aria-label': `${connected ? 'Change' : 'Connect'} ${agent.label}`,
        }}
      >
        {(close) => (
          <Dialog title={`Connect ${agent.label}`} onClose={close}>
            <ConnectModel agent={agent.id} onDone={close} />
          </Dialog>
        )}
      </Opener>
      {connected && (
        <IconButton icon={Unplug} label={`Disconnect ${agent.label}`} busy={disconnect.isPending} onClick={ask} />
      )}
    </>
  );
}

export function Providers(): ReactNode {
  const admin = useCan('admin');
  return (
    <Section
      title="Models"
      hint={admin ? 'Keys are stored encrypted, and never enter an app.' : 'An admin of this account can connect one.'}
    >
      <Loaded query={api.useQuery('get', AGENTS)}>
        {({ providers }) => (
          <Rows items={providers} empty={<Empty icon={Sparkles} title="This server has no agents" />}>
            {(agent) => (
              <Row
                key={agent.id}
                icon={Sparkles}
                title={agent.label}
                badge={agent.usable ? <Badge tone="good">Ready</Badge> : <Badge>Not connected</Badge>}
                detail={dotted(describeSource(agent, providers), agent.base_url, agent.model)}
                actions={admin && <AgentActions agent={agent} />}
              >
                {agent.check_error && <ErrorNote error={agent.check_error} />}
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
