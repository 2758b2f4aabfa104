#!/usr/bin/env bash
# Removes sandboxd from this host. See docs/install.md.
set -euo pipefail

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/scripts/common.sh"
source "$ROOT/scripts/compose.sh"
source "$ROOT/scripts/engine.sh"
source "$ROOT/scripts/images.sh"
source "$ROOT/scripts/volume.sh"
source "$ROOT/scripts/host.sh"

usage() {
    cat <<'USAGE'
Usage: ./uninstall.sh [OPTION...]
Removes the services, the sandboxes' containers, their network and the changes to the host.
  --images    also the images
  --data      also the data directory, with every sandbox's files, and .env
  --all       both
  -y, --yes   do not ask before deleting data
USAGE
}

remove_services() {
    local network
    network=$(setting SANDBOXD_NETWORK sandboxd_net)
    # The control plane goes first, or it would bring sandboxes back.
    containers_of | xargs -r docker rm --force >/dev/null
    remove_containers --filter label=sandboxd.managed=true
    ! docker network inspect "$network" >/dev/null 2>&1 || docker network rm "$network" >/dev/null
    ! image_exists sandboxd-server:latest ||
        docker run --rm --network host --userns host --cap-add NET_ADMIN sandboxd-server:latest \
            sh -c 'nft list tables | grep " sandboxd$" | xargs -r -L 1 nft delete'
}

remove_images() {
    local repository
    docker image prune --all --force --filter label=sandboxd.managed=true >/dev/null
    for repository in sandboxd-{'custom-*',layer,clean,server,base,bootstrap}; do
        docker images --format '{{.Repository}}:{{.Tag}}' "$repository" | xargs -r docker rmi >/dev/null
    done
    if [[ -z $(docker images --quiet) ]]; then
        "$(buildkit_client || echo docker)" builder prune --all --force >/dev/null
    else
        say "Docker's build cache is shared with your other images. To empty it: docker builder prune --all"
    fi
}

remove_data() {
    volume_remove "$DATA"
    volume_forget_at_boot "$DATA"
    if [[ -d $DATA ]]; then
        find "$DATA/" -mindepth 1 -delete
        mountpoint -q "$DATA" || rm -d "$DATA"
    fi
    rm -f "$ENV_FILE"
}

images='' data='' confirmed=''
for option; do
    case $option in
    --images) images=1 ;;
    --data) data=1 ;;
    --all) images=1 data=1 ;;
    -y | --yes) confirmed=yes ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && die "unknown option '$option'" ;;
    esac
done
become_root "$@"
DATA=$(data_dir)

if [[ -n $data ]]; then
    data_dir_is_ours "$DATA" || die "$DATA is not a data directory of this sandboxd; nothing was removed"
    if [[ -z $confirmed ]]; then
        say "This deletes $DATA, with every sandbox's files, and $ENV_FILE. Type yes to go on."
        read -r confirmed || true
    fi
    [[ $confirmed == yes ]] || die "not confirmed; nothing was removed"
fi

if have docker; then
    engine_connect
    remove_services
    [[ -z $images ]] || remove_images
fi
host_restore
rm -f "$ROOT/.console-login" "$ENV_FILE".{traefik,mounts.yml}
[[ -z $data ]] || remove_data
# It would go on listing the zram unit and the volume's mount.
! has_systemd || systemctl daemon-reload
if [[ -n $data ]]; then
    say "sandboxd and its data are removed."
else
    say "sandboxd is removed. Its data stays in $DATA, and ./install.sh brings it back."
fi
