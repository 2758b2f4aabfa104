# shellcheck shell=bash
# The virtual machine's disk. Emulation is slow, so all that can be is done here, before it boots.
# These functions mount, so they run in mount and process namespaces of their own.

MOUNT=$STATE/root
CHECKOUT=/opt/sandboxd

mount_disk() {
    mkdir -p "$MOUNT"
    mount -o loop,noatime "$1" "$MOUNT"
}

mount_kernel_folders() {
    mount -t proc proc "$MOUNT/proc"
    mount --rbind /sys "$MOUNT/sys"
    mount --rbind /dev "$MOUNT/dev"
    mount -t tmpfs tmpfs "$MOUNT/run"
}

# on_disk LINE: runs a shell line in the disk's root, with the checkout's functions.
on_disk() {
    chroot "$MOUNT" env -i HOME=/root PATH=/usr/sbin:/usr/bin bash -euo pipefail -c "source $CHECKOUT/scripts/all.sh; $1"
}

copy_checkout() {
    git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
        rsync --archive --mkpath --from0 --files-from=- --ignore-missing-args "$ROOT" "$MOUNT$CHECKOUT"
}

# make_debian FILE: a server with ufw and AppArmor, and the Docker and Compose that the installer chooses.
make_debian() {
    rm -f "$1.new"
    truncate --size 16G "$1.new"
    mkfs.ext4 -q "$1.new"
    mount_disk "$1.new"
    mkdir -p "$MOUNT/etc/dpkg/dpkg.cfg.d"
    printf '%s\n' force-unsafe-io 'path-exclude /usr/share/'{doc,locale,man}'/*' >"$MOUNT/etc/dpkg/dpkg.cfg.d/slim"
    quietly debootstrap --variant=minbase "$VM_DEBIAN" "$MOUNT" "$(debian_source Debian)"
    mount_kernel_folders
    apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date >"$MOUNT/etc/apt/apt.conf.d/dates"
    install /dev/stdin "$MOUNT/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
    copy_checkout
    on_disk 'apt_install apparmor btrfs-progs ca-certificates curl dbus git iproute2 linux-image-cloud-amd64 \
        openssh-server procps systemd-sysv udev ufw zstd; engine_install; compose_install'
    rm -r "${MOUNT:?}$CHECKOUT"
    # Profiles for desktop programs take minutes to compile at each boot.
    find "$MOUNT/etc/apparmor.d" -maxdepth 1 -type f -delete
    mv "$1.new" "$1"
}

configure_host() {
    rm -f "$STATE"/key{,.pub}
    ssh-keygen -q -t ed25519 -N '' -f "$STATE/key"
    install -D --mode 600 "$STATE/key.pub" "$MOUNT/root/.ssh/authorized_keys"
    printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' >"$MOUNT/etc/systemd/network/eth0.network"
    echo '/dev/vda / ext4 noatime 0 0' >"$MOUNT/etc/fstab"
    : >"$MOUNT/etc/resolv.conf"
    echo "${VM_DAEMON_JSON:-"{}"}" | install -D --mode 644 /dev/stdin "$MOUNT/etc/docker/daemon.json"
    cp --dereference "$MOUNT"/{vmlinuz,initrd.img} "$STATE"
    copy_checkout
    on_disk "systemctl --quiet enable systemd-networkd
        systemctl --quiet mask {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim}.timer systemd-networkd-wait-online
        cd $CHECKOUT; git config --global user.name test; git config --global user.email test@localhost
        git init --quiet --initial-branch main; git add --all; git commit --quiet --message checkout
        git clone --quiet . /opt/releases; git remote add origin /opt/releases
        cd /opt/releases; echo >>server/packages.txt; git commit --quiet --all --message 'The next release'"
}

# make_tree FOLDER: the files of every image. Its starter is busybox's web server.
make_tree() {
    local starter=$1/opt/templates/react-standard tools=(/usr/bin/{bash,tar,xargs} /usr/sbin/nft)
    mkdir -p "$1"/{bin,etc,usr/local,var/tmp} "$starter"
    cp --archive "$PROGRAMS/." "$1/usr/local"
    cp "$STATE/traefik/bin/traefik" "$1/usr/local/bin"
    ldd "$PROGRAMS"/bin/sandboxd* "${tools[@]}" | grep -oP '(?<=\s)/\S+(?= \(0x)' | sort -u |
        xargs cp --parents --target-directory "$1" "${tools[@]}" /bin/busybox /etc/{group,passwd,protocols} /usr/lib/ssl/cert.pem
    chroot "$1" /bin/busybox --install -s /bin
    ln -sf /usr/bin/bash "$1/bin/sh"
    echo served >"$starter/index.html"
    printf 'version: 1\nweb:\n  command: httpd -f -p 3000\n  port: 3000\n' >"$starter/sandbox.yaml"
}

# Gives the disk's own engine the images that install.sh would otherwise build.
build_images() {
    make_tree "$MOUNT/run/image/tree"
    # shellcheck disable=SC2016
    on_disk 'containerd >/run/containerd.log 2>&1 &
        wait_for 60 ctr version
        dockerd --bridge none --iptables=false --ip6tables=false --ip-forward=false >/run/dockerd.log 2>&1 &
        wait_for 120 docker version || die "$(tail /run/dockerd.log)"
        build() { printf "FROM scratch\nCOPY tree /\n%s\n" "$2" >/run/image/Dockerfile && docker_build "$1" /run/image; }
        build sandboxd-bootstrap:traefik-v3.7 "ENTRYPOINT [\"traefik\"]"
        rm /run/image/tree/usr/local/bin/traefik
        build "sandboxd-base:$(sandbox_image_hash)" ""
        build "sandboxd-server:$(server_image_hash)" ""
        kill %2; wait %2; kill %1; wait %1'
}

# make_disk BASE FILE
make_disk() {
    cp --sparse=always "$1" "$2"
    mount_disk "$2"
    mount_kernel_folders
    configure_host
    build_images
}
