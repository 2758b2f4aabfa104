#!/usr/bin/env bash
# Prints the console's address and the operator's API key.
set -euo pipefail

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/scripts/common.sh"
source "$ROOT/scripts/compose.sh"

[[ -f $ENV_FILE ]] || die "there is no $ENV_FILE; run ./install.sh first"
[[ -r $ENV_FILE ]] || become_root "$@"
[[ -n $(operator_token) ]] || die "SANDBOXD_API_TOKENS in $ENV_FILE has no default= entry; ./install.sh adds one"

echo "Console   $(public_url console)"
echo "API key   $(operator_token)"
