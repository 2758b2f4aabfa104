# shellcheck shell=bash
# What the installer checks before it builds, and after it has started the services.

check_data_dir() {
    local data size
    data=$(data_dir) size=$(setting SANDBOXD_VOLUME_GB)
    [[ $data =~ ^(/[[:alnum:]_.@+-]+)+$ ]] ||
        die "SANDBOXD_DATA_DIR must be an absolute path with no spaces or final slash, not '$data'"
    data_dir_is_ours "$data" ||
        die "$data holds files that this sandboxd did not write. They are untouched; set SANDBOXD_DATA_DIR in .env to a new folder."
    [[ $size =~ ^([1-9][0-9]*)?$ ]] || die "SANDBOXD_VOLUME_GB must be a whole number of gigabytes, not '$size'"
    backups_kept >/dev/null
}

# check_port HOST:PORT SETTING: dies if a program other than our services listens there.
check_port() {
    local host=${1%:*} port=${1##*:} ours address users any='^(0\.0\.0\.0|\*|\[::\]|)$'
    is_port "$port" || die "$2 needs a port from 1 to 65535, not '$port'"
    ours=$(containers_of | xargs -r docker inspect --format 'pid={{.State.Pid}},')
    while read -r _ _ _ address _ users; do
        [[ ${address%:*} == "$host" || ${address%:*} =~ $any || $host =~ $any ]] || continue
        [[ $users =~ \"([^\"]*)\",pid=([0-9]+), ]] || die "port $port is taken; set $2 to a free one"
        [[ $ours == *"pid=${BASH_REMATCH[2]},"* ]] ||
            die "port $port is taken by ${BASH_REMATCH[1]} (process ${BASH_REMATCH[2]}); stop it, or set $2 to a free one"
    done < <(ss --no-header --listening --tcp --numeric --processes "sport = :$port")
}

check_ports() {
    check_port "$(http_bind):$(setting HTTP_PORT 80)" "--port (HTTP_PORT in .env)"
    ! tls_is_on || check_port "$(http_bind):$HTTPS_PORT" "HTTP_BIND in .env"
    check_port "$(setting SANDBOXD_API_BIND 127.0.0.1:9090)" "SANDBOXD_API_BIND in .env"
    check_port "$(setting SANDBOXD_GATEWAY_BIND 127.0.0.1:9091)" "SANDBOXD_GATEWAY_BIND in .env"
    check_port "$BRIDGE:$(setting SANDBOXD_EGRESS_PORT 9100)" "SANDBOXD_EGRESS_PORT in .env"
}

check_settings() {
    COMPOSE_PROJECT=$SIDE_PROJECT quietly compose run --rm -T --no-deps sandboxd sandboxd check-config </dev/null ||
        die "correct that setting in $ENV_FILE and run this again"
}

fetch() {
    curl --silent --show-error --noproxy '*' --max-time 120 "$@"
}

# call_api PATH JSON [CURL_OPTION...]: the token goes by a pipe, since other users can read a command line.
call_api() {
    fetch --header @<(echo "Authorization: Bearer $(operator_token)") --header 'Content-Type: application/json' \
        --header 'X-Sandboxd-Trial: 1' --data "$2" "${@:3}" "http://$(api_address)$1"
}

# over_tls HOST PATH [CURL_OPTION...]: asks this host's edge, whatever DNS says.
over_tls() {
    local edge
    edge=$(edge_address)
    fetch --output /dev/null --connect-to "::${edge%:*}:$HTTPS_PORT" "${@:3}" "https://$1$2"
}

# through_edge NAME PATH [CURL_OPTION...]: or, during an upgrade, through the gateway on trial.
through_edge() {
    if tls_is_on && [[ -z ${TRIAL_GATEWAY:-} ]]; then
        over_tls "$(public_host "$1")" "$2" --fail --insecure "${@:3}"
    else
        fetch --fail --output /dev/null --header "Host: $(public_host "$1")" "${@:3}" "http://${TRIAL_GATEWAY:-$(edge_address)}$2"
    fi
}

# served_certificate HOST: fails unless this host trusts it. The details go to standard error.
served_certificate() {
    over_tls "$1" / --head --verbose --max-time 10 --cacert "$(host_ca_bundle)"
}

await_certificate() {
    tls_is_on && [[ -n $(setting SANDBOXD_ACME_DNS) ]] || return 0
    say "Waiting for the certificate, which takes as long as DNS does"
    wait_for 300 served_certificate "$(public_host api)" && return
    compose logs --no-color --tail 5 traefik >&2
    say "There is no trusted certificate yet; the cause may be above. Check again with: sandboxd doctor"
}

die_with_logs() {
    compose logs --no-color --tail 15 >&2
    die "$@"
}

api_is_ready() {
    fetch --fail --max-time 10 --output /dev/null "http://$(api_address)/readyz"
}

ready_or_ended() {
    api_is_ready || ! runs_steadily "$(containers_of sandboxd)"
}

# A migration may take a while; a server that exits is not waited for.
check_api() {
    wait_for 300 ready_or_ended && api_is_ready 2>/dev/null && return
    die_with_logs "the API at $(api_address) did not become ready"
}

check_health() {
    wait_for 60 api_is_ready || die_with_logs "the API at $(api_address) did not become ready"
    wait_for 30 through_edge api /healthz || die_with_logs "the edge at $(edge_address) does not reach the API"
}

# Only a real sandbox shows that the kernel, Docker and the host's firewall all allow what is needed.
check_sandbox() (
    reply=$(call_api /sandbox '{"ports":[3000]}')
    [[ $reply =~ \"id\":\ *\"([0-9A-Za-z]+)\" ]] || die_with_logs "could not create a sandbox: $reply"
    id=${BASH_REMATCH[1]}
    trap 'call_api "/sandbox/$id/purge" "{}" >/dev/null' EXIT

    wait_for 60 through_edge "s-$id-3000" / || die_with_logs "a new sandbox's preview does not answer"

    port=$(setting SANDBOXD_EGRESS_PORT 9100)
    gateway=$(docker network inspect --format '{{(index .IPAM.Config 0).Gateway}}' "$(setting SANDBOXD_NETWORK sandboxd_net)")
    reply=$(call_api "/sandbox/$id/exec" "{\"cmd\":[\"timeout\",\"10\",\"bash\",\"-c\",\": >/dev/tcp/$gateway/$port\"]}")
    [[ $reply =~ \"exit_code\":\ *0 ]] ||
        die "sandboxes cannot reach the model proxy. Let TCP port $port in from interface $BRIDGE in this host's firewall. ($reply)"
)
