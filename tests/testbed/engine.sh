# shellcheck shell=bash
# A Docker engine of our own in a closed network namespace.

STATE=${STACK_DIR:-/var/tmp/sandboxd-stack}
NETNS=${STATE##*/}
PACKAGE_PROXY=http://127.0.0.1:3128
# For the layers that the server builds. Images may be built for another checkout at the same time.
export LAYER_PROXY=http://127.0.0.1:3129
export DOCKER_HOST=unix://$STATE/socket/docker.sock

# locked NAME CMD...: runs the command under a lock, which no daemon that it starts inherits.
locked() {
    local lock
    exec {lock}>"$STATE/$1.lock"
    flock --nonblock "$lock" || { say "Waiting for the $1 lock" && flock "$lock"; }
    (
        exec {lock}>&-
        "${@:2}"
    )
    exec {lock}>&-
}

inside() {
    nsenter --net="/run/netns/$NETNS" "$@"
}

namespace_exists() {
    nsenter --net="/run/netns/$1" true 2>/dev/null
}

namespace_remove() {
    [[ ! -e /run/netns/$1 ]] || ip netns delete "$1"
}

namespace_add() {
    namespace_remove "$1"
    ip netns add "$1"
    ip -n "$1" link set lo up
    # Chromium drops its requests when an address appears, as one would with every container's link.
    nsenter --net="/run/netns/$1" sh -c 'echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode'
}

# unmount_under FOLDER: detaches every mount at or below the folder.
unmount_under() {
    findmnt --list --noheadings --output TARGET | awk -v top="$1/" 'index($0 "/", top) == 1' | sort -r |
        xargs -r -d '\n' -n 1 umount --lazy
}

# The host's containerd would start containers in the host's network, so the engine gets its own.
engine_start() {
    local enter=(nsenter --net="/run/netns/$NETNS")
    mkdir -p "$STATE/socket"
    if ! daemon_running "$STATE/containerd.pid"; then
        stop_daemon "$STATE/dockerd.pid"
        printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >"$STATE/containerd.toml"
        start_daemon "$STATE/containerd.pid" "$STATE/containerd.log" "${enter[@]}" containerd \
            --config "$STATE/containerd.toml" --root "$STATE/containerd" --state "$STATE/exec/containerd" \
            --address "$STATE/exec/containerd.sock"
        wait_for 30 ctr --address "$STATE/exec/containerd.sock" version
    fi
    if ! daemon_running "$STATE/dockerd.pid"; then
        rm -f "$STATE/exec/docker.pid"
        echo '{}' >"$STATE/daemon.json"
        [[ $IMAGE_PULL == never ]] || enter+=(env "HTTPS_PROXY=$PACKAGE_PROXY")
        start_daemon "$STATE/dockerd.pid" "$STATE/dockerd.log" "${enter[@]}" dockerd \
            --config-file "$STATE/daemon.json" --containerd "$STATE/exec/containerd.sock" \
            --data-root "$STATE/docker" --exec-root "$STATE/exec" --pidfile "$STATE/exec/docker.pid" \
            --host "$DOCKER_HOST" --live-restore
        wait_for 90 docker version || die "Docker did not start: $(tail -n 5 "$STATE/dockerd.log")"
    fi
}

engine_stop() {
    stop_daemon "$STATE/dockerd.pid"
    stop_daemon "$STATE/containerd.pid"
    unmount_under "$STATE/exec"
    unmount_under "$STATE/docker"
    rm -rf "$STATE/exec"
}

# With micromamba every base image can be made from packages, and no container registry is asked.
if have micromamba; then
    IMAGE_PULL=never
else
    IMAGE_PULL=missing
fi

# The URLs of the host's package sources.
package_sources() {
    [[ $IMAGE_PULL == never ]] || { echo any && return; }
    debian_source Debian
    debian_source Debian-Security
    npm config get registry
    micromamba info --json | jq -r '.channels[]'
}

# with_package_proxy NAMESPACE_FILE CMD...: while the command runs, that namespace can reach the package sources.
with_package_proxy() (
    namespace=$1 proxy=$STATE/proxy-$(stat --dereference --format %i "$1")-${PACKAGE_PROXY##*:}
    shift
    mapfile -t sources < <(package_sources)
    stop_daemon "$proxy.pid"
    trap 'stop_daemon "$proxy.pid"; rm "$proxy.log"' EXIT
    start_daemon "$proxy.pid" "$proxy.log" \
        node "$ROOT/tests/testbed/package-proxy.mjs" "$namespace" "${PACKAGE_PROXY##*:}" "${sources[@]}"
    wait_for 30 grep -q listening "$proxy.log" || die "the package proxy did not start: $(<"$proxy.log")"
    "$@"
)
