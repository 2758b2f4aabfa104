# shellcheck shell=bash
# The compose services of the test stack, running the checkout's programs.

export DATA_DIR=$STATE/data WORKTREE_ROOT=$STATE/worktrees
export API=http://127.0.0.1:9090 EDGE=127.0.0.1:80 EDGE_BUILTIN=127.0.0.1:9091
export TOKEN=sk_test_operator_5b1e7c0a9d3f4e62 TOKEN2=sk_test_other_8c4d2f6b1a7e9035
export SANDBOXD_CONTAINER=sandboxd-sandboxd-1 GATEWAY_CONTAINER=sandboxd-gateway-1
export ENV_FILE=$STATE/settings/.env
COMPOSE_FILES+=(--file "$ROOT/tests/testbed/compose.yml")

# settings [KEY=VALUE...]: prints the stack's .env, with those changes.
settings() {
    printf '%s\n' \
        "SANDBOXD_DATA_DIR=$DATA_DIR" \
        "SANDBOXD_API_TOKENS=default=$TOKEN,other=$TOKEN2" \
        "SANDBOXD_IMAGE=$SANDBOX_IMAGE" \
        "SANDBOXD_DNS=$INTERNET_ADDRESS" \
        "SANDBOXD_PRIVATE_ALLOW=$MODEL_ADDRESS" \
        "SANDBOXD_ANTHROPIC_BASE_URL=$MODEL_URL" \
        "SANDBOXD_OPENAI_BASE_URL=$MODEL_URL" \
        "SANDBOXD_MOUNT_ROOTS=$WORKTREE_ROOT" \
        "SANDBOXD_BUILD_PROXY=$LAYER_PROXY" \
        SANDBOXD_ROUTE_KEY=route-key-of-the-tests \
        SANDBOXD_POOL=none \
        SANDBOXD_BROWSER_CHECK=false \
        SANDBOXD_REPAIR_ATTEMPTS=0 \
        "SERVER_IMAGE=$TOOLCHAIN_IMAGE" \
        "$(socket_settings)" \
        "DATA_PROPAGATION=$(data_propagation "$STATE")" \
        "TRAEFIK_IMAGE=$STACK_TRAEFIK_IMAGE" \
        "$@" | tac | awk -F= '!seen[$1]++' | sort
}

is_running() {
    [[ $(docker inspect --format '{{.State.Running}}' "$1" 2>/dev/null) == true ]]
}

ready_or_dead() {
    inside curl --silent --fail --max-time 5 "$@" || ! is_running "$SANDBOXD_CONTAINER" || ! is_running "$GATEWAY_CONTAINER"
}

# Waits for the API, then for the way to it through the edge and the gateway.
server_wait() {
    local api edge host
    api=http://$(api_address) edge=http://$(edge_address) host=$(public_host api)
    wait_for 60 ready_or_dead "$api/readyz" && wait_for 60 ready_or_dead --header "Host: $host" "$edge/healthz" &&
        is_running "$SANDBOXD_CONTAINER" && is_running "$GATEWAY_CONTAINER" && return
    docker logs --tail 40 "$SANDBOXD_CONTAINER" >&2
    docker logs --tail 40 "$GATEWAY_CONTAINER" >&2
    die "the stack did not become ready at $api/readyz and, as $host, at $edge/healthz"
}

# Stops both programs the way an operator would, which is when leaks are found, and keeps their logs.
server_stop() {
    local container status running=()
    for container in "$SANDBOXD_CONTAINER" "$GATEWAY_CONTAINER"; do
        ! is_running "$container" || running+=("$container")
    done
    ((${#running[@]} == 0)) || docker stop --time 30 "${running[@]}" >/dev/null
    for container in "$SANDBOXD_CONTAINER" "$GATEWAY_CONTAINER"; do
        status=$(docker inspect --format '{{.State.ExitCode}}' "$container" 2>/dev/null) || continue
        docker logs "$container"
        # A test may kill a program on purpose and leave it dead.
        [[ $status == 0 || ($status == 137 && ${running[*]} != *"$container"*) ]] ||
            echo "FAULT: $container exited with status $status"
        docker rm "$container" >/dev/null
    done >>"$STATE/server.log" 2>&1
}

server_report() {
    grep -E -m 5 -B 3 -A 40 '^FAULT: |Sanitizer|: runtime error: ' "$STATE/server.log" >&2 || return 0
    say "error: the control plane or the gateway crashed, leaked or met undefined behaviour (above)"
    return 1
}

# Leaves no sandbox and no data. Traefik goes on running, so the folder it watches stays.
server_wipe() {
    remove_containers --filter "name=^($SANDBOXD_CONTAINER|$GATEWAY_CONTAINER)$"
    remove_containers --filter label=sandboxd.managed=true
    docker network prune --force >/dev/null
    volume_remove "$DATA_DIR"
    unmount_under "$DATA_DIR/db"
    mkdir -p "$DATA_DIR" "$WORKTREE_ROOT"
    find "$DATA_DIR" "$WORKTREE_ROOT" -mindepth 1 -maxdepth 1 ! -name traefik -exec rm -rf {} +
    find "$DATA_DIR" -type f ! -name gateway.yml -delete
}

server_start() {
    ! kernel_has_btrfs || volume_mount "$DATA_DIR" 64G
    STATE=$STATE services_up
    server_wait
}
