# shellcheck shell=bash
# A Kubernetes cluster of two nodes. Its control plane and Ingress run in the closed namespace $NETNS.

NODES=(a b)
CONTROL_PLANE=(etcd apiserver controllers scheduler ingress plugins)
API_SERVER=10.88.0.1
export KUBECONFIG=$STATE/kubeconfig PAUSE_IMAGE=testbed.invalid/pause:1

install_cluster_tools() {
    apt_install containernetworking-plugins conntrack runsc
    [[ ! -e $STATE/tools/complete ]] || return 0
    have micromamba || die "the test cluster's programs come from conda-forge, which takes micromamba"
    say "Installing Kubernetes from conda-forge"
    rm -rf "$STATE/tools"
    quietly micromamba create --yes --quiet --prefix "$STATE/tools" --override-channels --channel conda-forge \
        etcd kubernetes-{server,node,client}=1.34 kubernetes-helm traefik=3.7
    touch "$STATE/tools/complete"
}

kubectl() {
    inside "$STATE/tools/bin/kubectl" --cache-dir "$STATE/cache" "$@"
}

node_number() {
    [[ $1 == a ]] && echo 1 || echo 2
}

# route_pods NAMESPACE OWN_NODE
route_pods() {
    local node number
    nsenter --net="/run/netns/$1" sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
    for node in "${NODES[@]}"; do
        number=$(node_number "$node")
        [[ $node == "$2" ]] || ip -n "$1" route add "10.244.$number.0/24" via "10.88.0.$((number + 10))"
    done
}

network_start() {
    namespace_add "$NETNS"
    ip -n "$NETNS" link add nodes address 02:00:0a:58:00:01 type bridge
    ip -n "$NETNS" address add "$API_SERVER/24" dev nodes
    ip -n "$NETNS" link set nodes up
    route_pods "$NETNS" none
    ip -n "$NETNS" route add 10.96.0.0/24 via 10.88.0.11
    inside nft 'table ip outside { chain out { type nat hook postrouting priority srcnat; oifname { "lan", "internet" } masquerade; }; }'
}

make_credentials() {
    local secret
    secret=$(openssl rand -hex 16)
    quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650 -subj /O=cluster \
        -addext "subjectAltName=IP:$API_SERVER,IP:10.96.0.1" -keyout "$STATE/api.key" -out "$STATE/api.pem"
    quietly openssl genrsa -out "$STATE/accounts.key" 2048
    echo "$secret,admin,admin,system:masters" >"$STATE/tokens"
    (umask 077 && cat >"$KUBECONFIG") <<YAML
apiVersion: v1
kind: Config
clusters: [{ name: test, cluster: { server: "https://$API_SERVER:6443", certificate-authority: $STATE/api.pem } }]
users: [{ name: admin, user: { token: "$secret" } }]
contexts: [{ name: test, context: { cluster: test, user: admin, namespace: sandboxd } }]
current-context: test
YAML
}

# serve NAME CMD...
serve() {
    start_daemon "$STATE/$1.pid" "$STATE/$1.log" nsenter --net="/run/netns/$NETNS" "${@:2}"
}

kill_daemon() {
    local pid
    if daemon_running "$1"; then
        read -r pid _ <"$1"
        kill -KILL "$pid"
        wait_for 30 daemon_gone "$1"
    fi
    rm -f "$1"
}

api_server_settled() {
    inside curl --silent --fail --max-time 5 --cacert "$STATE/api.pem" "https://$API_SERVER:6443/readyz" ||
        daemon_gone "$STATE/apiserver.pid"
}

api_server_start() {
    daemon_running "$STATE/apiserver.pid" ||
        serve apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$API_SERVER" \
            --tls-cert-file "$STATE/api.pem" --tls-private-key-file "$STATE/api.key" --token-auth-file "$STATE/tokens" \
            --authorization-mode RBAC --service-account-key-file "$STATE/accounts.key" \
            --service-account-signing-key-file "$STATE/accounts.key" --service-account-issuer https://cluster.test \
            --service-cluster-ip-range 10.96.0.0/24 --kubelet-preferred-address-types InternalIP
    wait_for 120 api_server_settled || kill_daemon "$STATE/apiserver.pid"
    daemon_running "$STATE/apiserver.pid" ||
        die "the API server did not start: $(tail -n 5 "$STATE/apiserver.log")"
}

control_plane_start() {
    local common=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
    make_credentials
    # In memory, since it flushes every write.
    mkdir -p "$STATE/live/etcd"
    mount -t tmpfs -o mode=700 tmpfs "$STATE/live/etcd"
    serve etcd etcd --data-dir "$STATE/live/etcd"
    api_server_start
    serve controllers kube-controller-manager "${common[@]}" --service-account-private-key-file "$STATE/accounts.key" \
        --root-ca-file "$STATE/api.pem" --flex-volume-plugin-dir "$STATE/live/flex" \
        --node-monitor-grace-period 20s --node-monitor-period 1s
    serve scheduler kube-scheduler "${common[@]}"
    serve ingress traefik --global.checkNewVersion=false --global.sendAnonymousUsage=false \
        --entryPoints.web.address=127.0.0.1:80 --entryPoints.web.http.sanitizePath=false \
        --entryPoints.websecure.address=127.0.0.1:443 --entryPoints.websecure.http.tls=true \
        --providers.kubernetesIngress --providers.providersThrottleDuration=100ms
    serve plugins node "$ROOT/tests/testbed/kubernetes/plugins.mjs" "$STATE" "$NETNS"
}

