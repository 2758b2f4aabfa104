# shellcheck shell=bash
# Replaces the gateway while it serves. A second one listens on the same ports, and the kernel sends it nothing
# until the first is told to drain.

# How long the old one may go on with model streams and WebSockets.
DRAIN_SECONDS=120

# A gateway opens the sandboxes' port once it has heard from the control plane, and closes it when it drains.
is_listening() {
    [[ $(ss --no-header --listening --tcp --processes "sport = :$(setting SANDBOXD_EGRESS_PORT 9100)") == \
        *"pid=$(docker inspect --format '{{.State.Pid}}' "$1"),"* ]]
}

has_yielded() {
    ! is_listening "$1"
}

# runs_steadily CONTAINER: it has never ended.
runs_steadily() {
    [[ $(docker inspect --format '{{.State.Status}} {{.RestartCount}}' "$1") == 'running 0' ]]
}

linked_or_ended() {
    is_listening "$1" || ! runs_steadily "$1"
}

await_gateway() {
    wait_for 60 linked_or_ended "$1" && runs_steadily "$1" && return
    docker logs --tail 15 "$1" >&2
    die "the new gateway does not start"
}

# Starts the new release's gateway on a port of its own, where no visitor comes, and prints that address.
gateway_start_trial() {
    local port=19091
    while [[ -n $(ss --no-header --all --tcp "sport = :$port") ]]; do ((port++)); done
    COMPOSE_PROJECT=$SIDE_PROJECT quietly compose run --detach --no-deps --name sandboxd-gateway-trial \
        -e "SANDBOXD_GATEWAY_BIND=127.0.0.1:$port" -e SANDBOXD_EDGE=traefik gateway </dev/null
    await_gateway sandboxd-gateway-trial
    echo "127.0.0.1:$port"
}

# Leaves only the gateway that serves: the oldest that listens. One that was told to drain is waited for.
gateway_tidy() {
    local container serving=''
    remove_containers --filter "label=com.docker.compose.project=$SIDE_PROJECT"
    for container in $(containers_of gateway | tac); do
        if [[ -z $serving ]] && is_listening "$container"; then
            serving=$container
            docker update --restart unless-stopped "$container" >/dev/null
            continue
        fi
        if [[ $(docker inspect --format '{{.HostConfig.RestartPolicy.Name}}' "$container") == no ]]; then
            timeout "$DRAIN_SECONDS" docker wait "$container" >/dev/null || docker stop "$container" >/dev/null
        fi
        docker rm --force "$container" >/dev/null
    done
}

# Returns once the new one serves. The old one drains until gateway_tidy.
gateway_hand_over() {
    local old
    gateway_tidy
    old=$(containers_of gateway)
    quietly compose up --detach --no-deps --no-recreate --scale gateway=$((${#old} ? 2 : 1)) gateway
    await_gateway "$(containers_of gateway | sed -n 1p)"
    [[ -n $old ]] || return 0
    docker update --restart no "$old" >/dev/null
    docker kill --signal TERM "$old" >/dev/null
    wait_for 30 has_yielded "$old"
}
