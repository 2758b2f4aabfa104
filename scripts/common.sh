# shellcheck shell=bash
# Helpers for every script. Sourcing this sets ROOT to the checkout.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "error: $*"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# The names of the settings in .env.example that this shell has exported.
exported_settings() {
    compgen -e | grep -Fxf <(sed -nE 's/^#? ?([A-Z_]+)=.*/\1/p' "$ROOT/.env.example") || true
}

# become_root ARGUMENT...: runs this script again under sudo, with what it needs of the environment.
become_root() {
    local name kept=() settings
    ((EUID != 0)) || return 0
    have sudo || die "run this as root"
    for name in PATH SSH_CONNECTION SSL_CERT_FILE DOCKER_HOST NPM_CONFIG_REGISTRY IMAGE_PULL \
        DEBIAN_{IMAGE,MIRROR} {NODE,UV}_IMAGE {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY; do
        [[ -z ${!name:-} ]] || kept+=("$name=${!name}")
    done
    # These may be secrets, and arguments are public.
    settings=$(exported_settings | paste -sd,)
    exec sudo ${settings:+"--preserve-env=$settings"} env "${kept[@]}" bash "$0" "$@"
}

# quietly CMD...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    tail -n 60 <<<"$output" >&2
    return 1
}

# wait_for SECONDS CMD...: repeats the command until it succeeds.
wait_for() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

apt_get() {
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

apt_update() {
    [[ -z ${APT_UPDATED:-} ]] || return 0
    quietly apt_get update || say "Some package lists could not be updated; going on with the others."
    APT_UPDATED=1
}

# apt_install PACKAGE...: installs those that are missing.
apt_install() {
    have apt-get || die "please install: $*"
    (($(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) < $#)) || return 0
    say "Installing Debian packages: $*"
    apt_update
    quietly apt_get install --no-install-recommends "$@"
}

# need COMMAND PACKAGE: installs the package unless the command is there.
need() {
    have "$1" || apt_install "$2"
}

# hash_files PATH...: a short digest of the names and contents of the files under the checkout's paths.
hash_files() {
    (cd "$ROOT" && find "$@" -name node_modules -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum) |
        sha256sum | cut -c1-12
}

# start_daemon PID_FILE LOG_FILE CMD...: runs a command that outlives this script and its terminal.
start_daemon() {
    local pid_file=$1 log=$2
    shift 2
    rm -f "$pid_file"
    # The start time tells this process from a later one that is given the same id.
    # shellcheck disable=SC2016
    setsid --fork sh -c 'echo $$ "$(cut -d" " -f22 /proc/$$/stat)" >"$0"; exec "$@"' "$pid_file" "$@" \
        </dev/null >"$log" 2>&1
    wait_for 10 test -s "$pid_file"
}

daemon_running() {
    local pid started stat
    [[ -s $1 ]] && read -r pid started <"$1" || return 1
    read -ra stat 2>/dev/null <"/proc/$pid/stat" && [[ ${stat[21]} == "$started" && ${stat[2]} != Z ]]
}

daemon_gone() {
    ! daemon_running "$1"
}

stop_daemon() {
    local pid
    if daemon_running "$1"; then
        read -r pid _ <"$1"
        kill "$pid" 2>/dev/null || true
        wait_for 30 daemon_gone "$1" || kill -KILL "$pid"
    fi
    rm -f "$1"
}
