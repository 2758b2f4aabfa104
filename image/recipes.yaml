# How to recognise and run an imported project. docs/presets.md explains the fields.
# The manifests are written for pnpm and pip; a project's own package manager replaces those commands.

package_managers:
  - name: pnpm
    language: node
    files: [pnpm-lock.yaml, pnpm-workspace.yaml]
  - name: bun
    language: node
    files: [bun.lock, bun.lockb]
    replace: { pnpm install: bun install, pnpm run: bun run }
  - name: yarn
    language: node
    files: [.yarnrc.yml]
    declared: ^yarn@(?!1\.)
    replace:
      pnpm install: YARN_NODE_LINKER=node-modules npx --yes --package @yarnpkg/cli-dist yarn install
      pnpm run: npm run
  - name: yarn
    language: node
    files: [yarn.lock]
    declared: ^yarn@1\.
    replace: { pnpm install: npx --yes yarn@1 install, pnpm run: npm run }
  - name: npm
    language: node
    files: [package-lock.json, npm-shrinkwrap.json]
    default: true
    replace: { pnpm install: npm install, pnpm run: npm run }
  - name: uv
    language: python
    files: [uv.lock]
    replace: { .venv/bin/pip install -r requirements.txt: uv sync }
  - name: poetry
    language: python
    files: [poetry.lock]
    replace: { .venv/bin/pip install -r requirements.txt: uvx poetry install --no-root }
  - name: pipenv
    language: python
    files: [Pipfile]
    replace: { .venv/bin/pip install -r requirements.txt: uvx pipenv install }
  - name: pip
    language: python
    files: [requirements.txt]
  - name: uv
    language: python
    files: [pyproject.toml]
    weak: true
    replace: { .venv/bin/pip install -r requirements.txt: uv pip install -r pyproject.toml }
  - name: pip
    language: python
    default: true
    replace: { " && .venv/bin/pip install -r requirements.txt": "" }

