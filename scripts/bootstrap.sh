# shellcheck shell=bash
# Base images made from the host's package sources, for when no container registry answers.
# Each bootstrap_NAME TAG FOLDER makes one image, with an empty folder to work in.

# debian_source LABEL: the host's mirror of that Debian archive, if it has one.
debian_source() {
    have apt-get || return 0
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

bootstrap_debian() {
    local tag=$1 tree=$2/root mirror=${DEBIAN_MIRROR:-$(debian_source Debian)} security
    need debootstrap debootstrap
    [[ -f /usr/share/keyrings/debian-archive-keyring.gpg ]] || apt_install debian-archive-keyring

    mkdir -p "$tree/etc/dpkg/dpkg.cfg.d"
    printf '%s\n' force-unsafe-io 'path-exclude /usr/share/'{doc,info,locale,man}'/*' \
        'path-include /usr/share/doc/*/copyright' 'path-include /usr/share/man/man?' \
        >"$tree/etc/dpkg/dpkg.cfg.d/slim"
    # Its own mount namespace, so that an interrupted run leaves no /proc mounted in the folder.
    quietly unshare --mount debootstrap --variant=minbase bookworm "$tree" ${mirror:+"$mirror"}

    security=$(debian_source Debian-Security)
    [[ -z $security ]] || echo "deb $security bookworm-security main" >>"$tree/etc/apt/sources.list"
    cat >"$tree/etc/apt/apt.conf.d/slim" <<'CONF'
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };
CONF
    printf '#!/bin/sh\nexit 101\n' >"$tree/usr/sbin/policy-rc.d"
    chmod +x "$tree/usr/sbin/policy-rc.d"
    rm -rf "$tree"/var/cache/apt/{archives/*.deb,*.bin} "$tree"/var/lib/apt/lists/* "$tree"/usr/share/{info,locale}/*
    : >"$tree/etc/resolv.conf"
    tar -C "$tree" -c . | docker import --change 'CMD ["bash"]' - "$tag" >/dev/null
}

# conda_unpack FOLDER FINAL_PATH SPEC: installs a conda-forge package to be run from another path.
conda_unpack() {
    quietly micromamba create --yes --quiet --always-copy --prefix "$1" --relocate-prefix "$2" \
        --override-channels --channel conda-forge "$3"
    rm -rf "$1"/{conda-meta,share/{doc,man}}
    find "$1" -name '*.a' -delete
}

bootstrap_node() {
    have micromamba || die "no registry offers the Node.js image, and Debian's Node.js is too old for the agents." \
        "Install micromamba to take it from conda-forge, or set NODE_IMAGE to a Debian 12 image with Node.js 22 or later."
    conda_unpack "$2/node" /opt/node nodejs=24
    cat >"$2/Dockerfile" <<DOCKERFILE
FROM $(base_image debian)
COPY node /opt/node
RUN ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin
DOCKERFILE
    docker_build "$1" "$2"
}

# Laid out like uv's own image, with the commands at the top. Empty where uv cannot be had.
bootstrap_uv() {
    if have micromamba; then
        conda_unpack "$2/conda" /opt/uv/conda uv
        ln -s conda/bin/uv conda/bin/uvx "$2"
    else
        say "Sandboxes will have pip but not uv, which neither a registry nor micromamba can supply."
    fi
    tar -C "$2" -c . | docker import - "$1" >/dev/null
}

bootstrap_traefik() {
    conda_unpack "$2/conda" /opt/traefik traefik=3.7
    cat >"$2/Dockerfile" <<DOCKERFILE
FROM $(base_image debian)
COPY conda/bin/traefik /usr/local/bin/
ENTRYPOINT ["traefik"]
DOCKERFILE
    docker_build "$1" "$2"
}
