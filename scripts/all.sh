# shellcheck shell=bash
# Everything that the scripts at the top of the checkout use.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$ROOT/scripts/compose.sh"
source "$ROOT/scripts/engine.sh"
source "$ROOT/scripts/images.sh"
source "$ROOT/scripts/volume.sh"
source "$ROOT/scripts/host.sh"
source "$ROOT/scripts/settings.sh"
source "$ROOT/scripts/checks.sh"
source "$ROOT/scripts/login.sh"
source "$ROOT/scripts/summary.sh"
source "$ROOT/scripts/backup.sh"
source "$ROOT/scripts/handover.sh"
source "$ROOT/scripts/upgrade.sh"

connect_to_installation() {
    [[ -f $ENV_FILE && -d $(data_dir) ]] || die "sandboxd is not installed from $ROOT; run ./install.sh first"
    engine_connect
    find_compose || die "Docker Compose is missing; run ./install.sh again"
}
