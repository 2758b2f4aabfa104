version: 1
web:
  command: |
    [ -d node_modules ] || pnpm install
    NODE_COMPILE_CACHE=node_modules/.cache/node exec node node_modules/vite/bin/vite.js
  port: 3000
  health_path: /
build:
  command: pnpm build