recipes:
  - id: nextjs
    display_name: Next.js
    preset: nextjs
    detect:
      language: node
      dependencies: [next]
      files: [next.config.js, next.config.mjs, next.config.ts]
      supersedes: [vite]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -x node_modules/.bin/next ] || pnpm install
          rm -rf .next
          exec node_modules/.bin/next dev --port 3000
        port: 3000
        restart_after_task: true
      build:
        command: ""
    notes:
      - There is no build check, because a build would overwrite the files that the dev server is using.
    tags: [node, react, full-stack]
    verified: true

  - id: nuxt
    display_name: Nuxt
    detect:
      language: node
      dependencies: [nuxt]
      files: [nuxt.config.ts, nuxt.config.js]
      supersedes: [vite]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -x node_modules/.bin/nuxt ] || pnpm install
          exec node_modules/.bin/nuxt dev --host 0.0.0.0 --port 3000
        port: 3000
      build:
        command: ""
    tags: [node, vue, full-stack]
    verified: true

  - id: sveltekit
    display_name: SvelteKit
    detect:
      language: node
      dependencies: ["@sveltejs/kit"]
      supersedes: [vite]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -x node_modules/.bin/vite ] || pnpm install
          exec node_modules/.bin/vite dev --port 3000
        port: 3000
      build:
        command: ""
    notes:
      - To publish, build with @sveltejs/adapter-node or @sveltejs/adapter-static.
    tags: [node, svelte, full-stack]
    verified: true

  - id: astro
    display_name: Astro
    detect:
      language: node
      dependencies: [astro]
      files: [astro.config.mjs, astro.config.js, astro.config.ts]
      supersedes: [vite]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -x node_modules/.bin/astro ] || pnpm install
          exec node_modules/.bin/astro dev --port 3000
        port: 3000
      build:
        command: ""
    tags: [node, content]
    verified: true

  - id: vite
    display_name: Vite
    preset: react-vite
    detect:
      language: node
      dependencies: [vite]
      files: [vite.config.ts, vite.config.js, vite.config.mts, vite.config.mjs]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -x node_modules/.bin/vite ] || pnpm install
          exec node_modules/.bin/vite --port 3000
        port: 3000
      build:
        command: node_modules/.bin/vite build
    tags: [node, single-page]
    verified: true

  - id: express
    display_name: Express
    preset: node-express
    detect:
      language: node
      dependencies: [express]
      entry:
        replaces: exec node server.js
        scripts: [dev, start]
        files: [server.js, index.js, app.js, server.mjs, index.mjs, src/server.js, src/index.js, src/app.js]
        pattern: \.listen\(
        becomes: exec node {file}
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -d node_modules/express ] || pnpm install
          exec node server.js
        port: 3000
        restart_after_task: true
      build:
        command: ""
    config_snippets:
      - file: server.js
        note: Listen on process.env.PORT, or set web.port to the port that the server uses.
    notes:
      - If the app does not answer at /, set web.health_path to a route that it has.
    tags: [node, api]
    verified: true

  - id: django
    display_name: Django
    detect:
      language: python
      dependencies: [django]
      entry:
        replaces: manage.py
        files: [manage.py, src/manage.py, backend/manage.py]
        pattern: DJANGO_SETTINGS_MODULE
        becomes: "{file}"
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -f .venv/ready ] && [ -x .venv/bin/python ] || { python3 -m venv --system-site-packages .venv && .venv/bin/pip install -r requirements.txt && touch .venv/ready; }
          exec .venv/bin/python manage.py runserver 0.0.0.0:3000
        port: 3000
      build:
        command: ""
    config_snippets:
      - file: settings.py
        note: If ALLOWED_HOSTS is not empty, add "localhost" to it.
    notes:
      - Migrations are not run for you. Run the migrate command once.
      - To publish, set release.command to a production server, and turn DEBUG off.
    tags: [python, full-stack]
    verified: true

  - id: fastapi
    display_name: FastAPI
    preset: fastapi
    detect:
      language: python
      dependencies: [fastapi]
      entry:
        replaces: main:app
        files: [main.py, app.py, server.py, api.py, app/main.py, src/main.py, backend/main.py]
        pattern: ^(\w+)(?:\s*:\s*[\w.]+)?\s*=\s*(?:fastapi\.)?FastAPI\(
        becomes: "{module}:{name}"
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -f .venv/ready ] && [ -x .venv/bin/python ] || { python3 -m venv --system-site-packages .venv && .venv/bin/pip install -r requirements.txt && touch .venv/ready; }
          exec .venv/bin/python -m uvicorn main:app --reload --host 0.0.0.0 --port 3000
        port: 3000
        health_path: /openapi.json
      build:
        command: ""
    tags: [python, api]
    verified: true

  - id: flask
    display_name: Flask
    detect:
      language: python
      dependencies: [flask]
      entry:
        replaces: --app app
        files: [app.py, main.py, server.py, wsgi.py, app/__init__.py, src/app.py]
        pattern: =\s*(?:flask\.)?Flask\(
        becomes: --app {module}
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -f .venv/ready ] && [ -x .venv/bin/python ] || { python3 -m venv --system-site-packages .venv && .venv/bin/pip install -r requirements.txt && touch .venv/ready; }
          exec .venv/bin/python -m flask --app app run --reload --host 0.0.0.0 --port 3000
        port: 3000
      build:
        command: ""
    notes:
      - Flask's debugger stays off, because it lets visitors of the preview run code.
    tags: [python, full-stack]
    verified: true

  - id: node
    display_name: Node.js
    detect:
      language: node
      last_resort: true
      entry:
        replaces: exec pnpm run dev
        scripts: [dev, start]
    suggested_manifest: |
      version: 1
      web:
        command: |
          [ -d node_modules ] || pnpm install
          exec pnpm run dev
        port: 3000
      build:
        command: ""
    notes:
      - If the script ignores PORT, set web.port to the port that it uses.
    tags: [node]
    verified: true

  - id: static
    display_name: Static site
    detect:
      last_resort: true
      files: [index.html]
    suggested_manifest: |
      version: 1
      web:
        command: exec node /.sandboxd/current/serve.mjs .
        port: 3000
      build:
        command: ""
    notes:
      - Visitors can read every file in the folder but dot files. To serve only a subfolder, name it in place of the last dot.
    tags: [static]
    verified: true
