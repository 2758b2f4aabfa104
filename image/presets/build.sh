#!/usr/bin/env bash
# Fills /opt/templates with the starters beside this script, dependencies installed. Runs as root in
# the image build. Each one is prepared at the path where it will run, because pnpm, venv and
# Vite's cache all record it.
set -euo pipefail
sources=$(realpath "$(dirname "$0")")
export HOME=/home/sandbox
app=$HOME/workspace/app

install_node_modules() {
    pnpm install --frozen-lockfile --package-import-method copy
    # Only Next.js's own developers read its source maps, which are half of the package.
    find node_modules -path '*/next/dist/*' -name '*.map' -delete
}

# The system's pip serves the environment, which saves each sandbox a copy of 1,000 files.
make_venv() {
    python3 -m venv --system-site-packages --without-pip .venv
    printf '#!/bin/sh\nexec %s -m pip "$@"\n' "$app/.venv/bin/python" | install /dev/stdin .venv/bin/pip
    ln -s pip .venv/bin/pip3
}

# A first run bundles the dependencies and fills Node's compile cache, which is kept per user.
warm_vite() {
    setpriv --reuid 1000 --regid 1000 --clear-groups env NODE_COMPILE_CACHE=node_modules/.cache/node \
        node node_modules/vite/bin/vite.js --port 0 </dev/null &
    timeout 120 sh -c 'until [ -f node_modules/.vite/deps/_metadata.json ]; do sleep 0.2; done'
    kill $!
    wait $! || true
}

mkdir -p /opt/templates "$HOME/workspace"
for source in "$sources"/*-standard; do
    cp --recursive --dereference "$source" "$app"
    cd "$app"
    if [[ -f package.json ]]; then install_node_modules; fi
    if [[ -f requirements.txt ]]; then make_venv; fi
    chown --recursive --no-dereference 1000:1000 .
    if [[ -f vite.config.ts ]]; then warm_vite; fi
    cd /
    mv "$app" "/opt/templates/$(basename "$source")"
done
find "$HOME" -mindepth 1 -delete
