# shellcheck shell=bash
# Finds the base images and builds ours. IMAGE_PULL=never leaves container registries alone;
# BUILD_PROXY names an HTTP proxy for build steps only.

# shellcheck source=scripts/bootstrap.sh
source "$ROOT/scripts/bootstrap.sh"

declare -A UPSTREAM_IMAGES=(
    [debian]=${DEBIAN_IMAGE:-debian:12-slim}
    [node]=${NODE_IMAGE:-node:24-bookworm-slim}
    [traefik]=traefik:v3.7
    [uv]=${UV_IMAGE:-ghcr.io/astral-sh/uv:0.9}
)

image_exists() {
    docker image inspect --format . "$1" >/dev/null 2>&1
}

# base_image NAME: prints a local image for that base: the upstream one, or else one made here.
# Prints nothing for a Traefik that cannot be had, since sandboxd can do without.
base_image() {
    local name=$1 upstream=${UPSTREAM_IMAGES[$1]} made image
    made=${upstream##*/}
    made=sandboxd-bootstrap:${made//[:@]/-}
    if [[ ${IMAGE_PULL:-} != never ]] && ! image_exists "$upstream" && { [[ -n ${REBUILD_BASE:-} ]] || ! image_exists "$made"; }; then
        say "Pulling $upstream"
        if quietly docker pull --quiet "$upstream"; then
            # Under our own name, uninstall.sh can tell it from an image that the host already had.
            docker tag "$upstream" "$made"
            docker rmi "$upstream" >/dev/null
        fi
    fi
    for image in "$upstream" "$made"; do
        image_exists "$image" && echo "$image" && return
    done
    [[ $name != traefik ]] || have micromamba || return 0

    say "Making the $name image from this host's package sources"
    (
        folder=$(mktemp -d /var/tmp/sandboxd-bootstrap.XXXXXX)
        trap 'rm -rf "$folder"' EXIT
        "bootstrap_$name" "$made" "$folder"
    ) >&2
    echo "$made"
}

# Prints a Docker client that can drive BuildKit: from version 23 that takes the buildx plugin.
buildkit_client() {
    local client
    while read -r client; do
        if [[ $("$client" --version) =~ version\ (19|20)\. ]] || "$client" buildx version >/dev/null 2>&1; then
            echo "$client"
            return
        fi
    done < <(type -ap docker)
    return 1
}

host_ca_bundle() {
    local file
    for file in "${SSL_CERT_FILE:-}" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem; do
        [[ -s $file ]] && echo "$file" && return
    done
    die "this host has no certificate authorities; install ca-certificates or set SSL_CERT_FILE"
}

# What a build step needs to fetch packages the way the host does.
build_environment() {
    local registry=${NPM_CONFIG_REGISTRY:-}
    if [[ -z $registry ]] && have npm; then
        registry=$(npm config get registry)
    fi
    printf 'export %s=/run/secrets/ca\n' NODE_EXTRA_CA_CERTS SSL_CERT_FILE PIP_CERT
    [[ -z $registry ]] || printf 'export %s=%q\n' npm_config_registry "$registry" pnpm_config_registry "$registry"
}

# docker_build TAG CONTEXT [OPTION...]: names each step as it starts; shows the rest on failure.
docker_build() (
    tag=$1 context=$2
    shift 2
    client=$(buildkit_client) || die "Docker cannot build images without its buildx plugin; please install it"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    build_environment >"$scratch/env"
    [[ -z ${BUILD_PROXY:-} ]] || export http_proxy=$BUILD_PROXY https_proxy=$BUILD_PROXY
    for name in {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY; do
        [[ -z ${!name:-} ]] || set -- "$@" --build-arg "$name"
    done
    DOCKER_BUILDKIT=1 "$client" build --network host --progress plain --tag "$tag" \
        --secret "id=env,src=$scratch/env" --secret "id=ca,src=$(host_ca_bundle)" "$@" "$context" 2>&1 </dev/null |
        tee "$scratch/log" | awk '/^#[0-9]+ \[.*\] RUN/ && !seen[$1]++ {
            $1 = ""; gsub(/--mount=[^ ]* /, ""); print " " substr($0, 1, 90); fflush() }' >&2 && exit
    tail -n 40 "$scratch/log" >&2
    die "could not build $tag"
)

sandbox_image_hash() {
    hash_files image/{Dockerfile,databases.sh,presets,profile.sh,skel,tools}
}

# Of what goes into the console's files. The API's types, which are generated, do not.
console_hash() {
    hash_files console/{index.html,package-lock.json,vite.config.ts,public,src,client/src} -name schema.ts -o
}

server_image_hash() {
    echo "$(hash_files meson.build meson_options.txt image server)$(console_hash)"
}

build_sandbox_image() {
    local node uv
    node=$(base_image node)
    uv=$(base_image uv)
    say "Building $1"
    docker_build "$1" "$ROOT/image" --build-arg "NODE_IMAGE=$node" --build-arg "UV_IMAGE=$uv" ${REBUILD_BASE:+--no-cache}
}

# build_server_image TAG [OPTION...]
build_server_image() {
    local tag=$1 debian node commit
    shift
    debian=$(base_image debian)
    node=$(base_image node)
    commit=$(git -C "$ROOT" -c safe.directory="$ROOT" rev-parse --short HEAD 2>/dev/null) || commit=unknown
    say "Building $tag"
    docker_build "$tag" "$ROOT" --file "$ROOT/server/Dockerfile" \
        --build-arg "DEBIAN_IMAGE=$debian" --build-arg "NODE_IMAGE=$node" --build-arg "COMMIT=$commit" "$@"
}

# build_release_image REPOSITORY HASH BUILDER: makes REPOSITORY:latest the image of these sources.
build_release_image() {
    if image_exists "$1:$2" && [[ -z ${REBUILD_BASE:-} || $1 != sandboxd-base ]]; then
        say "$1 is up to date"
    else
        "$3" "$1:$2"
    fi
    docker tag "$1:$2" "$1:latest"
}

# Docker keeps those that a container still uses.
remove_old_images() {
    local repository
    for repository in sandboxd-server sandboxd-base; do
        docker images --no-trunc --format '{{.ID}} {{.Repository}}:{{.Tag}}' "$repository" |
            awk -v current="$(docker image inspect --format '{{.Id}}' "$repository:latest")" \
                '$1 != current && $2 ~ /:[0-9a-f]+$/ { print $2 }' | xargs -r docker rmi >/dev/null 2>&1 || true
    done
}
