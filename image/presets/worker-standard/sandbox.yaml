version: 1
workers:
  - name: worker
    command: bash worker.sh
    restart_after_task: true
build:
  command: ""
