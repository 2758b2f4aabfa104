#include "gateway/scrub.h"

#include "gateway/mask.h"

#define ZLIB_CONST
#include <zlib.h>

/* A body may unpack to this much, and to so many times its size beyond that. */
#define FREE_UNPACKED_BYTES MIB
#define MAX_PACKING_RATIO 100
#define GZIP_OR_ZLIB (MAX_WBITS + 32)
#define WEBSOCKET_SLACK 3

struct Scrub {
    GArray *masks;        /* the longest secret first, as another may be part of it */
    char *login;          /* the Basic credential that the host got, */
    char *login_stand_in; /* and the one that the sandbox sent */
    bool packed;
    z_stream stream;
    size_t packed_bytes;
    size_t unpacked_bytes;
};

static void drop_mask(void *mask)
{
    mask_clear(mask);
    g_free((char *)((Mask *)mask)->secret);
}

Scrub *scrub_new(void)
{
    Scrub *scrub = g_new0(Scrub, 1);

    scrub->masks = g_array_new(false, false, sizeof(Mask));
    g_array_set_clear_func(scrub->masks, drop_mask);
    return scrub;
}

void scrub_free(Scrub *scrub)
{
    if (scrub->packed)
        inflateEnd(&scrub->stream);
    g_array_unref(scrub->masks);
    g_free(scrub->login);
    g_free(scrub->login_stand_in);
    g_free(scrub);
}

static Mask *mask_at(const Scrub *scrub, unsigned index)
{
    return &g_array_index(scrub->masks, Mask, index);
}

static void add_spelling(Scrub *scrub, const char *text)
{
    unsigned at = 0;

    for (; at < scrub->masks->len && strlen(mask_at(scrub, at)->secret) >= strlen(text); at++)
        if (str_equal(mask_at(scrub, at)->secret, text))
            return;
    g_array_insert_vals(scrub->masks, at, &(Mask){.secret = g_strdup(text)}, 1);
}

void scrub_hide(Scrub *scrub, const char *secret)
{
    g_autofree char *in_url = g_uri_escape_string(secret, NULL, false);
    g_autoptr(GString) in_json = g_string_new(secret);

    add_spelling(scrub, secret);
    add_spelling(scrub, in_url);
    g_string_replace(in_json, "\\", "\\\\", 0);
    g_string_replace(in_json, "\"", "\\\"", 0);
    add_spelling(scrub, in_json->str);
    g_string_replace(in_json, "/", "\\/", 0);
    add_spelling(scrub, in_json->str);
}

void scrub_hide_login(Scrub *scrub, const char *login, const char *stand_in)
{
    g_autofree char *unpadded = g_strndup(login, strcspn(login, "="));

    str_set(&scrub->login, login);
    str_set(&scrub->login_stand_in, stand_in);
    add_spelling(scrub, login);
    scrub_hide(scrub, unpadded);
}

/* Gitea's Git LFS hands a client its own credential, to send with each object. */
static void hand_back_login(Scrub *scrub, Exchange *exchange)
{
    for (unsigned i = 0; i < scrub->masks->len; i++)
        if (str_equal(mask_at(scrub, i)->secret, scrub->login))
            mask_at(scrub, i)->stand_in = scrub->login_stand_in;
    relay_resize_response(exchange);
}

/* Some servers change the case of what they echo in a head. */
static bool holds_secret(const Scrub *scrub, const char *text)
{
    for (unsigned i = 0; i < scrub->masks->len; i++)
        if (strcasestr(text, mask_at(scrub, i)->secret))
            return true;
    return false;
}

bool scrub_begin(Scrub *scrub, Exchange *exchange, const Head *response, GError **error)
{
    static const char *const READABLE[] = {"gzip", "x-gzip", "deflate", NULL};

    if (holds_secret(scrub, response->reason) ||
        (response->upgrade && holds_secret(scrub, response->upgrade)))
        return FAIL(error, ERROR_UNAVAILABLE, "repeated a secret in its status line");
    for (unsigned i = 0; response->status == HTTP_STATUS_SWITCHING_PROTOCOLS && i < scrub->masks->len; i++)
        mask_at(scrub, i)->slack = WEBSOCKET_SLACK;
    if (scrub->login && response->body != BODY_NONE &&
        head_mentions(response, "content-type", "git-lfs+json"))
        hand_back_login(scrub, exchange);

    for (size_t i = 0; response->body != BODY_NONE && i < response->count; i++) {
        const Header *header = &response->headers[i];

        if (!header_is(header, "content-encoding") || strcasecmp(header->value, "identity") == 0)
            continue;

        g_autofree char *encoding = g_ascii_strdown(header->value, -1);
        if (scrub->packed || str_index(READABLE, encoding) < 0 ||
            inflateInit2(&scrub->stream, GZIP_OR_ZLIB) != Z_OK)
            return FAIL(error, ERROR_UNAVAILABLE, "answered in a Content-Encoding that was not asked for");
        scrub->packed = true;
        relay_resize_response(exchange);
    }
    return true;
}

void scrub_header(const Scrub *scrub, const Header *header, GString *out)
{
    if (!(scrub->packed && header_is(header, "content-encoding")) && !holds_secret(scrub, header->name) &&
        !holds_secret(scrub, header->value))
        head_copy(out, header);
}

static bool unpack(z_stream *stream, const char *bytes, size_t length, GString *out)
{
    char piece[16 * KIB];

    stream->next_in = (const Bytef *)bytes;
    stream->avail_in = (uInt)length;
    do {
        stream->next_out = (Bytef *)piece;
        stream->avail_out = sizeof piece;

        int result = inflate(stream, Z_SYNC_FLUSH);
        g_string_append_len(out, piece, (gssize)(sizeof piece - stream->avail_out));
        /* A gzip body may have several members. */
        if (result == Z_STREAM_END)
            result = inflateReset(stream);
        if (result != Z_OK && result != Z_BUF_ERROR)
            return false;
    } while (stream->avail_in || !stream->avail_out);
    return true;
}

bool scrub_body(Scrub *scrub, const char *bytes, size_t length, GString *out)
{
    g_autoptr(GString) text = g_string_sized_new(length);

    if (!scrub->packed)
        g_string_append_len(text, bytes, (gssize)length);
    else if (!unpack(&scrub->stream, bytes, length, text))
        return false;
    scrub->packed_bytes += length;
    scrub->unpacked_bytes += text->len;
    if (scrub->unpacked_bytes > FREE_UNPACKED_BYTES + scrub->packed_bytes * MAX_PACKING_RATIO)
        return false;

    for (unsigned i = 0; i < scrub->masks->len; i++) {
        g_autoptr(GString) before = text;

        text = g_string_sized_new(before->len);
        if (before->len)
            mask_feed(mask_at(scrub, i), before->str, before->len, text);
        if (!length)
            mask_feed(mask_at(scrub, i), "", 0, text);
    }
    g_string_append_len(out, text->str, (gssize)text->len);
    return true;
}
