// What the model proxy adds to a first token, with a budget in force.
import { findModelProxy } from '../../lib/tasks.mjs';
import { call, quiet, sandbox, shell } from '../measure.mjs';

// Calls each URL in turn over a connection that it keeps, and prints the times to the first byte of text.
const CLIENT = String.raw`
import http.client, json, sys, time, urllib.parse
size, *places = sys.argv[1:]
text = 'const line = "of code";\n' * (int(size) // 27)
body = json.dumps({'model': 'claude-sonnet-4-6', 'max_tokens': 1000, 'stream': True, 'system': text,
                   'messages': [{'role': 'user', 'content': 'hello'}]}).encode()
urls = [urllib.parse.urlsplit(url) for url in places[::2]]
clients = [(http.client.HTTPConnection(url.netloc), url.path, key, []) for url, key in zip(urls, places[1::2])]
for turn in range(400):
    for client, path, key, samples in clients[::1 if turn % 2 else -1]:
        time.sleep(0.003)
        start = time.perf_counter()
        client.request('POST', path + '/v1/messages', body, {'x-api-key': key})
        reply = client.getresponse()
        assert any(b'text_delta' in line for line in reply)
        samples.append(1000 * (time.perf_counter() - start))
        reply.read()
print(json.dumps([samples for *_, samples in clients]))`;

export default async function (bench) {
  const id = await sandbox(bench, { runtime_preset: 'blank' });
  const { url, key } = await findModelProxy(id);
  const cap = (max_cost_per_month) => call('PATCH', '/v1/tenants/default', { json: { policy: { max_cost_per_month } } });
  await cap(1000);
  bench.after(() => cap(null));
  for (const kilobytes of [20, 200]) {
    await quiet();
    const places = [`${url}/claude-code`, key, process.env.MODEL_URL, process.env.MODEL_KEY];
    const [ours, baseline] = JSON.parse(await shell(id, ['python', '-c', CLIENT, `${kilobytes * 1000}`, ...places]));
    bench.row({ name: `first token, ${kilobytes} kB prompt`, ours, baseline, against: 'no proxy', extra: 2 });
  }
}
