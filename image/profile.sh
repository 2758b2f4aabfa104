# shellcheck shell=sh
# /etc/profile resets PATH, which would hide the programs installed in the home from login shells.
export PATH="$HOME/.local/bin:$HOME/.local/share/pnpm/bin:$HOME/.bun/bin:$PATH"
