# shellcheck shell=bash
# What Traefik is told of its ports and certificates. See docs/tls.md.

HTTPS_PORT=443

tls_is_on() {
    [[ $(setting PREVIEW_TLS | tr '[:upper:]' '[:lower:]') =~ ^(1|true|yes|on)$ ]]
}

# The names that one certificate must have: the previews' wildcard and, unless that covers it, the console's.
certificate_names() {
    local preview console
    preview=$(public_host preview) console=$(public_host console)
    preview=${preview,,} console=${console,,}
    echo "*.${preview#*.}"
    [[ ${console#*.} == "${preview#*.}" ]] || echo "$console"
}

# acme_resolver NAME OPTION=VALUE
acme_resolver() {
    printf "TRAEFIK_CERTIFICATESRESOLVERS_${1^^}_ACME_%s\n" "EMAIL=$(setting SANDBOXD_ACME_EMAIL)" KEYTYPE=EC256 \
        "STORAGE=/etc/traefik/acme/$1.json" "$2" \
        "CASERVER=$(setting SANDBOXD_ACME_SERVER https://acme-v02.api.letsencrypt.org/directory)"
}

# The part of Traefik's environment that depends on the settings. The routes' entry point is the one with TLS,
# so that the labels of older containers stay good when TLS is switched on.
traefik_environment() {
    local bind name port
    bind=$(http_bind) name=$(setting PREVIEW_ENTRYPOINT web) port=$(setting HTTP_PORT 80)
    if tls_is_on; then
        printf 'TRAEFIK_ENTRYPOINTS_%s\n' "PLAIN_ADDRESS=$bind:$port" "PLAIN_HTTP_REDIRECTIONS_ENTRYPOINT_TO=${name,,}" \
            "${name^^}_HTTP_TLS=true"
        port=$HTTPS_PORT
        if [[ -n $(setting SANDBOXD_ACME_EMAIL) ]]; then
            echo SSL_CERT_FILE=/etc/traefik/acme/authorities.pem
            acme_resolver http HTTPCHALLENGE_ENTRYPOINT=plain
            [[ -z $(setting SANDBOXD_ACME_DNS) ]] || acme_resolver dns "DNSCHALLENGE_PROVIDER=$(setting SANDBOXD_ACME_DNS)"
        fi
    fi
    # The default timeout of 60 s would cut long uploads, and apps expect their paths as they were sent.
    printf "TRAEFIK_ENTRYPOINTS_${name^^}_%s\n" "ADDRESS=$bind:$port" \
        "FORWARDEDHEADERS_TRUSTEDIPS=$(setting SANDBOXD_TRUSTED_PROXIES 127.0.0.0/8,::1)" \
        TRANSPORT_RESPONDINGTIMEOUTS_READTIMEOUT=0 HTTP_SANITIZEPATH=false
    sed -nE 's/\r$//; s/^\s*(export\s+)?TRAEFIK_ENV_//p' "$ENV_FILE"
}

check_own_certificate() {
    local certificate key public name
    certificate=$(setting SANDBOXD_TLS_CERT) key=$(setting SANDBOXD_TLS_KEY)
    need openssl openssl
    public=$(openssl x509 -noout -pubkey -in "$certificate" 2>/dev/null) ||
        die "SANDBOXD_TLS_CERT must name a certificate in PEM form, which '$certificate' is not"
    [[ $(openssl pkey -pubout -passin pass: -in "$key" 2>/dev/null) == "$public" ]] ||
        die "SANDBOXD_TLS_KEY must name that certificate's key, in PEM form with no password, which '$key' is not"
    openssl x509 -noout -checkend 0 -in "$certificate" >/dev/null || die "$certificate has expired"
    while read -r name; do
        [[ $(openssl x509 -noout -checkhost "${name/\*/any-name}" -in "$certificate") == *"does match"* ]] ||
            die "$certificate does not cover $name; see docs/tls.md for the names that it needs"
    done < <(certificate_names)
}

check_tls() {
    local own dns email
    own=$(setting SANDBOXD_TLS_CERT)$(setting SANDBOXD_TLS_KEY) dns=$(setting SANDBOXD_ACME_DNS) email=$(setting SANDBOXD_ACME_EMAIL)
    [[ $(setting PREVIEW_ENTRYPOINT) != *_* ]] || die "PREVIEW_ENTRYPOINT cannot hold an underscore"
    if ! tls_is_on; then
        [[ -z $own$dns$email ]] || die "$ENV_FILE has settings for certificates, which need PREVIEW_TLS=true"
        return
    fi
    [[ $(setting SANDBOXD_EDGE traefik) == traefik ]] || die "PREVIEW_TLS needs Traefik; the built-in edge has no TLS"
    [[ $(setting HTTP_PORT) != "$HTTPS_PORT" ]] || die "HTTP_PORT is the plain port; with PREVIEW_TLS, port $HTTPS_PORT is opened too"
    [[ -z $email || $email =~ ^[^@[:space:]]+@[^@[:space:]]+$ ]] || die "SANDBOXD_ACME_EMAIL must be an e-mail address, not '$email'"
    [[ $dns =~ ^[a-z0-9-]*$ ]] || die "SANDBOXD_ACME_DNS must be a provider's code in lower case, such as cloudflare, not '$dns'"
    [[ -z $dns || -n $email ]] || die "SANDBOXD_ACME_DNS needs SANDBOXD_ACME_EMAIL"
    [[ -z $dns || -z $own ]] || die "set SANDBOXD_ACME_DNS or SANDBOXD_TLS_CERT, not both"
    [[ -z $own ]] || check_own_certificate
}

# pem_field NAME FILE: Traefik takes a file's content in place of its name, and so needs no mount for it.
pem_field() {
    echo "      $1: |"
    tr -d '\r' <"$2" | sed -n '/-----BEGIN /,/-----END /s/^[^-[:alnum:]+/=]*/        /p'
    echo
}

certificate_config() {
    local names
    echo "# Written by install.sh and by sandboxd reload."
    if [[ -n $(setting SANDBOXD_TLS_CERT) ]]; then
        printf 'tls:\n  certificates:\n    -\n'
        pem_field certFile "$(setting SANDBOXD_TLS_CERT)"
        pem_field keyFile "$(setting SANDBOXD_TLS_KEY)"
        return
    fi
    mapfile -t names < <(certificate_names)
    # Traefik asks for a certificate only on behalf of a router. It then serves it for all that it covers.
    cat <<YAML
http:
  routers:
    sandboxd-certificate:
      rule: 'Host(\`certificate.invalid\`)'
      entryPoints: ['$(setting PREVIEW_ENTRYPOINT web | tr '[:upper:]' '[:lower:]')']
      service: noop@internal
      tls:
        certResolver: dns
        domains: [{main: '${names[0]}', sans: [${names[1]:+"'${names[1]}'"}]}]
YAML
}

write_certificate_files() (
    data=$(data_dir)
    mkdir -p "$data/traefik"
    umask 077
    mkdir -p "$data/acme"
    [[ -z $(setting SANDBOXD_ACME_EMAIL) ]] || cat "$(host_ca_bundle)" >"$data/acme/authorities.pem"
    if tls_is_on && [[ -n $(setting SANDBOXD_TLS_CERT)$(setting SANDBOXD_ACME_DNS) ]]; then
        certificate_config >"$data/traefik/certificate.new"
        mv "$data/traefik/certificate."{new,yml}
    else
        rm -f "$data/traefik/certificate.yml"
    fi
)
