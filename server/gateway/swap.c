#include "gateway/swap.h"

#include "lib/host_pattern.h"
#include "lib/wire.h"

#define BASIC "Basic "
/* A short placeholder may stand for a long value, many times over. */
#define MAX_SWAPPED_BYTES (2 * HEAD_MAX_BYTES)
/* Each is looked for in every byte of the response. */
#define MAX_SECRETS_PER_HOST 16

static bool is_bound(const cJSON *secret, const char *host)
{
    return host_matches(json_item(secret, "hosts"), host);
}

bool swap_binds(const cJSON *secrets, const char *host)
{
    const cJSON *secret = NULL;

    cJSON_ArrayForEach (secret, secrets)
        if (is_bound(secret, host))
            return true;
    return false;
}

/* Refuses whatever a server might read as a step up. */
static bool is_below(const char *target, const char *path)
{
    g_autofree char *given = g_strndup(target, strcspn(target, "?"));
    size_t length = strlen(path) - g_str_has_suffix(path, "/");

    return strncmp(given, path, length) == 0 && (!given[length] || given[length] == '/') &&
           !strstr(given + length, "..") && !strpbrk(given + length, "%\\");
}

static bool check_place(const Swap *swap, const cJSON *secret, const Head *request, bool in_url,
                        GError **error)
{
    const char *path = json_string(secret, "path");

    if (!swap->tls && !json_bool(secret, "allow_http"))
        return FAIL(error, ERROR_FORBIDDEN, "the secret %s is sent only over HTTPS; see allow_http",
                    secret->string);
    if (in_url && !json_bool(secret, "allow_url"))
        return FAIL(error, ERROR_FORBIDDEN, "the secret %s is sent only in headers; see allow_url",
                    secret->string);
    if (path && !is_below(request->target, path))
        return FAIL(error, ERROR_FORBIDDEN, "the secret %s is sent only to %s", secret->string, path);
    return true;
}

/* The secret whose placeholder starts `text`, if it is bound to this host. */
static const cJSON *secret_at(const Swap *swap, const char *text)
{
    const cJSON *secret = NULL;

    cJSON_ArrayForEach (secret, swap->secrets)
        if (g_str_has_prefix(text, json_string(secret, "placeholder")) && is_bound(secret, swap->host))
            return secret;
    return NULL;
}

static bool append_swapped(const Swap *swap, const Head *request, const char *text, GString *out,
                           GError **error)
{
    bool in_url = text == request->target;

    for (const char *found; (found = strstr(text, SECRET_PLACEHOLDER_PREFIX));) {
        const cJSON *secret = secret_at(swap, found);

        g_string_append_len(out, text, found - text + !secret);
        text = found + (secret ? strlen(json_string(secret, "placeholder")) : 1);
        if (!secret)
            continue;
        if (!check_place(swap, secret, request, in_url, error))
            return false;
        if (in_url)
            g_string_append_uri_escaped(out, json_string(secret, "value"), NULL, false);
        else
            g_string_append(out, json_string(secret, "value"));
        if (!g_ptr_array_find_with_equal_func(swap->used, secret->string, g_str_equal, NULL))
            g_ptr_array_add(swap->used, g_strdup(secret->string));
        if (out->len > MAX_SWAPPED_BYTES)
            return FAIL(error, ERROR_TOO_LARGE, "with its secrets, the request's head is too large");
    }
    g_string_append(out, text);
    return true;
}

static bool append_basic(const Swap *swap, const Head *request, const char *value, GString *out,
                         GError **error)
{
    size_t length = 0;
    g_autofree char *bytes = (char *)g_base64_decode(value + strlen(BASIC), &length);
    g_autofree char *login = g_strndup(bytes, length);
    g_autoptr(GString) swapped = g_string_new(NULL);

    if (!append_swapped(swap, request, login ?: "", swapped, error))
        return false;
    if (str_equal(swapped->str, login ?: ""))
        return append_swapped(swap, request, value, out, error);

    g_autofree char *encoded = g_base64_encode((const uint8_t *)swapped->str, swapped->len);
    g_string_append_printf(out, BASIC "%s", encoded);
    scrub_hide_login(swap->scrub, encoded, value + strlen(BASIC));
    return true;
}

static bool write_header(const Swap *swap, const Head *request, const Header *header, GString *out,
                         GError **error)
{
    /* The response must be readable here. */
    if (header_is(header, "accept-encoding") || header_is(header, "sec-websocket-extensions"))
        return true;

    bool basic = header->value == head_get(request, "authorization") &&
                 strncasecmp(header->value, BASIC, strlen(BASIC)) == 0;
    g_string_append_printf(out, "%s: ", header->name);
    if (!(basic ? append_basic : append_swapped)(swap, request, header->value, out, error))
        return false;
    g_string_append(out, "\r\n");
    return true;
}

bool swap_write_request(const Swap *swap, const Head *request, GString *out, GError **error)
{
    g_autoptr(GString) target = g_string_new(NULL);
    const cJSON *secret = NULL;
    int bound = 0;

    if (!append_swapped(swap, request, request->target, target, error))
        return false;
    head_write_request_line(out, request->method, target->str);
    head_write(out, "Host", request->host);
    for (size_t i = 0; i < request->count; i++) {
        const Header *header = &request->headers[i];

        if (header_is(header, "proxy-authorization"))
            continue;
        if (!swap->scrub)
            head_copy(out, header);
        else if (!write_header(swap, request, header, out, error))
            return false;
    }
    if (swap->scrub)
        head_write(out, "Accept-Encoding", "identity");
    /* Those that were not sent now may have been sent before, and kept. */
    cJSON_ArrayForEach (secret, swap->secrets) {
        if (!is_bound(secret, swap->host))
            continue;
        if (++bound > MAX_SECRETS_PER_HOST)
            return FAIL(error, ERROR_TOO_LARGE, "more than %d secrets are bound to %s", MAX_SECRETS_PER_HOST,
                        swap->host);
        scrub_hide(swap->scrub, json_string(secret, "value"));
    }
    return true;
}
