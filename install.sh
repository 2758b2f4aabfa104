#!/usr/bin/env bash
# Installs sandboxd, or applies changed settings to an installation. See docs/install.md.
# Everything is in functions, so that a download cut short runs nothing.
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: ./install.sh [OPTION...]
  --domain NAME   serve other machines too, at NAME and its subdomains (default: localhost, this host only)
  --port NUMBER   the HTTP port (default: 80)
  --restore FILE  start from a backup that `sandboxd backup` made
  --layers NAMES  build these layers, separated by commas, before anyone asks for them
  --no-console    serve the API and previews only
  --zram          on a host with no swap, add compressed swap in memory without asking
  --no-zram       leave swap alone without asking
Other settings are in .env. Run it again after changing them.
USAGE
}

refuse() {
    echo "error: $*" >&2
    exit 1
}

parse_options() {
    DOMAIN='' PORT='' RESTORE='' LAYERS='' ZRAM=ask CONSOLE=''
    while (($# > 0)); do
        case $1 in
        --domain=* | --port=* | --restore=* | --layers=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        --domain | --port | --restore | --layers)
            [[ -n ${2:-} ]] || refuse "$1 needs a value"
            case $1 in
            --domain) DOMAIN=$2 ;;
            --port) PORT=$2 ;;
            --restore) RESTORE=$2 ;;
            --layers) LAYERS=$2 ;;
            esac
            shift
            ;;
        --no-console) CONSOLE=0 ;;
        --zram) ZRAM=yes ;;
        --no-zram) ZRAM=no ;;
        -h | --help) usage && exit ;;
        *) usage >&2 && refuse "unknown option '$1'" ;;
        esac
        shift
    done
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Piped from curl there is no checkout yet: get one, and run its installer.
run_from_clone() {
    local folder=${SANDBOXD_SRC:-$HOME/.sandboxd/src}
    if [[ ! -f $folder/install.sh ]]; then
        [[ -n ${SANDBOXD_REPO_URL:-} ]] || refuse "set SANDBOXD_REPO_URL to the git repository to install from"
        if ! command -v git >/dev/null; then
            command -v apt-get >/dev/null || refuse "please install git"
            as_root apt-get -qq update </dev/null
            as_root apt-get -qq install git ca-certificates </dev/null >/dev/null
        fi
        git clone --quiet --branch "${SANDBOXD_REF:-main}" -- "$SANDBOXD_REPO_URL" "$folder"
    elif [[ ! -f $folder/scripts/all.sh ]]; then
        refuse "$folder holds something else; set SANDBOXD_SRC to a new folder"
    elif [[ -n ${SANDBOXD_REF:-} && $(git -C "$folder" rev-parse HEAD) != $(git -C "$folder" rev-parse "$SANDBOXD_REF^{commit}" 2>&1) ]]; then
        refuse "$folder is not at $SANDBOXD_REF; to move it there, run $folder/upgrade.sh $SANDBOXD_REF"
    fi
    echo "Installing from $folder"
    exec bash "$folder/install.sh" "$@" </dev/null
}

step() {
    printf '\n[%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2
}

install_sandboxd() {
    step "Checking Docker"
    [[ -z $RESTORE ]] || restore_settings "$RESTORE"
    [[ -n ${UPGRADING:-} || ! -d $(journal) ]] || die "an upgrade is running or was cut short; in that case, ./upgrade.sh rolls it back"
    apply_options "$DOMAIN" "$PORT" "$CONSOLE"
    [[ -z $LAYERS ]] || set_setting SANDBOXD_LAYERS "$LAYERS"
    need curl curl
    need ss iproute2
    engine_install
    engine_connect
    compose_install

    step "Checking the host"
    check_data_dir
    check_ports
    offer_zram "$ZRAM"

    step "Building the server"
    choose_edge
    check_tls
    build_release_image sandboxd-server "$(server_image_hash)" build_server_image
    check_settings

    step "Building the sandbox image, which takes a few minutes the first time"
    build_release_image sandboxd-base "$(sandbox_image_hash)" build_sandbox_image

    step "Preparing the host"
    prepare_data_dir
    lift_watch_limits
    link_command
    if [[ -n $RESTORE ]]; then
        step "Restoring $RESTORE"
        run_on_data sandboxd-server:latest restore <"$RESTORE"
    fi

    step "Starting"
    if [[ -n ${UPGRADING:-} ]]; then
        upgrade_switch
    else
        firewall_open
        services_up
    fi
    check_health

    step "Trying a sandbox"
    check_sandbox
    [[ -z ${UPGRADING:-} ]] || upgrade_confirm
    install_cli
    remove_old_images
    [[ -z ${UPGRADING:-} ]] || return 0
    await_certificate

    step "sandboxd is running"
    ensure_login
    print_summary
}

main() {
    parse_options "$@"
    [[ $(uname -s) == Linux ]] ||
        refuse "sandboxd needs a Linux kernel. On a Mac, run it in a Linux VM: see \"On a Mac\" in docs/install.md."
    [[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || refuse "sandboxd runs on amd64 and arm64, not on $(uname -m)"

    local here
    here=$(dirname "$0")
    [[ -f $0 && -f $here/scripts/common.sh ]] || run_from_clone "$@"

    # shellcheck source=scripts/all.sh
    source "$here/scripts/all.sh"
    become_root "$@"
    install_sandboxd
}

main "$@"
