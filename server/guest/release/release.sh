#!/bin/sh
# Turns a copy of a workspace into a release: SHELL BUILD STATIC DATA MIGRATION, run in the app directory.
# The exit status names the step that failed.
shell=$1 build=$2 static=$3 data=$4 migration=$5

# Development data goes before the build, and production data comes only after it.
if [ -n "$data" ]; then rm -rf -- "$data" && mkdir -p -- "$data" || exit 10; fi
if [ -n "$build" ]; then DATA_DIR=$(mktemp -d) "$shell" -lc "$build" || exit 11; fi
if [ -n "$static" ] && [ ! -f "$static/index.html" ]; then exit 12; fi
rm -rf .git ~/.runtimed/checkpoints.git ~/.claude ~/.codex ~/.local/share/opencode ~/.bash_history || exit 10
if [ -n "$data" ]; then rm -rf -- "$data" && ln -s "$DATA_DIR" "./$data" || exit 10; fi
if [ -n "$migration" ]; then "$shell" -lc "$migration" || exit 13; fi
