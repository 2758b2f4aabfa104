# shellcheck shell=bash
# The installer's part in .env.

# private_file PATH: makes sure that it exists, for the checkout's owner alone.
private_file() {
    (umask 077 && : >>"$1")
    chmod 600 "$1"
    chown --reference "$ROOT" "$1"
}

# Prints the SSH_CONNECTION of this login. sudo drops the variable, so look in our ancestors too.
ssh_connection() {
    local pid=$$ found=${SSH_CONNECTION:-}
    while [[ -z $found ]] && ((pid > 1)); do
        found=$(tr '\0' '\n' 2>/dev/null <"/proc/$pid/environ" | sed -n 's/^SSH_CONNECTION=//p') || true
        pid=$(sed -n 's/^PPid:\s*//p' "/proc/$pid/status")
    done
    echo "$found"
}

is_port() {
    [[ $1 =~ ^[1-9][0-9]{0,4}$ ]] && (($1 <= 65535))
}

# The browser's end of an SSH tunnel cannot take port 80 without root, and URLs must be the same at both ends.
TUNNEL_PORT=8080

# apply_options DOMAIN PORT CONSOLE: writes .env. An empty argument changes nothing.
apply_options() {
    local domain=${1,,} port=$2 console=$3 name tokens label='[a-z0-9]([a-z0-9-]*[a-z0-9])?'
    [[ ! $domain =~ ^[0-9.]+$ ]] ||
        die "previews need subdomains, which an IP address cannot have; use a name that resolves to it, such as $domain.sslip.io"
    [[ -z $domain || $domain =~ ^$label(\.$label)*$ ]] || die "--domain takes a bare name such as example.com, not '$1'"
    [[ -z $port ]] || is_port "$port" || die "--port takes a number from 1 to 65535, not '$port'"

    if [[ ! -f $ENV_FILE ]]; then
        private_file "$ENV_FILE"
        cat "$ROOT/.env.example" >"$ENV_FILE"
        [[ -z $(ssh_connection) ]] || set_setting HTTP_PORT $TUNNEL_PORT
    fi
    private_file "$ENV_FILE"

    for name in $(exported_settings); do
        [[ -n ${UPGRADING:-} || $(setting "$name") == "${!name}" ]] && continue
        say "Storing $name, which this shell has set, in .env"
        set_setting "$name" "${!name}"
    done
    if [[ $domain == localhost ]]; then
        set_setting HTTP_BIND 127.0.0.1
    elif [[ -n $domain && ($(setting PREVIEW_DOMAIN localhost) == localhost || -z $(setting HTTP_BIND)) ]]; then
        set_setting HTTP_BIND 0.0.0.0
        [[ $(setting HTTP_PORT) != "$TUNNEL_PORT" ]] || set_setting HTTP_PORT 80
    fi
    [[ -z $domain ]] || set_setting PREVIEW_DOMAIN "$domain"
    [[ -z $port ]] || set_setting HTTP_PORT "$port"
    [[ -z $console ]] || set_setting SANDBOXD_CONSOLE "$console"

    if [[ -z $(operator_token) ]]; then
        tokens=$(setting SANDBOXD_API_TOKENS)
        set_setting SANDBOXD_API_TOKENS "default=sk_$(head -c 32 /dev/urandom | base64 | tr '+/' '-_' | tr -d =)${tokens:+,$tokens}"
    fi
    [[ -n $(setting SANDBOXD_ROUTE_KEY) ]] || set_setting SANDBOXD_ROUTE_KEY "$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')"
}

# Settles on Traefik or the built-in edge, and records what Compose needs to know of this host.
choose_edge() {
    local edge traefik name value
    edge=$(setting SANDBOXD_EDGE traefik)
    edge=${edge,,}
    traefik=$(setting TRAEFIK_IMAGE)
    if [[ $edge == traefik && ($traefik == '' || $traefik == sandboxd-bootstrap:*) ]]; then
        traefik=$(base_image traefik)
        if [[ -n $traefik ]]; then
            set_setting TRAEFIK_IMAGE "$traefik"
        else
            say "Traefik cannot be had here, so the built-in edge will serve HTTP."
            edge=builtin
        fi
    fi
    set_setting SANDBOXD_EDGE "$edge"
    set_setting COMPOSE_PROFILES "$edge"
    while IFS='=' read -r name value; do set_setting "$name" "$value"; done < <(socket_settings)
    set_setting DATA_PROPAGATION "$(data_propagation "$(nearest_folder "$(data_dir)")")"
}

nearest_folder() {
    if [[ -d $1 ]]; then echo "$1"; else nearest_folder "$(dirname "$1")"; fi
}
