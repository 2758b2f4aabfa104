# shellcheck shell=bash
# Builds the web console once for all checkouts that have the same sources.

# build_console FOLDER
build_console() {
    local source=$STATE/console/source
    [[ ! -d $1 ]] || return 0
    say "Building the console"
    mkdir -p "$source"
    find "$STATE/console" -maxdepth 1 -name 'built-*' -mtime +1 -exec rm -rf {} +
    rsync --archive --checksum --delete --exclude node_modules --exclude dist "$ROOT/console/" "$source/"
    install_node_modules "$source"
    quietly npm --prefix "$source" run build
    mv "$source/dist" "$1"
}

# install_console PREFIX
install_console() {
    local built
    built=$STATE/console/built-$(console_hash)
    [[ -d $built ]] || locked console build_console "$built"
    rsync --archive --checksum --delete --mkpath "$built/" "$1/share/sandboxd/console/"
}
