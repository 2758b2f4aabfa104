#!/usr/bin/env bash
# Runs for as long as the sandbox is awake. What it prints goes to the log of the process "worker".
set -euo pipefail

while true; do
    echo "$(date --iso-8601=seconds) worker is running"
    sleep 30
done