# cgroup_folders NODE: one for each hierarchy.
cgroup_folders() {
    findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET | sed "s|$|/$NETNS-$1|"
}

cgroups_remove() {
    local folder
    while read -r folder; do
        [[ ! -d $folder ]] || find "$folder" -depth -type d -delete
    done < <(cgroup_folders "$1")
}

node_start() {
    local namespace=$NETNS-$1 number
    daemon_running "$STATE/node-$1.pid" && return
    number=$(node_number "$1")
    ip -n "$NETNS" link delete "node-$1" 2>/dev/null || true
    namespace_add "$namespace"
    ip -n "$NETNS" link add "node-$1" type veth peer name eth0 address "02:00:0a:58:00:1$number" netns "$namespace"
    ip -n "$NETNS" link set "node-$1" master nodes up
    ip -n "$namespace" address add "10.88.0.$((number + 10))/24" dev eth0
    ip -n "$namespace" link set eth0 up
    ip -n "$namespace" route add default via "$API_SERVER"
    route_pods "$namespace" "$1"
    cgroup_folders "$1" | xargs mkdir -p
    # By default, all of a node's pods together would weigh as much as one other process.
    [[ ! -d /sys/fs/cgroup/cpu ]] || echo 4096 >"/sys/fs/cgroup/cpu/$namespace/cpu.shares"
    mkdir -p "$STATE/live/$1"
    start_daemon "$STATE/node-$1.pid" "$STATE/node-$1.log" nsenter --net="/run/netns/$namespace" \
        unshare --mount --uts --pid --kill-child --mount-proc --propagation slave \
        "$ROOT/tests/testbed/kubernetes/node" "$STATE/live/$1" "$1" "$number" "$namespace"
}

# As a power cut does it.
node_stop() {
    ip -n "$NETNS" link delete "node-$1" 2>/dev/null || true
    kill_daemon "$STATE/node-$1.pid"
    namespace_remove "$NETNS-$1"
    wait_for 60 cgroups_remove "$1"
}

# share_image NAME DOCKER_IMAGE [FOLDER [ENTRYPOINT]]: gives the nodes a Docker image, with the folder's files on top.
# Copying gigabytes to each would take minutes. So they import its settings and an empty layer, over which the
# engine's own layers are mounted.
share_image() {
    local name=$1 marker=.image-${1//[\/:]/-} stub=$STATE/live/stub node layers snapshot
    [[ ! -e $STATE/live/$marker ]] || return 0
    rm -rf "$stub" && mkdir "$stub" && touch "$stub/$marker"
    tar -C "$stub" -cf "$stub/layer.tar" "$marker"
    docker image inspect "$2" | jq --arg layer "sha256:$(sha256sum <"$stub/layer.tar" | cut -d' ' -f1)" \
        --argjson entrypoint "${4:-null}" '.[0] | {architecture: .Architecture, os: .Os,
        config: {Env: .Config.Env, User: .Config.User, Entrypoint: $entrypoint},
        rootfs: {type: "layers", diff_ids: [$layer]}}' >"$stub/config.json"
    jq -n --arg name "$name" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$stub/manifest.json"
    layers=$(docker image inspect --format '{{.GraphDriver.Data.UpperDir}}:{{.GraphDriver.Data.LowerDir}}' "$2")
    for node in "${NODES[@]}"; do
        wait_for 60 ctr --address "$STATE/live/$node/containerd.sock" version ||
            die "node $node did not start: $(tail -n 5 "$STATE/node-$node.log")"
        tar -C "$stub" -c config.json layer.tar manifest.json |
            quietly ctr --address "$STATE/live/$node/containerd.sock" --namespace k8s.io images import -
        snapshot=$(dirname "$STATE/live/$node"/containerd/*.overlayfs/snapshots/*/fs/"$marker")
        mount -t overlay -o "ro,lowerdir=${3:+$3:}$layers" overlay "$snapshot"
    done
    touch "$STATE/live/$marker"
}

cluster_running() {
    local name
    for name in "${CONTROL_PLANE[@]}" "${NODES[@]/#/node-}"; do
        daemon_running "$STATE/$name.pid" || return
    done
    [[ -e $STATE/live/ready ]] && outside_running
}

cluster_stop() {
    local name
    for name in "${NODES[@]}"; do
        node_stop "$name"
    done
    for name in "${CONTROL_PLANE[@]}"; do
        kill_daemon "$STATE/$name.pid"
    done
    outside_stop
    namespace_remove "$NETNS"
    unmount_under "$STATE/live"
    rm -rf "$STATE"/{live,version,cache}
}

cluster_start() {
    local node
    cluster_stop
    say "Starting the cluster"
    # Mounts made here later reach the nodes.
    mkdir "$STATE/live"
    mount --bind "$STATE/live" "$STATE/live"
    mount --make-private "$STATE/live"
    mount --make-shared "$STATE/live"
    network_start
    outside_start
    control_plane_start
    for node in "${NODES[@]}"; do
        node_start "$node"
    done
    share_image "$PAUSE_IMAGE" "$TOOLCHAIN_IMAGE" '' '["sleep", "infinity"]'
    quietly kubectl create --filename "$ROOT/tests/testbed/kubernetes/cluster.yaml"
    wait_for 120 kubectl wait --for condition=Ready "${NODES[@]/#/node/}" --timeout 100s ||
        die "the nodes did not become ready; see $STATE/live/*/kubelet.log"
    touch "$STATE/live/ready"
}
