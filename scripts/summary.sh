# shellcheck shell=bash
# What the installer tells the operator at the end.

print_tunnel() {
    local server ssh_port address forwards='' command=ssh
    read -r _ _ server ssh_port <<<"$1"
    for address in "$(edge_address)" "$(api_address)"; do
        forwards+=" -L ${address##*:}:$address"
        ((${address##*:} >= 1024)) || command='sudo ssh'
    done
    [[ $ssh_port == 22 ]] || forwards+=" -p $ssh_port"
    cat <<TEXT
To use it from your own computer, keep this running there (behind NAT, use the address you log in to):
  $command -N$forwards ${SUDO_USER:-root}@$server
TEXT
}

print_reach() {
    local connection
    connection=$(ssh_connection)
    if [[ $(setting HTTP_BIND 127.0.0.1) == 127.* ]]; then
        echo "Only this host can reach it. To serve others: ./install.sh --domain example.com"
        [[ -z $connection ]] || print_tunnel "$connection"
    else
        echo "DNS must lead $(public_host console) and $(public_host '*' | sed 's/^[^.]*/*/') to this host."
        [[ $(public_url api) == https:* ]] || echo "Traffic, keys included, is not encrypted: see docs/tls.md."
    fi
}

print_summary() {
    local console
    console=$(setting SANDBOXD_CONSOLE)
    echo
    [[ ${console,,} =~ ^(0|false|no|off)$ ]] || print_login
    cat <<TEXT
  API       http://$(api_address) and $(public_url api)
  Previews  $(public_url 's-<id>-<port>')
  API key   $(operator_token)   (./console-login.sh shows it again)
  CLI       sbx login http://$(api_address)   then   sbx new "a todo app"

From a prompt to a running app:

  API=http://$(api_address) AUTH="Authorization: Bearer $(operator_token)"
  curl \$API/healthz
  curl -H "\$AUTH" \$API/v1/agents/claude-code/api-key -d '{"api_key":"YOUR_ANTHROPIC_KEY"}'
  ID=\$(curl -s -H "\$AUTH" \$API/sandbox -d '{"ports":[3000]}' | grep -o '"id":"[^"]*' | head -1 | cut -c7-)
  curl -H "\$AUTH" \$API/v1/sandboxes/\$ID/tasks -d '{"prompt":"build a todo app on port 3000","agent":"opencode"}'
  echo "open $(public_url "s-\$ID-3000")"

TEXT
    print_reach
}
