# shellcheck shell=bash
# `sandboxd doctor`: looks at the installation and its host, changes nothing, and says how to fix what it finds.

FAULTS=0

# finding LEVEL TOPIC WHAT [FIX]
finding() {
    printf '%-5s %-12s %s\n' "$1" "$2" "$3"
    [[ -z ${4:-} ]] || printf '%19sFix: %s\n' '' "$4"
    [[ $1 != FAIL ]] || FAULTS=$((FAULTS + 1))
}

examine_engine() {
    local version
    export DOCKER_HOST=${DOCKER_HOST:-unix://$(setting DOCKER_SOCKET /var/run/docker.sock)}
    if ! version=$(timeout 20 docker version --format '{{.Server.Version}}' 2>/dev/null); then
        finding FAIL engine "Docker does not answer at $DOCKER_HOST" "systemctl restart docker; its log is in journalctl -u docker"
        return 1
    fi
    finding ok engine "Docker $version"
    image_exists "$(setting SANDBOXD_IMAGE sandboxd-base:latest)" ||
        finding FAIL engine "the sandbox image is missing" "$ROOT/install.sh builds it"
}

running_container() {
    containers_of "$1" | xargs -r docker inspect --format '{{.State.Status}} {{.Id}}' | sed -n 's/^running //p' | sed -n 1p
}

examine_services() {
    local service reply before=$FAULTS
    [[ ! -d $(journal) ]] || finding FAIL services "an upgrade is running or was cut short" "if none is running, $ROOT/upgrade.sh rolls it back"
    for service in sandboxd gateway $(setting SANDBOXD_EDGE traefik | grep -x traefik); do
        [[ -n $(running_container "$service") ]] ||
            finding FAIL services "$service is not running" "read sandboxd logs $service, then run $ROOT/install.sh"
    done
    if ! api_is_ready 2>/dev/null; then
        reply=$(fetch --max-time 10 "http://$(api_address)/readyz" 2>&1) || true
        finding FAIL services "the API is not ready: $reply" "sandboxd logs sandboxd"
    elif ! through_edge api /healthz --max-time 10 2>/dev/null; then
        finding FAIL services "the edge does not reach the API" "sandboxd logs"
    fi
    ((FAULTS > before)) || finding ok services "the API answers, also through the edge"
}

examine_ports() {
    local reason
    if reason=$(check_ports 2>&1); then
        finding ok ports "no other program holds ours"
    else
        reason=${reason#error: }
        finding FAIL ports "${reason%%; *}" "${reason#*; }"
    fi
}

examine_firewall() {
    local container rules port before=$FAULTS
    container=$(running_container sandboxd)
    if [[ -z $container ]]; then
        finding warn firewall "not checked, as the control plane is not running"
        return
    fi
    docker exec "$container" nft list table inet sandboxd >/dev/null 2>&1 ||
        finding FAIL firewall "the table that isolates sandboxes is missing" "sandboxd logs sandboxd says why it cannot be installed"
    if ufw_is_active; then
        rules=$(LC_ALL=C ufw status)
        for port in "$(setting SANDBOXD_EGRESS_PORT 9100)" $(public_ports); do
            grep -Eq "^([0-9]+,)*$port(,[0-9]+)*(/tcp)? .*ALLOW" <<<"$rules" ||
                finding FAIL firewall "ufw has no rule that lets port $port in" "$ROOT/install.sh adds it"
        done
    elif firewalld_is_active; then
        for port in $(public_ports); do
            firewall-cmd --quiet --query-port "$port/tcp" ||
                finding FAIL firewall "firewalld has no rule that lets port $port in" "$ROOT/install.sh adds it"
        done
    fi
    ((FAULTS > before)) || finding ok firewall "the sandboxes' table is installed"
}

examine_cgroups() {
    local version memory pids cpu
    read -r version memory pids cpu < <(docker info --format '{{.CgroupVersion}} {{.MemoryLimit}} {{.PidsLimit}} {{.CPUCfsQuota}}')
    if [[ "$memory $pids $cpu" == 'true true true' ]]; then
        finding ok cgroups "version $version, with limits on memory, processes and CPU"
    else
        finding FAIL cgroups "some limits do not hold (memory: $memory, processes: $pids, CPU: $cpu)" \
            "boot with cgroup_enable=memory, or with systemd.unified_cgroup_hierarchy=1"
    fi
}

examine_swap() {
    if has_swap; then
        finding ok swap "$(awk '/^SwapTotal:/ { print int($2 / 1024) }' /proc/meminfo) MB"
    else
        finding warn swap "there is none, so paused sandboxes keep all their memory" "$ROOT/install.sh --zram"
    fi
}

examine_watches() {
    local name value
    for name in "${WATCH_LIMITS[@]}"; do
        value=$(<"/proc/sys/${name//.//}")
        if ((value < NO_WATCH_LIMIT)); then
            finding warn watches "$name is $value, which one sandbox can use up for all" \
                "remove other settings of it from /etc/sysctl.conf and /etc/sysctl.d, and run $ROOT/install.sh"
            return
        fi
    done
    finding ok watches "only a sandbox's own memory limits them"
}

# examine_space FOLDER FIX
examine_space() {
    local size free level=ok
    read -r size free < <(df --block-size=1M --output=size,avail "$1" | sed 1d)
    ((free >= 2048 && free * 20 >= size)) || level=warn
    ((free >= 256)) || level=FAIL
    [[ $level != ok ]] || set -- "$1" ''
    finding "$level" disk "$1 has $free MB free of $size" "$2"
}

examine_disk() {
    local data
    data=$(data_dir)
    examine_space "$data" "move backups off the host, and run docker builder prune"
    if is_btrfs "$data/volumes"; then
        examine_space "$data/volumes" "delete sandboxes or snapshots, or raise SANDBOXD_VOLUME_GB and run $ROOT/install.sh"
    elif [[ -f $data/volumes.img ]]; then
        finding FAIL disk "$data/volumes.img is not mounted" "$ROOT/install.sh mounts it"
    else
        finding warn disk "homes are not on btrfs, so disk limits are soft" "back up, and restore on a host with btrfs"
    fi
}

examine_dns() {
    local host addresses
    if [[ $(setting PREVIEW_DOMAIN localhost) == localhost ]]; then
        finding ok DNS "browsers resolve *.localhost themselves"
        return
    fi
    for host in "$(public_host console)" "$(public_host "s-any-$RANDOM")"; do
        addresses=$(timeout 15 getent ahosts "$host" | awk '!seen[$1]++ { print $1 }') || true
        [[ $host != s-any-* ]] || host="*.${host#*.}"
        if [[ -z $addresses ]]; then
            finding FAIL DNS "$host has no address" "add an A record for $host with this host's address"
        elif grep -qwF "$addresses" <<<"$(ip -brief address)"; then
            finding ok DNS "$host leads here"
        else
            finding warn DNS "$host leads to ${addresses//$'\n'/, }, which this host does not have" \
                "correct the record, unless that is a NAT address or a proxy in front"
        fi
    done
}

# examine_certificate HOST FIX
examine_certificate() {
    local reply end days
    if ! reply=$(served_certificate "$1" 2>&1); then
        finding FAIL certificate "$1: $(sed -n 's/^curl: ([0-9]*) //p' <<<"$reply")" "$2"
        return
    fi
    end=$(sed -n 's/^\* *expire date: //p' <<<"$reply")
    days=$((($(date --date "$end" +%s) - $(date +%s)) / 86400))
    if ((days < 14)); then
        finding warn certificate "$1: it expires in $days days" "$2"
    else
        finding ok certificate "$1: trusted, for $days more days"
    fi
}

examine_certificates() {
    local host fix="renew SANDBOXD_TLS_CERT, with its whole chain, and run sandboxd reload" domains
    if ! tls_is_on; then
        if [[ -z $(public_ports) || $(public_url api) == https:* ]]; then
            finding ok certificate "none is needed here"
        else
            finding warn certificate "keys and logins cross the network unencrypted" "follow $ROOT/docs/tls.md"
        fi
        return
    fi
    [[ -n $(setting SANDBOXD_TLS_CERT) ]] || fix="check the settings against $ROOT/docs/tls.md; sandboxd logs traefik has the cause"
    examine_certificate "$(public_host console)" "$fix"
    examine_certificate "$(public_host api)" "$fix"

    domains=$(data_dir)/traefik/domains.yml
    [[ -f $domains ]] || return 0
    # shellcheck disable=SC2016
    while read -r host; do
        served_certificate "$host" >/dev/null 2>&1 ||
            finding warn certificate "an app's domain, $host, has none" "set SANDBOXD_ACME_EMAIL, and have its owner point it at this host"
    done < <(sed -n 's/.*Host(`\(.*\)`).*/\1/p' "$domains")
}

doctor() {
    if examine_engine; then
        examine_services
        examine_ports
        examine_firewall
        examine_cgroups
    fi
    examine_swap
    examine_watches
    examine_disk
    examine_dns
    examine_certificates
    ((FAULTS == 0))
}
