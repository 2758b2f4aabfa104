#!/bin/sh
# Checkpoints of the working directory, in the repository of their own that GIT_DIR names. A checkpoint is a
# tree with a ref, NAME-before or NAME-after. The index stays between runs, so only changed files are read.
# One run at a time.
set -eu
refs=$GIT_DIR/refs/tasks
# NAME lists paths that were not changed by that task alone, each ended by a NUL.
edits=$GIT_DIR/edits
# Exists while the index may hold files that are ignored by now.
stale=$GIT_DIR/index-is-stale
EXIT_CONFLICT=3
EXIT_MISSING=4

create_repository() {
    git init --quiet --template=
    git config core.looseCompression 1
    git config core.fsync none
    git config core.excludesFile .git/info/exclude
    git config index.skipHash true
    mkdir -p "$GIT_DIR/info"
    printf '%s\n' node_modules/ .pnpm-store/ .venv/ __pycache__/ .next/ .svelte-kit/ .turbo/ .vite/ >"$GIT_DIR/info/exclude"
    # Files come back byte for byte, whatever the project's .gitattributes say.
    echo '* -text -ident -filter -working-tree-encoding' >"$GIT_DIR/info/attributes"
    mkdir -p "$refs"
}

# Git takes a folder with a .git of its own for a submodule, unless the index has an entry below it.
enter_nested_repositories() {
    git ls-files --stage | awk -F '\t' '/^160000/ { print $2 }' | git update-index --force-remove --stdin
    empty=$(git hash-object -w /dev/null)
    for _ in 1 2 3 4; do
        git ls-files --others --exclude-standard |
            sed -n -E "s|^(.*/)(\"?)\$|100644 $empty\t\1.nested\2|p" | git update-index --index-info
    done
    git add --all --ignore-errors 2>/dev/null
}

# Sets $tree to the files as they are now.
snapshot() {
    [ -d "$refs" ] || create_repository
    [ ! -e "$GIT_DIR/index.lock" ] || rm "$GIT_DIR/index.lock"
    if ! { added=$(git add --all --verbose --ignore-errors 2>"$GIT_DIR/warnings") && [ ! -s "$GIT_DIR/warnings" ]; }; then
        git ls-files >/dev/null 2>&1 || rm "$GIT_DIR/index"
        # Status 1 means that a file was unreadable and left out.
        enter_nested_repositories || [ $? = 1 ]
    fi
    case $added in *".gitignore'"*) : >"$stale" ;; esac
    tree=$(git write-tree)
}

# Prints the files that were recorded once and are ignored now, unless the user's repository tracks them.
ignored_entries() {
    git ls-files --cached --ignored --exclude-standard >"$GIT_DIR/ignored-paths"
    [ -s "$GIT_DIR/ignored-paths" ] || return 0
    git --git-dir=.git -c core.fsmonitor= -c core.quotePath=true ls-files >"$GIT_DIR/tracked-paths" 2>/dev/null || true
    grep -Fvxf "$GIT_DIR/tracked-paths" "$GIT_DIR/ignored-paths" || [ $? = 1 ]
}

# Sets $found to a checkpoint's tree, or to nothing.
find_ref() {
    found=
    [ ! -s "$refs/$1" ] || read -r found <"$refs/$1"
}

require_ref() {
    find_ref "$1"
    [ -n "$found" ] || exit $EXIT_MISSING
}

changed_paths() {
    git diff-tree -r --name-only "$1" "$2"
}

# Prints the changes' names, oldest first.
# shellcheck disable=SC2012 # the names are ours
names() {
    ls -tr "$refs" | sed -n 's/-before$//p'
}

# A task that ran alongside this one must still know which paths they shared.
drop() {
    mkdir -p "$edits"
    for other in "$refs"/*-before; do
        [ "$other" != "$refs/$1-before" ] || continue
        # shellcheck disable=SC3013 # every sh has -nt
        [ "$refs/$1-after" -nt "$other" ] || continue
        other=${other##*/}
        git diff-tree -r -z --name-only "refs/tasks/$1-before" "refs/tasks/$1-after" >>"$edits/${other%-before}"
    done
    rm -f "$refs/$1-before" "$refs/$1-after" "$edits/$1"
}

# Of the contents that the files had only earlier.
history_kib() {
    echo $(($(git rev-list --objects --disk-usage --all --not "$found") / 1024))
}

# tidy NAME MAX_KIB: the work after a task that nobody needs to wait for. NAME and what still runs are kept.
tidy() {
    require_ref "$1-after"
    # A .gitignore that ignores itself is never seen to change.
    [ -z "$(ignored_entries)" ] || : >"$stale"

    count=$(names | wc -l)
    if [ "$count" -gt 150 ]; then
        for name in $(names | head -n $((count - 120))); do drop "$name"; done
    elif [ "$(git count-objects | cut -d ' ' -f 3)" -le "$2" ]; then
        return 0
    fi
    for name in $(names); do
        [ "$(history_kib)" -gt "$2" ] || break
        [ "$name" = "$1" ] || [ ! -s "$refs/$name-after" ] || drop "$name"
    done
    git prune
}

# before NAME: prints the tree.
before() {
    snapshot
    # Between tasks, or the one that changed the rules would seem to have deleted those files.
    if [ -e "$stale" ]; then
        ignored_entries | git update-index --force-remove --stdin
        rm "$stale"
        tree=$(git write-tree)
    fi
    echo "$tree" >"$refs/$1-before"
    echo "$tree"
}

