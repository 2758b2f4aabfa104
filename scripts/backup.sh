# shellcheck shell=bash
# Backups from the host's side; server/backup does the work.

# run_on_data IMAGE ARGUMENT...: runs sandboxd on the data directory, apart from the services.
run_on_data() {
    local data
    data=$(data_dir)
    # With no log, which would keep a copy of the backup. SYS_ADMIN is for btrfs.
    SANDBOXD_SECRETS_KEY=$(setting SANDBOXD_SECRETS_KEY) docker run --rm --interactive --init --log-driver none \
        --network none --userns host --cap-add SYS_ADMIN --security-opt label=disable \
        --volume "$data:$data" --env "SANDBOXD_DATA_DIR=$data" --env SANDBOXD_SECRETS_KEY \
        --volume "$ENV_FILE:/settings.env:ro" --env SANDBOXD_ENV_FILE=/settings.env "$1" sandboxd "${@:2}"
}

backups_kept() {
    local kept
    kept=$(setting SANDBOXD_BACKUPS_KEPT 7)
    [[ $kept =~ ^[1-9][0-9]{0,5}$ ]] || die "SANDBOXD_BACKUPS_KEPT must be a number from 1 up, not '$kept'"
    echo "$kept"
}

# Keeps the newest whole backups, and as many of the databases that upgrades saved.
prune_backups() {
    local kept pattern stamp='[0-9]{8}-[0-9]{6}'
    kept=$(backups_kept)
    for pattern in "$stamp" "sandboxd-$stamp\.tar\.zst"; do
        find "$(data_dir)/backups" -maxdepth 1 -regextype posix-extended -regex ".*/$pattern" |
            sort | head -n "-$kept" | xargs -r -d '\n' rm -r
    done
}

# room_for FILE: how many bytes it may have. A full disk under volumes.img would make every home read-only.
room_for() {
    local size free reserve=0
    read -r size free < <(df --block-size=1 --output=size,avail -- "$1" | tail -n 1)
    [[ $(stat --format %d -- "$1") != $(stat --format %d "$(data_dir)") ]] ||
        reserve=$((size / 20 > 2 ** 31 ? size / 20 : 2 ** 31))
    echo $((free > reserve ? free - reserve : 0))
}

# make_backup [FILE|-]
make_backup() (
    umask 077
    file=${1:-$(data_dir)/backups/sandboxd-$(date +%Y%m%d-%H%M%S).tar.zst}
    [[ ! -d $(journal) ]] || die "an upgrade is under way; back up when it has ended"
    if [[ $file == - ]]; then
        [[ ! -t 1 ]] || die "a backup is not text; send it to a file or a pipe"
        run_on_data sandboxd-server:latest backup </dev/null
        return
    fi
    if [[ -z ${1:-} ]]; then
        mkdir -p "${file%/*}"
        find "${file%/*}" -maxdepth 1 -name '*.partial-????' -mmin +60 -delete
    fi
    [[ ! -e $file ]] || die "$file exists; name a new file"
    partial=$(mktemp -- "$file.partial-XXXX") || die "cannot write $file"
    trap 'rm -f -- "$partial"' EXIT
    room=$(room_for "$partial") status=0
    # The rest is read too, or the container would go on behind our back, holding the lock.
    run_on_data sandboxd-server:latest backup </dev/null | { head --bytes "$room" >"$partial" && cat >/dev/null; } || status=$?
    (($(stat --format %s -- "$partial") < room)) ||
        die "the disk has room for only $((room >> 20)) MB of backup; delete older ones, or name a file on another disk"
    ((status == 0)) || exit "$status"
    sync -- "$partial"
    mv -- "$partial" "$file"
    echo "$file"
    [[ -n ${1:-} ]] || prune_backups
)

# restore_settings FILE: a checkout that has settings keeps them.
restore_settings() {
    local settings
    [[ -f $1 ]] || die "there is no file $1"
    if [[ -f $ENV_FILE ]]; then
        [[ ! -e $(data_dir)/db/sandboxd.db ]] ||
            die "$(data_dir) already holds an installation, which is untouched. ./uninstall.sh --data deletes it."
        say "Keeping $ENV_FILE. The backup's own is printed by: tar --zstd --warning=none -xOf $1 settings.env"
        return
    fi
    need zstd zstd
    settings=$(tar --zstd --extract --to-stdout --occurrence settings.env <"$1" 2>/dev/null) || true
    [[ -n $settings ]] || die "$1 is no backup with settings. If it is one without, copy .env.example to .env first."
    private_file "$ENV_FILE"
    # Those that the installer worked out for the other host go.
    sed -E '/^(DOCKER_SOCKET[A-Z_]*|DATA_PROPAGATION)=/d' <<<"$settings" >"$ENV_FILE"
}
