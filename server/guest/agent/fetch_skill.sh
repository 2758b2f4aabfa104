#!/bin/sh
# FOLDER URL REF PATH: makes FOLDER a copy of that folder of a git repository. It appears whole or not at all.
set -eu
mkdir -p "${1%/*}"
# A fetch that was killed leaves its scratch folder.
find "${1%/*}" -maxdepth 1 -name '.fetch.*' -mmin +2 -exec rm -rf {} +
scratch=$(mktemp -d "${1%/*}/.fetch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/files"

export GIT_DIR="$scratch/git" GIT_WORK_TREE="$scratch/files" GIT_TERMINAL_PROMPT=0
git init --quiet --template=
git fetch --quiet --depth 1 -- "$2" "$3"
git read-tree -u --reset "FETCH_HEAD:$4"
[ -f "$scratch/files/SKILL.md" ] || { echo "$2 has no SKILL.md in /$4" >&2 && exit 1; }
# Another thread may have fetched it meanwhile.
mv -T "$scratch/files" "$1" || [ -f "$1/SKILL.md" ]
