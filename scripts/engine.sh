# shellcheck shell=bash
# Gets Docker and Compose installed and running.

has_systemd() {
    [[ -d /run/systemd/system ]]
}

# apt_offers PACKAGE...: prints those that this release of Debian or Ubuntu has.
apt_offers() {
    local package
    for package; do
        [[ ! $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]] || echo "$package"
    done
}

# apt_install_first WHAT PACKAGE...: Debian, Ubuntu and Docker's own repository name the same thing differently.
apt_install_first() {
    local package=
    if have apt-get; then
        apt_update
        package=$(apt_offers "${@:2}" | sed -n 1p)
    fi
    [[ -n $package ]] || die "please install $1, then run this again"
    apt_install "$package"
}

engine_install() {
    if ! have docker || { ! have dockerd && ! docker version >/dev/null 2>&1; }; then
        apt_install_first Docker docker.io
        have docker || apt_install docker-cli
        # Docker only recommends it, yet starts no container without it where the kernel has AppArmor on.
        ! grep -qs Y /sys/module/apparmor/parameters/enabled || need apparmor_parser apparmor
    fi
    buildkit_client >/dev/null || apt_install_first "Docker's buildx plugin" docker-buildx-plugin docker-buildx
}

compose_install() {
    find_compose && return
    apt_install_first "Docker Compose" docker-compose-plugin docker-compose-v2 docker-compose
    find_compose
}

engine_launch() {
    local log=/var/log/dockerd.log
    say "Starting Docker"
    if has_systemd; then
        quietly systemctl enable --now docker || die "Docker did not start; see: journalctl -u docker"
    elif ! service docker start >/dev/null 2>&1 </dev/null || ! wait_for 20 docker version; then
        have dockerd || die "Docker does not answer at ${DOCKER_HOST:-/var/run/docker.sock}"
        say "No service manager starts Docker here, so run this again after each reboot."
        start_daemon /run/sandboxd-dockerd.pid "$log" dockerd ${DOCKER_HOST:+--host "$DOCKER_HOST"}
    fi
    wait_for 60 docker version || die "Docker did not start: $(tail -n 5 "$log" 2>/dev/null)"
}

# Starts the engine if need be, and checks that it is one that can run sandboxes on this host.
engine_connect() {
    local socket version system security
    socket=${DOCKER_HOST:-unix://$(setting DOCKER_SOCKET /var/run/docker.sock)}
    [[ $socket == unix://* ]] || die "DOCKER_HOST is $socket, but sandboxd must run on the same host as Docker"
    export DOCKER_HOST=$socket
    docker version >/dev/null 2>&1 || engine_launch

    IFS='|' read -r version system security < <(docker info --format '{{.ServerVersion}}|{{.OperatingSystem}}|{{.SecurityOptions}}')
    ((${version%%.*} >= 20)) || die "sandboxd needs Docker 20.10 or later; this is $version"
    [[ $security != *rootless* && $system != *Desktop* ]] ||
        die "sandboxd sets firewall rules on the host, which rootless Docker and Docker Desktop cannot do; use Docker Engine"
}
