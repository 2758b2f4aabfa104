# shellcheck shell=bash
# The btrfs volume that holds sandboxes' homes: a sparse file beside its mount point, DATA/volumes.

is_btrfs() {
    [[ $(stat --file-system --format %T "$1") == btrfs ]]
}

kernel_has_btrfs() {
    grep -qw btrfs /proc/filesystems || modprobe btrfs 2>/dev/null
}

VOLUME_OPTIONS=loop,noatime,nodev,discard=async

# volume_mount DATA SIZE: makes the file if there is none, and mounts it.
volume_mount() {
    local file=$1/volumes.img folder=$1/volumes
    mountpoint -q "$folder" && return
    need mkfs.btrfs btrfs-progs
    mkdir -p "$folder"
    if [[ ! -f $file ]]; then
        (umask 077 && truncate --size "$2" "$file.new") &&
            quietly mkfs.btrfs --force --label sandboxd "$file.new" &&
            mv "$file.new" "$file" || return
    fi
    mount -t btrfs -o "$VOLUME_OPTIONS" "$file" "$folder" && btrfs quota enable "$folder"
}

# volume_grow DATA SIZE: enlarges the mounted volume. It never shrinks.
volume_grow() {
    truncate --size ">$2" "$1/volumes.img"
    losetup --set-capacity "$(findmnt --noheadings --output SOURCE --mountpoint "$1/volumes")"
    quietly btrfs filesystem resize max "$1/volumes"
}

volume_mount_at_boot() {
    local line="$1/volumes.img $1/volumes btrfs $VOLUME_OPTIONS,nofail,x-systemd.before=docker.service 0 0"
    grep -qsxF "$line" /etc/fstab && return
    volume_forget_at_boot "$1"
    [[ -z $(tail -c 1 /etc/fstab 2>/dev/null) ]] || echo >>/etc/fstab
    echo "$line" >>/etc/fstab
}

volume_forget_at_boot() {
    ! grep -qsF "$1/volumes.img " /etc/fstab || sed -i --follow-symlinks "\|^${1//./\\.}/volumes\.img |d" /etc/fstab
}

# volume_remove DATA: deletes the volume with every home in it.
volume_remove() {
    if [[ -f $1/volumes.img ]] && mountpoint -q "$1/volumes"; then
        umount --lazy "$1/volumes"
    fi
    rm -f "$1"/volumes.img{,.new}
}

# data_propagation DATA: Docker refuses to follow mounts under a folder whose own mount is private.
data_propagation() {
    if [[ $(findmnt --noheadings --output PROPAGATION --target "$1") =~ shared|slave ]]; then
        echo rslave
    else
        echo rprivate
    fi
}

# Whether the folder is missing, empty or laid out by us: the only kinds that we write to or delete.
data_dir_is_ours() {
    [[ ! -e $1 || (-d $1/run && -d $1/traefik) || -z $(find "$1/" -mindepth 1 -maxdepth 1 ! -name lost+found) ]]
}
