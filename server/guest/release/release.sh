#!/bin/sh
# Turns a copy of a workspace into a release: SHELL BUILD STATIC DATA SERVICES SEED, run in the app directory.
# SERVICES is the folder of the production databases, if the app has any. The exit status names the step that failed.
shell=$1 build=$2 static=$3 data=$4 services=$5 seed=$6

# Databases that no release has gone live with carry the file `unserved`, and only those are made anew.
databases_are_new() {
    [ -n "$services" ] && { [ ! -e "$services" ] || [ -e "$services/unserved" ]; }
}

make_databases() {
    rm -rf "$services.new" && { [ ! -e "$services" ] || mv "$services" "$services.new"; } &&
        rm -rf "$services.new" && mkdir "$services.new" && touch "$services.new/unserved" &&
        { [ -z "$seed" ] || cp -a ~/.services/. "$services.new"; } && sync -f "$services.new" &&
        mv "$services.new" "$services"
}

if [ -n "$seed" ] && ! databases_are_new; then exit 13; fi
if databases_are_new; then make_databases || exit 10; fi

# Development data goes before the build, and production data comes only after it.
rm -rf ~/.services && mkdir -p "$DATA_DIR" || exit 10
if [ -n "$data" ]; then rm -rf -- "$data" && mkdir -p -- "$data" || exit 10; fi
if [ -n "$build" ]; then DATA_DIR=$(mktemp -d) "$shell" -lc "$build" || exit 11; fi
if [ -n "$static" ] && [ ! -f "$static/index.html" ]; then exit 12; fi
rm -rf .git ~/.runtimed/checkpoints.git ~/.claude ~/.codex ~/.local/share/opencode ~/.bash_history || exit 10
if [ -n "$data" ]; then rm -rf -- "$data" && ln -s "$DATA_DIR" "./$data" || exit 10; fi
