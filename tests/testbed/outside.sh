# shellcheck shell=bash
# Stand-ins for the world outside the host: two more closed namespaces, joined to ours by veth pairs.
# The "internet" has addresses that look public, but no route leads from here to the real ones.

export INTERNET_ADDRESS=11.22.33.2 INTERNET_OTHER_ADDRESS=11.22.33.3 HOST_PUBLIC_ADDRESS=11.22.33.1
export LAN_ADDRESS=10.77.0.2 HOST_LAN_ADDRESS=10.77.0.1
export OUTSIDE_CA=$STATE/sites/ca.pem
MODEL_ADDRESS=10.77.0.3
export MODEL_URL=http://$MODEL_ADDRESS:8000 MODEL_KEY=sk-scripted-3f9c2a71d5e84b60

# join_namespace NAME OUR_ADDRESS THEIR_ADDRESS...
join_namespace() {
    local name=$1 namespace=$NETNS-$1 address
    ip -n "$NETNS" link delete "$name" 2>/dev/null || true
    namespace_add "$namespace"
    ip -n "$NETNS" link add "$name" type veth peer name eth0 netns "$namespace"
    ip -n "$NETNS" address add "$2/24" dev "$name"
    ip -n "$NETNS" link set "$name" up
    for address in "${@:3}"; do
        ip -n "$namespace" address add "$address/24" dev eth0
    done
    ip -n "$namespace" link set eth0 up
}

outside_join() {
    ip -n "$NETNS" route show default | grep -q . && namespace_exists "$NETNS-lan" && return
    join_namespace lan "$HOST_LAN_ADDRESS" "$LAN_ADDRESS" "$MODEL_ADDRESS"
    join_namespace internet "$HOST_PUBLIC_ADDRESS" "$INTERNET_ADDRESS" "$INTERNET_OTHER_ADDRESS"
    # As a router with no routes it answers "unreachable" at once, where a plain host would stay silent.
    nsenter --net="/run/netns/$NETNS-internet" sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
    ip -n "$NETNS" route replace default via "$INTERNET_ADDRESS"
}

# The sites' certificate, from an authority that the control plane and the gateway trust in place of the system's.
make_certificates() {
    local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650)
    mkdir -p "$STATE/sites"
    rm -rf "$STATE"/sites/git-*
    [[ ! -s $STATE/sites/site.pem ]] || return 0
    quietly "${new[@]}" -subj /O=testbed -addext keyUsage=keyCertSign -keyout "$STATE/sites/ca.key" -out "$OUTSIDE_CA"
    quietly "${new[@]}" -subj /O=sites -CA "$OUTSIDE_CA" -CAkey "$STATE/sites/ca.key" -addext basicConstraints=CA:FALSE \
        -addext 'subjectAltName=DNS:internet.test,DNS:*.internet.test,DNS:other.test,DNS:lan.test' \
        -keyout "$STATE/sites/site.pem" -out "$STATE/sites/site.pem"
}

# serve_outside NAME NAMESPACE CMD...
serve_outside() {
    stop_daemon "$STATE/$1.pid"
    start_daemon "$STATE/$1.pid" "$STATE/$1.log" nsenter --net="/run/netns/$NETNS-$2" "${@:3}"
}

OUTSIDE_SERVERS=(dns internet lan model)

outside_running() {
    local name
    for name in "${OUTSIDE_SERVERS[@]}"; do
        daemon_running "$STATE/$name.pid" || return
    done
}

outside_start() {
    local url
    outside_join
    make_certificates
    serve_outside dns internet dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --no-resolv --no-hosts \
        --local=/#/ --server="/owned.test/$HOST_PUBLIC_ADDRESS#5353" \
        --address="/internet.test/$INTERNET_ADDRESS" --address="/other.test/$INTERNET_OTHER_ADDRESS" \
        --address="/lan.test/$LAN_ADDRESS" --address="/host.test/$HOST_PUBLIC_ADDRESS"
    serve_outside internet internet node "$ROOT/tests/testbed/site.mjs" internet "$STATE/sites"
    serve_outside lan lan node "$ROOT/tests/testbed/site.mjs" lan "$STATE/sites"
    serve_outside model lan node "$ROOT/tests/model/server.mjs"
    for url in "http://$INTERNET_ADDRESS" "http://$LAN_ADDRESS" "$MODEL_URL"; do
        wait_for 30 inside curl --silent --max-time 5 "$url" || die "the stand-in at $url did not start; see $STATE/*.log"
    done
}

outside_stop() {
    local name
    for name in "${OUTSIDE_SERVERS[@]}"; do
        stop_daemon "$STATE/$name.pid"
    done
    namespace_remove "$NETNS-lan"
    namespace_remove "$NETNS-internet"
}

# connect_model API TOKEN: gives that tenant's three agents the scripted model.
connect_model() {
    local row agent api reply
    for row in 'opencode openai' 'claude-code anthropic' 'codex openai'; do
        read -r agent api <<<"$row"
        reply=$(inside curl --silent --show-error --max-time 60 --write-out ' %{http_code}' \
            --header "Authorization: Bearer $2" "$1/v1/agents/$agent/api-key" \
            --json "{\"api_key\":\"$MODEL_KEY\",\"base_url\":\"$MODEL_URL\",\"api\":\"$api\"}")
        [[ $reply == *\ 2?? ]] || die "could not connect the scripted model to $agent: $reply"
    done
}
