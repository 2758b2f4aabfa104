// Shows notifications, and a page of its own when the server cannot be reached. It caches nothing, so an upgraded
// server is never met by an old console.

const OFFLINE_PAGE = `<!doctype html>
<html lang="en" style="color-scheme: light dark; font-family: system-ui; text-align: center">
<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Offline · sandboxd</title>
<main style="margin-top: 30vh"><h1>The server cannot be reached</h1>
<p>Check your connection. Your apps and agents do not need this page to keep running.</p>
<p><a href="">Try again</a></p></main>`;

self.addEventListener('install', () => self.skipWaiting());
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));

self.addEventListener('fetch', (event) => {
  const { mode, url } = event.request;
  if (mode !== 'navigate' || /^\/(v1\/|preview-)/.test(new URL(url).pathname)) return;
  const headers = { 'Content-Type': 'text/html' };
  event.respondWith(fetch(event.request).catch(() => new Response(OFFLINE_PAGE, { status: 503, headers })));
});

self.addEventListener('push', (event) => {
  const { title, body, app_id: app, sandbox_id: sandbox, thread_id: thread } = event.data.json();
  const workspace = `/${app ? 'apps' : 'sandboxes'}/${encodeURIComponent(app ?? sandbox)}`;
  const path = thread ? `${workspace}/chat?${new URLSearchParams({ thread })}` : '/';
  // A thread's latest news replaces its earlier news.
  const options = { body, icon: '/icon-192.png', tag: thread ?? 'sandboxd', renotify: true, data: path };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener('notificationclick', (event) => {
  const path = event.notification.data;
  event.notification.close();
  event.waitUntil(
    self.clients.matchAll({ type: 'window' }).then(([tab]) => {
      if (!tab) return self.clients.openWindow(path);
      tab.postMessage(path);
      return tab.focus();
    }),
  );
});
