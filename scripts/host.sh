# shellcheck shell=bash
# What sandboxd changes on the host outside Docker, and how to undo it.

BRIDGE=sbxd0
SYSCTL_FILE=/etc/sysctl.d/60-sandboxd.conf
WATCH_LIMITS=(fs.inotify.max_user_instances fs.inotify.max_user_watches fs.epoll.max_user_watches)
NO_WATCH_LIMIT=2147483647
ZRAM_UNIT=/etc/systemd/system/sandboxd-zram.service
ZRAM_LABEL=sandboxd-zram
COMMAND_LINK=/usr/local/bin/sandboxd
CLI_PROGRAM=/usr/local/bin/sbx
CLI_BUNDLE=/usr/local/lib/sandboxd/cli
# The rules that we added, one a line, so that no rule of the operator's is ever removed.
FIREWALL_RECORD=/etc/sandboxd-firewall

prepare_data_dir() {
    local data size
    data=$(data_dir)
    mkdir -p "$data"/{run,traefik,volumes}
    chmod 711 "$data"

    if [[ ! -f $data/volumes.img ]]; then
        if is_btrfs "$data/volumes"; then
            need btrfs btrfs-progs
            btrfs quota enable "$data/volumes"
            return
        fi
        # A mount would hide the homes that are already there.
        if [[ -n $(ls -A "$data/volumes") ]] || ! kernel_has_btrfs || ! { have mkfs.btrfs || have apt-get; }; then
            say "Without btrfs (the kernel module and btrfs-progs), homes are plain folders: slower to copy, with softer limits."
            return
        fi
    fi

    size=$(setting SANDBOXD_VOLUME_GB)
    if ! volume_mount "$data" "${size:-$(df --block-size=1G --output=avail "$data" | awk 'END { print int($1 * 0.8) + 1 }')}G"; then
        die "could not mount $data/volumes.img; does this host allow loop devices? If not, mount any btrfs file system at $data/volumes and delete that file."
    fi
    [[ -z $size ]] || volume_grow "$data" "${size}G"
    volume_mount_at_boot "$data"
}

# The kernel counts file watches by user, and all sandboxes run as one. It also charges them to each sandbox's memory,
# so with these limits out of reach a sandbox runs into its own limit and takes nothing from the others.
lift_watch_limits() {
    local name
    mkdir -p "${SYSCTL_FILE%/*}"
    for name in "${WATCH_LIMITS[@]}"; do
        echo "$NO_WATCH_LIMIT" 2>/dev/null >"/proc/sys/${name//.//}" ||
            say "Could not raise $name, so one sandbox can use it up for all."
        echo "$name = $NO_WATCH_LIMIT" >&3
    done 3>"$SYSCTL_FILE"
}

zram_start() {
    local size start
    size=$(awk '/^MemTotal:/ { print $2 }' /proc/meminfo)
    # Not zramctl, which gives up if udev is busy, as it is at boot.
    start="modprobe zram || true; n=\$(cat /sys/class/zram-control/hot_add); echo ${size}K >/sys/block/zram\$n/disksize"
    start+="; mkswap --label $ZRAM_LABEL /dev/zram\$n; swapon --priority 100 /dev/zram\$n"
    if has_systemd; then
        cat >"$ZRAM_UNIT" <<UNIT
[Unit]
Description=Compressed swap for sleeping sandboxes

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -ec '${start//\$/\$\$}'

[Install]
WantedBy=multi-user.target
UNIT
        systemctl daemon-reload
        systemctl enable "${ZRAM_UNIT##*/}"
        systemctl restart "${ZRAM_UNIT##*/}"
    else
        sh -ec "$start"
    fi
}

has_swap() {
    (($(wc -l </proc/swaps) > 1))
}

# offer_zram yes|no|ask
offer_zram() {
    local answer=$1 offer="This host has no swap. With zram (compressed swap in memory) about twice as many sandboxes can sleep."
    ! has_swap || return 0
    if [[ $answer == ask ]] && ! { [[ -t 2 ]] && read -r -t 60 -p "$offer Add it? [Y/n] " answer </dev/tty; }; then
        say "$offer To add it: ./install.sh --zram"
        return
    fi
    [[ ${answer,,} =~ ^(y|yes|)$ ]] || return 0
    zram_start >/dev/null 2>&1 || true
    has_swap && return
    zram_stop
    say "Could not add zram. On Ubuntu it is in the package linux-modules-extra-$(uname -r)."
}

