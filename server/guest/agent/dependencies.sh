#!/bin/sh
# Brings what is installed in line with the lists, by the tool that installed it, and changes no list.
# $1 is "node", "python" or both. What was never installed is left to the app's own command.
set -eu

install_node() {
    if [ -e node_modules/.modules.yaml ]; then
        if [ -e pnpm-lock.yaml ]; then lock=--frozen-lockfile; else lock=--no-lockfile; fi
        pnpm install --prefer-offline $lock
    elif [ -e node_modules/.package-lock.json ]; then
        npm install --prefer-offline --no-save --no-audit --no-fund
    elif [ -e node_modules/.yarn-integrity ]; then
        npx --yes yarn@1 install --pure-lockfile
    elif [ -e node_modules/.yarn-state.yml ]; then
        YARN_NODE_LINKER=node-modules npx --yes --package @yarnpkg/cli-dist yarn install --immutable
    elif [ -e bun.lock ] || [ -e bun.lockb ]; then
        bun install --no-save
    fi
}

case $1 in *node*)
    if [ -e package.json ] && [ -d node_modules ]; then install_node; fi ;;
esac
case $1 in *python*)
    if [ -e requirements.txt ] && [ -x .venv/bin/pip ]; then .venv/bin/pip install -r requirements.txt; fi ;;
esac
