# shellcheck shell=bash
# What the tests need on the host, and how they compile the checkout.

install_build_tools() {
    local packages
    mapfile -t packages <"$ROOT/server/packages.txt"
    apt_install "${packages[@]}" ccache libcmocka-dev
}

# install_node_modules [FOLDER]: the tests' own packages, or those of another folder's lock file.
install_node_modules() {
    local folder=${1:-$ROOT/tests} stamp hash
    stamp=$folder/node_modules/.lock-hash
    have npm || apt_install nodejs npm
    hash=$(cd "$folder" && sha256sum package-lock.json | cut -c1-12)
    [[ -f $stamp && $(<"$stamp") == "$hash" ]] && return
    (cd "$folder" && quietly npm ci --prefer-offline --no-audit --no-fund)
    echo "$hash" >"$stamp"
}

install_engine_tools() {
    need dockerd docker.io
    apt_install btrfs-progs busybox-static curl dnsmasq-base git iproute2 iptables jq nftables openssl pebble rsync sqlite3
    install_node_modules "$ROOT/tests"
}

export SANITIZERS=-Db_sanitize=address,undefined
export UNIT_BUILD=$ROOT/build-unit

# configure FOLDER OPTION...: sets up a build folder. Checkouts share one compiler cache.
configure() {
    local folder=$1
    shift
    export CCACHE_NOHASHDIR=1 CCACHE_BASEDIR=$ROOT
    [[ -f $folder/build.ninja ]] || CC="ccache ${COMPILER:-gcc}" quietly meson setup "$folder" "$ROOT" "$@"
}
