#include "gateway/access_headers.h"

#include <inttypes.h>

#define COOKIE "sandbox_preview"
#define SECURE_COOKIE "__Host-" COOKIE
#define FRAMED_COOKIE COOKIE "_framed"
/* A partitioned cookie is kept even where third-party cookies are blocked, for that embedding site alone. */
#define PARTITIONED "Secure; SameSite=None; Partitioned"

bool access_cookie_is_ours(const char *text)
{
    static const char *const NAMES[] = {COOKIE, SECURE_COOKIE, FRAMED_COOKIE};
    /* Browsers send the nameless cookie "=a=b" back as "a=b". */
    const char *name = text + strspn(text, "= \t");
    size_t length = strcspn(name, "=; \t");

    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (length == strlen(NAMES[i]) && memcmp(name, NAMES[i], length) == 0)
            return true;
    return false;
}

static bool may_hold_ours(const Header *header)
{
    return header_is(header, "cookie") && strstr(header->value, COOKIE);
}

GStrv access_cookies_read(const Head *request)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();

    for (size_t i = 0; i < request->count; i++) {
        if (!may_hold_ours(&request->headers[i]))
            continue;

        g_auto(GStrv) pairs = g_strsplit(request->headers[i].value, ";", -1);
        for (char **pair = pairs; *pair; pair++)
            if (access_cookie_is_ours(*pair) && strchr(*pair, '='))
                g_strv_builder_add(values, g_strstrip(strchr(*pair, '=') + 1));
    }
    return g_strv_builder_end(values);
}

static void write_cookie(GString *out, const char *name, const char *token, int64_t lifetime_s,
                         const char *reach)
{
    g_string_append_printf(out, "Set-Cookie: %s=%s; Path=/; Max-Age=%" PRId64 "; HttpOnly; %s\r\n", name,
                           token, lifetime_s, reach);
}

void access_cookies_write(GString *out, const char *token, int64_t lifetime_s, bool https)
{
    if (https) {
        write_cookie(out, SECURE_COOKIE, token, lifetime_s, PARTITIONED);
        return;
    }
    /* Over plain http only some browsers take the second, and only under localhost. */
    write_cookie(out, COOKIE, token, lifetime_s, "SameSite=Lax");
    write_cookie(out, FRAMED_COOKIE, token, lifetime_s, PARTITIONED);
}

static void copy_other_cookies(GString *out, const Header *header)
{
    g_auto(GStrv) pairs = g_strsplit(header->value, ";", -1);
    g_autoptr(GString) kept = g_string_new(NULL);

    for (char **pair = pairs; *pair; pair++)
        if (*g_strstrip(*pair) && !access_cookie_is_ours(*pair))
            g_string_append_printf(kept, "%s%s", kept->len ? "; " : "", *pair);
    if (kept->len)
        head_write(out, header->name, kept->str);
}

void access_copy_header(GString *out, const Header *header)
{
    if (may_hold_ours(header))
        copy_other_cookies(out, header);
    else if (!header_is(header, ACCESS_HEADER))
        head_copy(out, header);
}
