#!/usr/bin/env bash
# Prints the console's address, the first login and the operator's API key.
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: ./console-login.sh [--reset-password]
Prints the console's address, the first login and the operator's API key.
  --reset-password   give the user admin a new password first, and end that user's logins
USAGE
}

case $* in
'' | --reset-password) ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/scripts/common.sh"
source "$ROOT/scripts/compose.sh"
source "$ROOT/scripts/settings.sh"
source "$ROOT/scripts/checks.sh"
source "$ROOT/scripts/login.sh"

[[ -f $ENV_FILE ]] || die "there is no $ENV_FILE; run ./install.sh first"
[[ -r $ENV_FILE ]] || become_root "$@"
[[ -n $(operator_token) ]] || die "SANDBOXD_API_TOKENS in $ENV_FILE has no default= entry; ./install.sh adds one"

(($# == 0)) || reset_password
print_login
echo "  API key   $(operator_token)"
