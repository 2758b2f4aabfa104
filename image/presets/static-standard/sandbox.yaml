version: 1
web:
  command: exec python3 serve.py
  port: 3000
  health_path: /
build:
  command: ""
