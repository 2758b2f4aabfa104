import { useQuery } from '@tanstack/react-query';
import { Bell, BellOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client, useAction, useCaller, type Schemas } from '../api';
import { browserSubscription, enablePush, pushSupported, removeSubscription, SUBSCRIPTIONS } from '../pwa/push';
import { Button, Empty, ErrorNote, formatAgo, Loaded, toast } from '../ui';
import { dotted, RemoveButton, Row, Rows, Section } from '../ui/list';

function Device({ subscription, own }: { subscription: Schemas['PushSubscription']; own: boolean }): ReactNode {
  const { id, endpoint, created_at, last_error } = subscription;
  const test = useAction(
    () => client.POST(`${SUBSCRIPTIONS}/{subscription}/test`, { params: { path: { subscription: id } } }),
    {
      onDone: () => toast('A test is on its way.'),
    },
  );
  return (
    <Row
      icon={Bell}
      title={own ? 'This browser' : 'Another browser'}
      detail={dotted(`Through ${new URL(endpoint).hostname}`, `added ${formatAgo(created_at)}`)}
      actions={
        <>
          <Button size="sm" busy={test.isPending} onClick={() => test.mutate()}>
            Send a test
          </Button>
          <RemoveButton
            verb="Remove"
            name={own ? 'this browser' : 'the other browser'}
            consequence={
              own
                ? 'It gets no more notifications.'
                : 'It gets no notifications until the console is next opened there.'
            }
            remove={() => removeSubscription(subscription)}
            refresh={SUBSCRIPTIONS}
          />
        </>
      }
    >
      {last_error && <ErrorNote error={`The last notification was not delivered: ${last_error}`} />}
    </Row>
  );
}

export function Notifications(): ReactNode {
  const caller = useCaller();
  const list = api.useQuery('get', SUBSCRIPTIONS);
  const { data: own } = useQuery({
    queryKey: ['browser', SUBSCRIPTIONS],
    queryFn: async () => (await browserSubscription())?.endpoint ?? null,
  });
  const enable = useAction((key: string) => enablePush(caller, key), { refresh: [SUBSCRIPTIONS], quiet: true });
  const known = list.data;

  return (
    <Section
      title="Notifications"
      hint="When an agent finishes or needs your decision, and you do not have the console in view."
      actions={
        pushSupported &&
        known &&
        !known.subscriptions.some(({ endpoint }) => endpoint === own) && (
          <Button variant="primary" icon={Bell} busy={enable.isPending} onClick={() => enable.mutate(known.public_key)}>
            Notify this browser
          </Button>
        )
      }
    >
      {!pushSupported && (
        <p className="rounded-lg bg-warn-soft px-3 py-2 text-warn">
          {isSecureContext
            ? 'This browser cannot be notified. On an iPhone or iPad, add the console to the home screen and open it from there.'
            : 'Browsers allow notifications only over https. Ask the operator to switch it on.'}
        </p>
      )}
      <ErrorNote error={enable.error} />
      <Loaded query={list}>
        {({ subscriptions }) => (
          <Rows
            items={subscriptions}
            empty={
              <Empty icon={BellOff} title="No browser is notified">
                Switch it on in each browser or phone that should be.
              </Empty>
            }
          >
            {(subscription) => (
              <Device key={subscription.id} subscription={subscription} own={subscription.endpoint === own} />
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
