# shellcheck shell=bash
# Runs Docker Compose on the project's file, and reads and writes its settings.

# shellcheck source=scripts/tls.sh
source "$ROOT/scripts/tls.sh"

export ENV_FILE=$ROOT/.env
COMPOSE_PROJECT=sandboxd
# For `compose run`: Compose 1 would link the container to the running service, and fail.
export SIDE_PROJECT=sandboxd-check
COMPOSE_FILES=(--file "$ROOT/docker-compose.yml")

# setting NAME [DEFAULT]: the value as Compose reads it from the settings file; the last line wins.
setting() {
    local line value=
    if [[ -f $ENV_FILE ]]; then
        while IFS= read -r line || [[ -n $line ]]; do
            [[ ${line#$'\xef\xbb\xbf'} =~ ^[[:space:]]*(export[[:space:]]+)?$1[[:space:]]*=[[:space:]]*(.*)$ ]] || continue
            value=${BASH_REMATCH[2]}
            if [[ $value =~ ^\"([^\"]*)\" || $value =~ ^\'([^\']*)\' ]]; then
                value=${BASH_REMATCH[1]}
            else
                value=${value%%[[:space:]]#*}
                value=${value%"${value##*[![:space:]]}"}
            fi
        done <"$ENV_FILE"
    fi
    printf '%s\n' "${value:-${2:-}}"
}

# set_setting NAME VALUE: leaves one line for the setting, where it or its commented default was.
set_setting() {
    local text
    [[ $(setting "$1") != "$2" ]] || return 0
    text=$(LINE="$1=$2" awk -v name="$1" '
        $0 ~ "^(#|[ \t]*(export[ \t]+)?)" name "[ \t]*=" { if (!done++) print ENVIRON["LINE"]; next }
        { print }
        END { if (!done) print ENVIRON["LINE"] }' "$ENV_FILE")
    printf '%s\n' "$text" >"$ENV_FILE"
}

# Sets COMPOSE to the command, or fails if there is none.
find_compose() {
    if docker compose version >/dev/null 2>&1; then
        COMPOSE=(docker compose)
    else
        have docker-compose && COMPOSE=(docker-compose)
    fi
}

# Prints the settings that say where the engine's socket is.
socket_settings() {
    local socket
    socket=$(realpath "${DOCKER_HOST#unix://}")
    printf '%s\n' "DOCKER_SOCKET=${DOCKER_HOST#unix://}" "DOCKER_SOCKET_DIR=${socket%/*}" "DOCKER_SOCKET_NAME=${socket##*/}"
}

# The control plane checks and watches what sandboxes mount, and a Compose file cannot hold a list from .env.
mount_roots_file() {
    local folder roots volumes=
    IFS=, read -ra roots <<<"$(setting SANDBOXD_MOUNT_ROOTS)"
    for folder in "${roots[@]}"; do
        read -r folder <<<"$folder"
        [[ $folder == /?* && -d $folder ]] || continue
        folder=${folder//\'/\'\'} folder=${folder//\$/\$\$}
        volumes+="{ type: bind, source: '$folder', target: '$folder', read_only: true }, "
    done
    echo "services: { sandboxd: { volumes: [ $volumes] } }"
}

# Compose would prefer an exported setting to the file's, which alone the server reads.
compose() (
    for name in $(exported_settings) SERVER_IMAGE TRAEFIK_IMAGE; do
        unset "$name"
    done
    mount_roots_file >"$ENV_FILE.mounts.yml"
    (umask 077 && traefik_environment >"$ENV_FILE.traefik")
    SETTINGS_DIR=${ENV_FILE%/*} COMPOSE_PROFILES=$(setting SANDBOXD_EDGE traefik) \
        "${COMPOSE[@]}" --project-name "$COMPOSE_PROJECT" --env-file "$ENV_FILE" "${COMPOSE_FILES[@]}" \
        --file "$ENV_FILE.mounts.yml" "$@"
)

# containers_of [SERVICE]: the ids of the project's containers, running or not.
containers_of() {
    docker ps --all --quiet --filter "label=com.docker.compose.project=$COMPOSE_PROJECT" \
        --filter "label=com.docker.compose.service${1:+=$1}"
}

# Starts the services. Compose would leave a Traefik that is no longer wanted holding the HTTP port,
# and would start a new one before the gateway has let go of it.
services_up() {
    write_certificate_files
    [[ $(setting SANDBOXD_EDGE traefik) == traefik ]] || containers_of traefik | xargs -r docker rm --force >/dev/null
    if [[ -n $(containers_of gateway) ]]; then
        quietly compose up --detach gateway
    fi
    quietly compose up --detach
}

remove_containers() {
    docker ps --all --quiet "$@" | xargs -r docker rm --force --volumes >/dev/null
}

data_dir() {
    setting SANDBOXD_DATA_DIR /var/lib/sandboxd
}

operator_token() {
    setting SANDBOXD_API_TOKENS | tr , '\n' | sed -nE 's/^\s*default\s*=\s*(\S+)\s*$/\1/p' | sed -n 1p
}

# local_address HOST:PORT: where this host reaches a listener that is bound there.
local_address() {
    sed -E 's/^(0\.0\.0\.0|\[::\])?:/127.0.0.1:/' <<<"$1"
}

api_address() {
    local_address "$(setting SANDBOXD_API_BIND 127.0.0.1:9090)"
}

# HTTP_BIND, as it is written before a port.
http_bind() {
    setting HTTP_BIND 127.0.0.1 | sed '/:/s/.*/[&]/'
}

edge_address() {
    local_address "$(http_bind):$(setting HTTP_PORT 80)"
}

# public_host NAME: the hostname of `console`, `api` or a preview (s-ID-PORT).
public_host() {
    local domain style tag
    domain=$(setting PREVIEW_DOMAIN localhost) style=$(setting PREVIEW_HOST_STYLE) tag=$(setting PREVIEW_HOST_TAG)
    if [[ $1 == console && -n $(setting CONSOLE_HOST) ]]; then
        setting CONSOLE_HOST
    elif [[ ${style,,} == flat ]]; then
        echo "$1${tag:+--$tag}.$domain"
    elif [[ $1 == console ]]; then
        echo "$1.$domain"
    else
        echo "$1.preview.$domain"
    fi
}

public_url() {
    local scheme=http port
    port=$(setting HTTP_PORT 80)
    ! tls_is_on || scheme=https
    scheme=$(setting PREVIEW_URL_SCHEME $scheme)
    [[ $scheme == http && $port != 80 ]] || port=
    echo "$scheme://$(public_host "$1")${port:+:$port}"
}
