version: 1
web:
  command: |
    [ -d node_modules ] || pnpm install
    PORT=3000 exec node server.js
  port: 3000
  health_path: /health
  restart_after_task: true
build:
  command: ""
