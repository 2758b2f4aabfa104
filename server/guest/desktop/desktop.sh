#!/bin/sh
# Runs the desktop: WIDTHxHEIGHT SOCKET URL. Its only output on stdout says that it is ready.
set -eu
exec 3>&1 >&2

# What a desktop that was killed, here or in the sandbox that this one was copied from, has left.
rm -f "$2" /tmp/.X0-lock /tmp/.X11-unix/X0 ~/.config/chromium/Singleton*
mkdir -p /tmp/.X11-unix
Xtigervnc :0 -geometry "$1" -depth 24 -noreset -nolisten tcp -rfbport -1 -rfbunixpath "$2" \
    -SecurityTypes None -AlwaysShared -AcceptSetDesktopSize=0 &
server=$!

await() {
    until "$@" >/dev/null 2>&1; do
        kill -0 "$server"
        sleep 0.05
    done
}

await xdotool getmouselocation
jwm &
await xdotool get_num_desktops
chromium -- "$3" &
await xdotool search --onlyvisible --class chromium
echo >&3
wait "$server"
