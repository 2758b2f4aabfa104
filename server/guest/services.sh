#!/bin/sh
# run FOLDER NAME          becomes that service's server, with its data in FOLDER/NAME
# after 'NAME...' CMD...   becomes CMD once those services answer
set -eu

require() {
    command -v "$1" >/dev/null || { echo "this image has no '$1' program" && exit 127; }
}

run_postgres() {
    require postgres
    if [ ! -d postgres ]; then
        rm -rf postgres.new
        initdb --no-sync --no-instructions --auth=trust --username=sandbox --locale=C.UTF-8 --wal-segsize=1 postgres.new
        echo 'CREATE DATABASE app' | postgres --single -F -D postgres.new -c exit_on_error=on postgres >/dev/null
        sync -f .
        mv postgres.new postgres
    fi
    # It would take a process that has the recorded number for a server.
    rm -f postgres/postmaster.pid
    chmod 700 postgres
    exec postgres -D postgres -h 127.0.0.1 -p 5432 -k '' -c shared_buffers=32MB -c max_wal_size=128MB -c jit=off
}

run_redis() {
    require redis-server
    mkdir -p redis
    exec redis-server --bind 127.0.0.1 --port 6379 --dir redis --appendonly yes --save ''
}

answers() {
    case $1 in
    postgres) require pg_isready && pg_isready -q -h 127.0.0.1 -p 5432 -U sandbox -d app ;;
    redis) require redis-cli && [ "$(redis-cli ping 2>&1)" = PONG ] ;;
    esac
}

if [ "$1" = run ]; then
    mkdir -p "$2"
    cd "$2"
    # The server's processes inherit the lock, and hold it until the last is gone.
    exec 9>>"$3.lock"
    flock -n 9 || { echo "waiting for another server to let go of the data" && flock 9; }
    "run_$3"
fi

for service in $2; do
    tries=0
    until answers "$service"; do
        [ $((tries += 1)) != 100 ] || echo "waiting for $service; see its log"
        if [ "$tries" -lt 100 ]; then sleep 0.03; else sleep 0.5; fi
    done
done
shift 2
exec "$@"
