version: 1
web:
  # Add a package with .venv/bin/pip install NAME, and list it in requirements.txt.
  command: |
    [ -x .venv/bin/python ] || { python3 -m venv --system-site-packages .venv && .venv/bin/pip install -r requirements.txt; }
    exec .venv/bin/python -m uvicorn main:app --reload --host 0.0.0.0 --port 3000
  port: 3000
  health_path: /health
build:
  command: ""
