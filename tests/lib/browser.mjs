import { run } from './stack.mjs';

/** Opens a Playwright page in headless Chromium, which closes when the test `t` ends. */
export async function openPage(t, { args = [], ...contextOptions } = {}) {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? (await run('sh', '-c', 'command -v chromium')),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', ...args],
  });
  t.after(() => browser.close());
  const context = await browser.newContext(contextOptions);
  context.setDefaultTimeout(60_000);
  return context.newPage();
}
