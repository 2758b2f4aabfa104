# shellcheck shell=bash
# The two halves of an upgrade. The old release opens the journal and, if need be, rolls back; the new one's
# install.sh builds, switches and confirms. So every release must keep the journal's form.
#
# The journal is the folder DATA/upgrade, and exists until the upgrade is confirmed or rolled back:
#   backup     a link to the folder with previous-commit.txt, .env and sandboxd.db
#   images     lines of a tag and the id that it had
#   switching  the services have been touched
#   trial      the new release may have changed the database; while it exists, the API refuses changes

journal() {
    echo "$(data_dir)/upgrade${1:+/$1}"
}

# Git runs as the checkout's owner, whose files and credentials they are.
checkout_git() {
    local become=()
    [[ -O $ROOT ]] || ((EUID != 0)) || become=(runuser --user "$(stat --format %U "$ROOT")" --)
    "${become[@]}" git -C "$ROOT" "$@"
}

# Held until this process and all that it started have ended.
lock_upgrades() {
    exec {UPGRADE_LOCK}<"$(data_dir)"
    flock --nonblock "$UPGRADE_LOCK" || die "an upgrade is running"
}

journal_open() (
    umask 077
    backup=$(data_dir)/backups/$(date +%Y%m%d-%H%M%S) new=$(data_dir)/.upgrade
    rm -rf "$new"
    mkdir -p "${backup%/*}"
    mkdir "$backup" "$new"
    checkout_git rev-parse HEAD >"$backup/previous-commit.txt"
    cp "$ENV_FILE" "$backup/.env"
    ln -s "$backup" "$new/backup"
    docker images --no-trunc --format '{{.Repository}}:{{.Tag}} {{.ID}}' --filter=reference=sandboxd-{server,base,bootstrap} >"$new/images"
    sync --file-system "$new"
    mv "$new" "$(journal)"
)

journal_mark() {
    touch "$(journal "$1")"
    sync "$(journal)"
}

journal_close() {
    mv --no-target-directory "$(journal)" "$(data_dir)/.upgrade"
    sync "$(data_dir)"
    rm -rf "$(data_dir)/.upgrade"
}

# Awake previews go on meanwhile, as the gateway keeps its table.
remove_control_plane() {
    containers_of sandboxd | xargs -r docker stop >/dev/null
    containers_of sandboxd | xargs -r docker rm --force >/dev/null
}

# Traefik restarts only if the release changed its service.
start_control_plane() {
    local services=(sandboxd)
    [[ $(setting SANDBOXD_EDGE traefik) != traefik ]] || services+=(traefik)
    write_certificate_files
    quietly compose up --detach --no-deps "${services[@]}"
    check_api
}

# For install.sh, in place of starting the services.
upgrade_switch() {
    local previous trial
    previous=$(awk '$1 == "sandboxd-server:latest" { print $2 }' "$(journal images)")
    gateway_tidy
    journal_mark switching
    remove_control_plane
    run_on_data "$previous" copy-database "$(readlink "$(journal backup)")/sandboxd.db" </dev/null
    journal_mark trial
    start_control_plane

    say "Trying the new gateway"
    trial=$(gateway_start_trial)
    TRIAL_GATEWAY=$trial check_sandbox
    gateway_hand_over
}

upgrade_confirm() {
    local replaced
    # --rebuild-base leaves the old images with no name, by which alone the rest are found.
    replaced=$(docker images --no-trunc --quiet --filter dangling=true | grep -Fxf <(cut -d' ' -f2 "$(journal images)")) || true
    journal_close
    xargs -r docker rmi <<<"$replaced" >/dev/null 2>&1 || true
    say "Waiting up to $DRAIN_SECONDS s for the old gateway's last requests"
    gateway_tidy
}

put_database_back() {
    local database
    database=$(data_dir)/db/sandboxd.db
    # Removed first, so that even a full disk has room for it.
    rm -f "$database"{,-wal,-shm}
    cp "$(journal backup)/sandboxd.db" "$database"
    sync --file-system "$database"
    rm "$(journal trial)"
    sync "$(journal)"
}

# Safe to run again after it was itself cut short.
upgrade_roll_back() {
    local tag id
    say "Rolling back to $(cut -c1-12 "$(journal backup)/previous-commit.txt")"
    rm -f "$ROOT/.git/index.lock"
    checkout_git reset --quiet --hard "$(<"$(journal backup)/previous-commit.txt")"
    while read -r tag id; do docker tag "$id" "$tag"; done <"$(journal images)"
    if [[ -e $(journal switching) ]]; then
        cat "$(journal backup)/.env" >"$ENV_FILE"
        remove_control_plane
        [[ ! -e $(journal trial) ]] || put_database_back
        start_control_plane
        gateway_tidy
        id=$(containers_of gateway | xargs -r docker inspect --format '{{.Image}}')
        grep -qxF "sandboxd-server:latest $id" "$(journal images)" || gateway_hand_over
        check_health
    fi
    [[ -e $(journal backup)/sandboxd.db ]] || rm -r "$(readlink "$(journal backup)")"
    journal_close
    gateway_tidy
    say "The previous release is running, with its data."
}
