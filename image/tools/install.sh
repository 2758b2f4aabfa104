#!/usr/bin/env bash
# Installs the locked agents and package managers, and links their commands in ./bin.
set -euo pipefail
cd "$(dirname "$0")"

npm ci --ignore-scripts --no-audit --no-fund --cache /tmp/npm-cache
rm -rf node_modules/*-musl node_modules/@*/*-musl node_modules/@openai/codex-linux-*/vendor/*/codex-resources/voice

# OpenCode's plain x64 build needs AVX2, which many virtual CPUs lack.
arch=$(node --print process.arch)
opencode=opencode-linux-$arch
if [[ $arch == x64 ]]; then
    rm -r "node_modules/$opencode"
    opencode+=-baseline
fi

# Puts pnpm's native binary in the place of its launcher.
node node_modules/pnpm/install.js

mkdir bin
link() {
    ln -s "$(realpath -e "$2")" "bin/$1"
}
link opencode "node_modules/$opencode/bin/opencode"
link claude "node_modules/@anthropic-ai/claude-agent-sdk-linux-$arch/claude"
link bun node_modules/@oven/bun-linux-*/bin/bun
link bunx node_modules/@oven/bun-linux-*/bin/bun
for command in claude-agent-acp codex codex-acp pnpm pnpx; do
    link "$command" "node_modules/.bin/$command"
done
