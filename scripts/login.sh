# shellcheck shell=bash
# The operator's first login. The server keeps only a hash of the password; this keeps what it generated.

LOGIN_FILE=$ROOT/.console-login

saved_password() {
    [[ ! -f $LOGIN_FILE ]] || sed -n 's/^password=//p' "$LOGIN_FILE"
}

# write_login PASSWORD
write_login() {
    private_file "$LOGIN_FILE"
    printf 'console_url=%s\napi_key=%s\npassword=%s\n' "$(public_url console)" "$(operator_token)" "$1" >"$LOGIN_FILE"
}

# Setting the password also logs in, and that login is ended at once.
generate_password() {
    local password headers
    password=$(head -c 15 /dev/urandom | base32 | tr '[:upper:]' '[:lower:]')
    headers=$(call_api /v1/auth/setup @- --fail --dump-header - <<<"{\"password\":\"$password\"}") ||
        die "the API at $(api_address) did not take the new password"
    write_login "$password"
    [[ $headers =~ x-sandboxd-login:\ ([0-9A-Z]+) ]]
    call_api "/v1/auth/logins/${BASH_REMATCH[1]}" '' --fail --request DELETE
}

ensure_login() {
    if [[ $(fetch --fail "http://$(api_address)/v1/auth/status") == *'"password_set":true'* ]]; then
        write_login "$(saved_password)"
    else
        generate_password
    fi
}

reset_password() {
    call_api /v1/auth/password '' --fail --request DELETE ||
        die "the API at $(api_address) did not clear the password; if .env has changed, run ./install.sh first"
    generate_password
}

print_login() {
    local password
    password=$(saved_password)
    echo "  Console   $(public_url console)"
    if [[ -n $password ]]; then
        echo "  Login     admin, with the password $password (unless you have changed it)"
    else
        echo "  Login     admin; ./console-login.sh --reset-password makes a new password"
    fi
}
