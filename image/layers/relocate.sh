#!/bin/sh
# Usage: relocate.sh LAYER PACKAGE...
# Installs Debian packages and copies them into the layer's folder, with a loader and libraries of
# their own, so that they run from there in any image.
set -eu
layer=/.sandboxd/layers/$1
shift
export DEBIAN_FRONTEND=noninteractive

installed() {
    dpkg-query --show --showformat '${Package}\n' | sort
}

apt-get update -qq
apt-get install -qq --no-install-recommends patchelf >/dev/null
installed >/tmp/before
apt-get install -qq --no-install-recommends "$@" >/dev/null

mkdir -p "$layer/bin" "$layer/runtime"
{ installed | comm -13 /tmp/before - && printf '%s\n' "$@"; } | xargs dpkg-query --listfiles |
    grep -E '^/' | grep -Ev '^/usr/share/(man|info|locale|lintian)/' | sort -u >/tmp/files

while read -r file; do
    { [ -f "$file" ] || { [ -L "$file" ] && [ ! -d "$file" ]; }; } || continue
    copy=$layer$(realpath "${file%/*}")/${file##*/}
    mkdir -p "${copy%/*}"
    cp -d --preserve=mode,timestamps "$file" "$copy"
    if [ -L "$file" ]; then
        # A link out of the layer would depend on the image.
        case $(readlink "$file") in /*) ln -sf "$layer$(realpath -m "$file")" "$copy" ;; esac
    elif patchelf --print-needed "$file" >/dev/null 2>&1; then
        ldd "$file" | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' >>/tmp/libraries
        patchelf --force-rpath --set-rpath "$layer/runtime" "$copy"
        ! patchelf --print-interpreter "$file" >/dev/null 2>&1 ||
            patchelf --set-interpreter "$layer/runtime/ld.so" "$copy"
    fi
done </tmp/files

sort -u /tmp/libraries | xargs -I '{}' cp --dereference '{}' "$layer/runtime/"
# A library with a search path of its own would not use the program's.
for library in "$layer"/runtime/*; do
    [ -z "$(patchelf --print-rpath "$library")" ] || patchelf --force-rpath --set-rpath "$layer/runtime" "$library"
done
cp --dereference /lib/*-linux-gnu/libnss_dns.so.2 "$layer/runtime/"
cp --dereference "$(patchelf --print-interpreter /bin/sh)" "$layer/runtime/ld.so"
chmod -R a+rX,go-w,ug-s "$layer"
rm -rf /var/lib/apt/lists/* /tmp/before /tmp/files /tmp/libraries