zram_stop() {
    local device
    if [[ -f $ZRAM_UNIT ]]; then
        systemctl disable --now --quiet "${ZRAM_UNIT##*/}"
        rm "$ZRAM_UNIT"
    fi
    while read -r device _; do
        [[ $device == /dev/zram* && $(swaplabel "$device" 2>&1) == *"$ZRAM_LABEL"* ]] || continue
        swapoff "$device"
        # udev holds it for a moment after that.
        wait_for 30 zramctl --reset "$device" || say "Could not free $device; it is unused, and goes at the next reboot."
    done </proc/swaps
}

ufw_allow() {
    local output
    output=$(LC_ALL=C ufw allow "$@")
    [[ $output != *"Rule added"* ]] || echo "ufw $*" >>"$FIREWALL_RECORD"
}

# firewalld_allow ZONE PORT
firewalld_allow() {
    firewall-cmd --quiet --permanent --zone "$1" --query-port "$2" && return
    firewall-cmd --quiet --zone "$1" --add-port "$2"
    firewall-cmd --quiet --permanent --zone "$1" --add-port "$2"
    echo "firewalld $*" >>"$FIREWALL_RECORD"
}

ufw_is_active() {
    have ufw && [[ $(LC_ALL=C ufw status) == *"Status: active"* ]]
}

firewalld_is_active() {
    have firewall-cmd && firewall-cmd --quiet --state
}

public_ports() {
    [[ $(setting HTTP_BIND 127.0.0.1) != 127.* ]] || return 0
    setting HTTP_PORT 80
    ! tls_is_on || echo "$HTTPS_PORT"
}

# A drop by ufw or firewalld beats an accept in sandboxd's own table.
firewall_open() {
    local port
    firewall_close
    if ufw_is_active; then
        ufw_allow in on "$BRIDGE" to any port "$(setting SANDBOXD_EGRESS_PORT 9100)" proto tcp
        for port in $(public_ports); do ufw_allow "$port/tcp"; done
    elif firewalld_is_active; then
        # Docker puts its bridges in the zone "docker", which accepts everything.
        for port in $(public_ports); do firewalld_allow "$(firewall-cmd --get-default-zone)" "$port/tcp"; done
    fi
}

firewall_close() {
    local rule
    [[ -f $FIREWALL_RECORD ]] || return 0
    while read -ra rule; do
        if [[ ${rule[0]} == ufw ]]; then
            ufw delete allow "${rule[@]:1}"
        else
            firewall-cmd --zone "${rule[1]}" --remove-port "${rule[2]}" &&
                firewall-cmd --permanent --zone "${rule[1]}" --remove-port "${rule[2]}"
        fi >/dev/null </dev/null || say "Could not remove the firewall rule: ${rule[*]}"
    done <"$FIREWALL_RECORD"
    rm "$FIREWALL_RECORD"
}

link_command() {
    [[ -e $COMMAND_LINK && ! -L $COMMAND_LINK ]] || ln --symbolic --force "$ROOT/sandboxd" "$COMMAND_LINK"
}

# sbx brings its own loader and libraries, so the server image's build runs on any host.
install_cli() {
    local staging
    if [[ -e $CLI_PROGRAM && ! -d $CLI_BUNDLE ]]; then
        say "$CLI_PROGRAM is another program, so sandboxd's sbx was not installed"
        return
    fi
    install --directory --mode 755 "${CLI_BUNDLE%/*}"
    staging=$(mktemp --directory "$CLI_BUNDLE.XXXXXX")
    docker run --rm --network none --log-driver none sandboxd-server:latest tar --create "${CLI_PROGRAM#/}" "${CLI_BUNDLE#/}" |
        tar --extract --directory "$staging"
    [[ ! -d $CLI_BUNDLE ]] || mv "$CLI_BUNDLE" "$staging/old"
    mv "$staging$CLI_BUNDLE" "$CLI_BUNDLE"
    mv "$staging$CLI_PROGRAM" "$CLI_PROGRAM"
    rm -rf "$staging"
}

remove_cli() {
    [[ -d $CLI_BUNDLE ]] || return 0
    rm -rf "$CLI_PROGRAM" "$CLI_BUNDLE"
    rmdir --ignore-fail-on-non-empty "${CLI_BUNDLE%/*}"
}

host_restore() {
    remove_cli
    [[ $(readlink "$COMMAND_LINK") != "$ROOT/sandboxd" ]] || rm "$COMMAND_LINK"
    firewall_close
    zram_stop
    rm -f "$SYSCTL_FILE"
}
