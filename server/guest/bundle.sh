#!/bin/sh
# Usage: bundle.sh PROGRAM FOLDER [FILE...]
# Makes FOLDER hold the files, and the program with its own loader and libraries, so that it runs in any image.
set -eu
program=$1
folder=$2
shift 2

libraries=$(ldd "$program")
rm -rf "$folder"
mkdir -p "$folder/lib"
cp "$program" "$@" "$folder/"
# ldd prints "name => path (address)" for a library, and "path (address)" for the loader.
echo "$libraries" | while read -r name arrow path _; do
    if [ "$arrow" = '=>' ]; then
        cp --dereference "$path" "$folder/lib/$name"
    elif [ -f "$name" ]; then
        cp --dereference "$name" "$folder/ld.so"
    fi
done
test -x "$folder/ld.so"
