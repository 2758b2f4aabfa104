version: 1
web:
  # What a build or a killed server left in .next can break the dev server.
  command: |
    [ -d node_modules ] || pnpm install
    rm -rf .next
    NEXT_TELEMETRY_DISABLED=1 exec node node_modules/next/dist/bin/next dev --port 3000
  port: 3000
  health_path: /
  restart_after_task: true
build:
  command: ""
