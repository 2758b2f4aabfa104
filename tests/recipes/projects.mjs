// The smallest project of each stack, as someone might import it. Each page says "it works".
const node = (dependencies, more) => JSON.stringify({ name: 'sample', type: 'module', dependencies, ...more });

const vite = { 'package.json': node({ vite: 'latest' }), 'index.html': '<h1>it works</h1>' };
const express = {
  'package.json': node({ express: 'latest' }),
  'src/index.js': `import express from 'express';
    express().get('/', (request, response) => response.send('it works')).listen(process.env.PORT);`,
};

/** Those that need nothing but the image. `prepare` runs before the project is inspected. `refusal` is why it is not published. */
export const offlineProjects = {
  fastapi: {
    files: {
      'requirements.txt': 'fastapi\r\nuvicorn\r\n',
      'app/main.py': 'from fastapi import FastAPI\napi = FastAPI()\n@api.get("/")\ndef home(): return "it works"\n',
    },
    manager: 'pip',
  },
  flask: {
    files: {
      'requirements.txt': 'Flask>=2\n',
      'server.py': 'from flask import Flask\napp = Flask(__name__)\n@app.get("/")\ndef home(): return "it works"\n',
    },
    manager: 'pip',
  },
  django: {
    files: { 'requirements.txt': 'Django\n' },
    prepare: `django-admin startproject site_ . && echo 'from django.http import HttpResponse
urlpatterns = [path("", lambda request: HttpResponse("it works"))]' >> site_/urls.py`,
    refusal: /development server; set release\.command.*DEBUG/,
    manager: 'pip',
  },
  node: {
    files: {
      'package.json': node({}, { scripts: { build: 'mkdir -p dist && cp main.js dist', start: 'node dist/main.js' } }),
      'main.js': `import http from 'node:http';
        http.createServer((request, response) => response.end('it works')).listen(process.env.PORT);`,
    },
    manager: 'npm',
  },
  static: { files: { 'index.html': '<h1>it works</h1>', '.env': 'KEY=secret', '.git/config': '' } },
};

const withPnpm = (files) => ({ files, prepare: 'pnpm install --lockfile-only', manager: 'pnpm' });

/** Those that install from npm. A name is a recipe's id, and then the variant. */
export const onlineProjects = {
  vite: withPnpm(vite),
  'vite with npm': { files: vite, prepare: 'npm install --package-lock-only', manager: 'npm' },
  'vite with yarn 1': {
    files: { ...vite, 'package.json': node({ vite: 'latest' }, { packageManager: 'yarn@1.22.22', scripts: { build: 'vite build' } }) },
    manager: 'yarn',
  },
  express: withPnpm(express),
  'express with bun': { files: express, prepare: 'bun install --lockfile-only', manager: 'bun' },
  'express with yarn 1': { files: { ...express, 'yarn.lock': '' }, manager: 'yarn' },
  'express with yarn 4': { files: { ...express, 'yarn.lock': '', '.yarnrc.yml': '' }, manager: 'yarn' },
  nextjs: withPnpm({
    'package.json': node({ next: 'latest', react: 'latest', 'react-dom': 'latest' }),
    'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
    'app/page.js': 'export default () => <h1>it works</h1>;',
  }),
  astro: withPnpm({ 'package.json': node({ astro: 'latest' }), 'src/pages/index.astro': '<h1>it works</h1>' }),
  sveltekit: withPnpm({
    'package.json': node({
      '@sveltejs/adapter-node': 'latest',
      '@sveltejs/kit': 'latest',
      '@sveltejs/vite-plugin-svelte': 'latest',
      svelte: 'latest',
      vite: 'latest',
    }),
    'vite.config.js': `import adapter from '@sveltejs/adapter-node';
      import { sveltekit } from '@sveltejs/kit/vite';
      export default { plugins: [sveltekit({ adapter: adapter() })] };`,
    'src/app.html': '<html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body></html>',
    'src/routes/+page.svelte': '<h1>it works</h1>',
  }),
  nuxt: withPnpm({
    'package.json': node({ nuxt: 'latest', vue: 'latest' }),
    'nuxt.config.ts': 'export default defineNuxtConfig({});',
    'app/app.vue': '<template><h1>it works</h1></template>',
  }),
};
