import { client, data, ownerOf, type Schemas } from '../api';

export const SUBSCRIPTIONS = '/v1/push-subscriptions';

/** Who switched notifications on in this browser. */
const OWNER_KEY = 'sandboxd.notified';

export const pushSupported = 'serviceWorker' in navigator && 'PushManager' in window;

async function pushManager(): Promise<PushManager> {
  return (await navigator.serviceWorker.ready).pushManager;
}

export async function browserSubscription(): Promise<PushSubscription | null> {
  return pushSupported ? (await pushManager()).getSubscription() : null;
}

async function register(subscription: PushSubscription): Promise<void> {
  const { p256dh = '', auth = '' } = subscription.toJSON().keys ?? {};
  await client.POST(SUBSCRIPTIONS, { body: { endpoint: subscription.endpoint, keys: { p256dh, auth } } });
}

export async function enablePush(caller: Schemas['Caller'], applicationServerKey: string): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted') {
    throw new Error(
      "notifications are blocked for this site. Allow them in the browser's site settings, and try again",
    );
  }
  // An earlier subscription may be another user's, or made for another key.
  await (await browserSubscription())?.unsubscribe();
  await register(await (await pushManager()).subscribe({ userVisibleOnly: true, applicationServerKey }));
  localStorage.setItem(OWNER_KEY, ownerOf(caller));
}

export async function removeSubscription({ id, endpoint }: Schemas['PushSubscription']): Promise<void> {
  await client.DELETE(`${SUBSCRIPTIONS}/{subscription}`, { params: { path: { subscription: id } } });
  const own = await browserSubscription();
  if (own?.endpoint !== endpoint) return;
  localStorage.removeItem(OWNER_KEY);
  await own.unsubscribe();
}

/** The server drops a subscription with the login that made it, and a browser may replace its own. */
export async function resumePush(caller: Schemas['Caller']): Promise<void> {
  const own = localStorage.getItem(OWNER_KEY) === ownerOf(caller) && (await browserSubscription());
  if (!own) return;
  const { subscriptions } = await data(client.GET(SUBSCRIPTIONS));
  if (!subscriptions.some(({ endpoint }) => endpoint === own.endpoint)) await register(own);
}
