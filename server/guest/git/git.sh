#!/bin/sh
# The git commands behind the guest's routes: OPERATION FOLDER ARGUMENTS..., run in the app directory.
# Exit status 3 is a refusal, whose reason is the first line of the output.
set -eu
operation=$1 folder=$2
shift 2
scratch=${SCRATCH:?}/$$
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT

refuse() {
    printf '%s\n' "$@"
    exit 3
}

git() {
    command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false \
        -c commit.gpgSign=false -c log.showSignature=false "$@"
}

head_commit() {
    git rev-parse --quiet --verify HEAD
}

# The remote is spoken to from an empty repository that shares only the objects, so no config applies.
isolate() {
    git init --quiet --bare --template= "$scratch/bare"
    objects=$(git rev-parse --path-format=absolute --git-path objects)
    shallow=$(git rev-parse --git-path shallow)
    if [ -f "$shallow" ]; then cp "$shallow" "$scratch/bare/shallow"; fi
    git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes >"$scratch/bare/packed-refs"
}

isolated() (
    export GIT_DIR="$scratch/bare" GIT_OBJECT_DIRECTORY="$objects"
    git "$@"
)

# PASS_URL REPO_URL BRANCH COMMIT DEPTH. Prints the branch.
clone() {
    url=$1 branch=$3
    # An earlier try got this far.
    if [ -e "$folder/.git" ]; then return; fi
    git ls-remote --symref "$url" HEAD "refs/heads/$branch" >"$scratch/refs"
    default=$(sed -n 's|^ref: refs/heads/\(.*\)\tHEAD$|\1|p' "$scratch/refs")
    if [ "$branch" = HEAD ]; then
        branch=${default:-main}
    elif [ -z "$4" ] && [ -s "$scratch/refs" ] && ! cut -f2 "$scratch/refs" | grep -qxF "refs/heads/$branch"; then
        echo "it has no branch '$branch'; its default is '$default'" >&2
        exit 1
    fi
    git init --quiet --initial-branch="$branch" "$scratch/clone"
    (
        cd "$scratch/clone"
        git remote add origin "$2"
        git config "branch.$branch.remote" origin
        git config "branch.$branch.merge" "refs/heads/$branch"
        if [ -s "$scratch/refs" ]; then
            git fetch --quiet --no-tags --no-write-fetch-head ${5:+"--depth=$5"} "$url" \
                "${4:-refs/heads/$branch}:refs/remotes/origin/$branch"
            git reset --quiet --hard "refs/remotes/origin/$branch"
        fi
    )
    target=$(realpath -m "$folder")
    mkdir -p "${target%/*}"
    mv -T "$scratch/clone" "$target"
    echo "$branch"
}

# PATH. New files show too, by way of a copy of the index.
diff() {
    index=$(git rev-parse --git-path index)
    if [ -f "$index" ]; then cp -p "$index" "$scratch/index"; fi
    export GIT_INDEX_FILE="$scratch/index"
    git add --intent-to-add --ignore-errors -- "$1" 2>/dev/null || true
    git diff --no-color --no-ext-diff --no-textconv "$(head_commit || git hash-object -t tree /dev/null)" -- "$1"
}

stage() {
    head -c "$1" "$scratch/paths" | git update-index --force-remove -z --stdin
    tail -c "+$(($1 + 1))" "$scratch/paths" | git update-index --add --remove --replace -z --stdin
}

unmerged() {
    git diff -z --name-only --diff-filter=U
}

# MESSAGE NAME EMAIL BYTES, with the paths on standard input; those in its first BYTES are to be untracked.
# What else is staged stays so, except in a merge, which is only right as a whole.
commit() {
    export GIT_AUTHOR_NAME="$2" GIT_AUTHOR_EMAIL="$3" GIT_COMMITTER_NAME="$2" GIT_COMMITTER_EMAIL="$3"
    cat >"$scratch/paths"
    marked=$(unmerged | xargs -0r grep -ls '^<<<<<<< ' -- || true)
    [ -z "$marked" ] || refuse conflict "$marked"
    stage "$4"
    if git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
        unmerged >"$scratch/paths"
        stage 0
    else
        export GIT_INDEX_FILE="$scratch/index"
        git read-tree "$(head_commit || echo --empty)"
        stage "$4"
        if git diff --cached --quiet; then refuse no_changes; fi
    fi
    git commit --quiet --cleanup=whitespace --message "$1"
    head_commit
    git branch --show-current
}

# BASE_BRANCH. Prints the commit, how many the base lacks, and the branch.
outgoing() {
    head_commit || refuse empty_repo_unsupported
    git rev-list --count --ignore-missing HEAD "^refs/remotes/origin/$1"
    git branch --show-current
}

# PASS_URL BRANCH COMMIT COMMITS_PUSHED_BEFORE
send() {
    isolate
    isolated ls-remote "$1" "refs/heads/$2" >"$scratch/refs"
    present=$(awk -v ref="refs/heads/$2" '$2 == ref { print $1 }' "$scratch/refs")
    if [ -n "$present" ]; then
        [ -n "$4" ] || refuse branch_exists
        case " $4 " in *" $present "*) ;; *) refuse non_fast_forward ;; esac
        git merge-base --is-ancestor "$present" "$3" || refuse non_fast_forward
        [ "$present" != "$3" ] || refuse no_local_commits
    fi
    isolated push --quiet "$1" "$3:refs/heads/$2"
    git update-ref "refs/remotes/origin/$2" "$3"
}

# PASS_URL BRANCH
fetch() {
    isolate
    if [ "$2" = HEAD ]; then source=HEAD; else source=refs/heads/$2; fi
    isolated fetch --quiet --no-tags "$1" "$source:refs/fetched"
    git update-ref --no-deref "refs/remotes/origin/$2" "$(isolated rev-parse refs/fetched)"
}

# BRANCH. Prints the new head and how many commits came.
merge() {
    theirs=refs/remotes/origin/$1
    if git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then refuse local_changes; fi
    count=$(git rev-list --count --ignore-missing "$theirs" ^HEAD)
    if ! git -c user.name=sandbox-agent -c user.email=agent@sandboxd.local \
        merge --quiet --ff --message "Merge origin/$1" "$theirs" >/dev/null 2>"$scratch/said"; then
        if git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
            conflicts=$(git -c core.quotePath=false diff --name-only --diff-filter=U)
            git merge --abort
            refuse conflict "$conflicts"
        fi
        cat "$scratch/said" >&2
        if grep -q 'would be overwritten' "$scratch/said"; then refuse local_changes; fi
        exit 1
    fi
    head_commit
    echo "$count"
}

case $operation in
clone) clone "$@" ;;
init) git init --quiet --initial-branch=main "$folder" ;;
*)
    [ -e "$folder/.git" ] || refuse not_a_git_repo
    cd "./$folder"
    case $operation in
    status) git status --porcelain=v2 --branch -z --untracked-files=all "$@" ;;
    log) if head_commit >/dev/null; then git log -z --format='%H%n%an%n%ae%n%at%n%B' "$@"; fi ;;
    diff) diff "$@" ;;
    commit) commit "$@" ;;
    outgoing) outgoing "$@" ;;
    send) send "$@" ;;
    fetch) fetch "$@" ;;
    merge) merge "$@" ;;
    esac
    ;;
esac