# after NAME: prints the paths that have changed since.
after() {
    require_ref "$1-before"
    snapshot
    echo "$tree" >"$refs/$1-after"
    changed_paths "$found" "$tree"
}

# show NAME PATH: prints raw lines, counts and the patch, up to now if NAME has not ended.
show() {
    find_ref "$1-after"
    tree=$found
    require_ref "$1-before"
    [ -n "$tree" ] || snapshot
    git --literal-pathspecs -c core.quotePath=false diff-tree -r --raw --numstat --patch "$found" "$tree" -- "$2"
}

# Adds to $tree the ignored files that lie where the given tree has a file, since git would write over them.
record_ignored_in_the_way() {
    git diff-tree -r -z --name-only --diff-filter=A "$tree" "$1" |
        xargs -0 -r git --literal-pathspecs ls-files -z --others -- | git update-index -z --add --stdin
    : >"$stale"
    tree=$(git write-tree)
}

# Prints the paths that the second tree has and the first would have ignored: they may be older than both.
# shellcheck disable=SC2030 # the variables are for this subshell alone
unignored_paths() (
    changed_paths "$1" "$2" | grep -qE '(^|/)\.gitignore"?$' || exit 0
    export GIT_INDEX_FILE="$GIT_DIR/rules/.git-index" GIT_WORK_TREE="$GIT_DIR/rules"
    rm -rf "$GIT_WORK_TREE"
    mkdir "$GIT_WORK_TREE"
    cd "$GIT_WORK_TREE"
    git read-tree "$1"
    git ls-files -z ':(glob)**/.gitignore' | git checkout-index -z --stdin
    git read-tree "$2"
    git ls-files --cached --ignored --exclude-standard >ignored
    git diff-tree -r --name-only --diff-filter=A "$1" "$2" | grep -Fxf ignored || [ $? = 1 ]
)

# Prints the files that are older than a checkpoint and not in it under any name. They were moved here from
# an ignored or outside place, so this is the only copy. Without a time of birth, that of the last write serves.
moved_in_paths() {
    git diff-tree -r -z -C --name-only --diff-filter=A "refs/tasks/$1" "$tree" |
        xargs -0 -r stat -c '%.9W %.9Y %n' -- 2>/dev/null |
        awk -v since="$(stat -c %.9Y "$refs/$1")" '($1 + 0 ? $1 : $2) + 0 < since + 0 { sub(/^[^ ]* [^ ]* /, ""); print }' |
        tr '\n' '\0' | xargs -0 -r git --literal-pathspecs ls-files --
}

# revert NAME FORCE 'OWN...' 'OTHERS...': puts the paths that the OWN changes touched back as they were before
# the first, records that as NAME, and prints them. Anything else that changed those paths since, OTHERS
# that ran alongside included, is a conflict, and so is a file that is ignored or was moved in: without FORCE,
# those paths are printed and nothing is done.
revert() {
    require_ref "${3%% *}-before"
    base=$found
    snapshot
    record_ignored_in_the_way "$base"
    own=$GIT_DIR/own-paths
    foreign=$GIT_DIR/foreign-paths
    spared=$GIT_DIR/spared-paths
    : >"$own"
    ignored_entries >"$foreign"
    : >"$spared"

    last=$base
    for name in $3; do
        find_ref "$name-before"
        [ -n "$found" ] || continue
        changed_paths "$last" "$found" >>"$foreign"
        moved_in_paths "$name-before" >>"$foreign"
        [ ! -s "$edits/$name" ] ||
            xargs -0 git --literal-pathspecs diff-tree -r --name-only "$tree" "$base" -- <"$edits/$name" >>"$foreign"
        last=$found
        find_ref "$name-after"
        # Of a task that was cut short, nobody knows which later changes are its own.
        changed_paths "$last" "${found:-$tree}" >>"$own"
        unignored_paths "$last" "${found:-$tree}" >>"$spared"
        last=${found:-$last}
    done
    changed_paths "$last" "$tree" >>"$foreign"
    for name in $4; do
        find_ref "$name-before"
        last=$found
        find_ref "$name-after"
        [ -z "$last" ] || changed_paths "$last" "${found:-$tree}" >>"$foreign"
    done

    # shellcheck disable=SC2031 # as above
    target=$(
        export GIT_INDEX_FILE="$GIT_DIR/revert-index"
        rm -f "$GIT_INDEX_FILE.lock"
        git read-tree "$tree"
        git diff-tree -r "$tree" "$base" | awk -F '\t' '
            FILENAME == ARGV[1] { own[$0]; next }
            FILENAME == ARGV[2] { spared[$0]; next }
            $2 in spared && $1 ~ /D$/ { next }
            $2 in own { split($1, entry, " "); print entry[2], entry[4] "\t" $2 }' "$own" "$spared" - |
            git update-index --index-info
        git write-tree
    )
    if [ "$2" != force ] && changed_paths "$tree" "$target" | grep -Fxf "$foreign"; then
        exit $EXIT_CONFLICT
    fi
    echo "$tree" >"$refs/$1-before"
    echo "$target" >"$refs/$1-after"
    git read-tree -m -u "$tree" "$target"
    changed_paths "$tree" "$target"
}

"$@"
