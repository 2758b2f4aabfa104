#!/usr/bin/env bash
# Moves a running installation to another release, or leaves it as it was. See docs/operations.md.
# Everything is in functions, because this file changes while it runs.
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: ./upgrade.sh [OPTION...] [REF]
Upgrades to REF, a branch, tag or commit of the repository that this was cloned from (default: main).
  --check         only say what would change
  --rebuild-base  build the sandbox image afresh, with its packages' latest updates
USAGE
}

parse_options() {
    REF='' CHECK='' GUARD=''
    export REBUILD_BASE=''
    for option; do
        case $option in
        --check) CHECK=1 ;;
        --rebuild-base) REBUILD_BASE=1 ;;
        --guard) GUARD=1 ;;
        -h | --help) usage && exit ;;
        -*) usage >&2 && die "unknown option '$option'" ;;
        *)
            [[ -z $REF ]] || die "give one REF, not '$REF' and '$option'"
            REF=$option
            ;;
        esac
    done
    REF=${REF:-main}
}

find_target() {
    if checkout_git fetch --quiet origin "$REF" 2>/dev/null; then
        checkout_git rev-parse 'FETCH_HEAD^{commit}'
        return
    fi
    checkout_git fetch --quiet origin || die "could not fetch from the repository that $ROOT was cloned from"
    checkout_git rev-parse --quiet --verify "$REF^{commit}" || die "the repository has no branch, tag or commit '$REF'"
}

# report TARGET
report() {
    echo "Installed: $(checkout_git log -1 --format='%h %s')"
    echo "$REF: $(checkout_git log -1 --format='%h %s' "$1")"
    echo "It adds $(checkout_git rev-list --count "HEAD..$1") commits and drops $(checkout_git rev-list --count "$1..HEAD")."
    checkout_git diff --unified=0 HEAD "$1" -- CHANGELOG.md | sed -n '/^+++ /d; s/^+/  /p'
}

# Runs in a session of its own, with this release's code, and waits for the upgrade's last process to end. So the
# rollback happens however the upgrade ends, SIGKILL and a lost terminal included, and no Ctrl-C can cut it short.
guard() {
    echo "Watching the upgrade"
    cat >/dev/null
    if [[ -d $(journal) ]]; then upgrade_roll_back; else gateway_tidy; fi
    exit
}

# switch_to TARGET
switch_to() {
    local log alive guard worker=''
    log=$(data_dir)/backups/upgrade.log
    journal_open
    : >"$log"
    exec {alive}> >(exec setsid bash "$ROOT/upgrade.sh" --guard >>"$log" 2>&1)
    guard=$!
    wait_for 30 test -s "$log" || die "could not start; see $log"

    # shellcheck disable=SC2016
    UPGRADING=1 setsid bash -ec 'source "$0/scripts/all.sh"; checkout_git reset --quiet --hard "$1"; exec bash "$0/install.sh" --no-zram' \
        "$ROOT" "$1" </dev/null &
    worker=$!
    trap 'kill -- "-$worker" 2>/dev/null || true' INT TERM HUP
    wait "$worker" || true
    trap '' INT TERM HUP
    exec {alive}>&-

    tail --pid "$guard" --sleep-interval 0.1 --follow /dev/null
    if [[ ! -d $(journal) ]] && ! grep -q '^Rolling back' "$log"; then
        say "Upgraded to $(checkout_git log -1 --format='%h %s')"
        return
    fi
    sed 1d "$log" >&2
    [[ ! -d $(journal) ]] || die "the upgrade failed, and so did the rollback. Remove its cause, and run ./upgrade.sh again"
    die "the upgrade failed and was rolled back"
}

main() {
    local target
    # shellcheck source=scripts/all.sh
    source "$(dirname "$0")/scripts/all.sh"
    parse_options "$@"
    if [[ -z $CHECK ]]; then
        become_root "$@"
        connect_to_installation
        [[ -z $GUARD ]] || guard
        lock_upgrades
        if [[ -d $(journal) ]]; then
            say "An earlier upgrade was cut short."
            upgrade_roll_back
            die "that upgrade was rolled back; run ./upgrade.sh again to upgrade"
        fi
    fi

    target=$(find_target)
    if [[ $target == "$(checkout_git rev-parse HEAD)" && -z $REBUILD_BASE ]]; then
        echo "Up to date: $(checkout_git log -1 --format='%h %s')"
        return
    fi
    report "$target"
    [[ -z $CHECK ]] || return 0

    [[ -z $(checkout_git status --porcelain --untracked-files=no) ]] || die "$ROOT has changed files; commit or undo them first"
    checkout_git cat-file -e "$target:scripts/upgrade.sh" 2>/dev/null || die "$REF is too old a release to move to"
    api_is_ready 2>/dev/null || die "sandboxd is not running, so nothing could be rolled back to; see: sandboxd doctor"
    switch_to "$target"
    prune_backups
}

main "$@"
