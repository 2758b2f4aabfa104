#include "gateway/json_scan.h"

#include <string.h>

#define MAX_COUNT 1e9

enum {
    BETWEEN,
    IN_STRING,
    IN_ESCAPE,
    AFTER_STRING, /* which is a key if a colon follows */
    IN_LITERAL,
};

static void keep(JsonScan *scan, const char *bytes, size_t length)
{
    if (scan->length < SCAN_TEXT_BYTES - 1)
        *(char *)mempcpy(scan->text + scan->length, bytes, MIN(length, SCAN_TEXT_BYTES - 1 - scan->length)) =
            '\0';
    scan->length += length;
}

static void begin(JsonScan *scan, int state)
{
    scan->state = state;
    scan->length = 0;
    *scan->text = '\0';
}

static void set_key(JsonScan *scan, const char *key)
{
    g_strlcpy(scan->key, key, SCAN_KEY_BYTES);
    if (scan->depth <= SCAN_LEVELS)
        g_strlcpy(scan->path[scan->depth - 1], key, SCAN_KEY_BYTES);
}

static bool is_literal_part(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

static void take_between(JsonScan *scan, char byte)
{
    if (byte == '{' || (byte == '[' && scan->depth)) {
        scan->depth++;
        set_key(scan, "");
    } else if (scan->depth && (byte == '}' || (byte == ']' && scan->depth > 1))) {
        scan->complete = !--scan->depth;
        *scan->key = '\0';
    } else if (scan->depth && byte == '"') {
        begin(scan, IN_STRING);
    } else if (scan->depth && is_literal_part(byte)) {
        begin(scan, IN_LITERAL);
        keep(scan, &byte, 1);
    } else {
        scan->broken = !g_ascii_isspace(byte) && !(scan->depth && byte == ',');
    }
}

static void take(JsonScan *scan, char byte, TokenFn *on_token, void *data)
{
    if (scan->state == IN_LITERAL && is_literal_part(byte)) {
        keep(scan, &byte, 1);
    } else if (scan->state == AFTER_STRING && byte == ':') {
        set_key(scan, scan->text);
        on_token(data, scan, TOKEN_KEY);
        scan->state = BETWEEN;
    } else if (scan->state != AFTER_STRING || !g_ascii_isspace(byte)) {
        if (scan->state != BETWEEN)
            on_token(data, scan, scan->state == IN_LITERAL ? TOKEN_LITERAL : TOKEN_STRING);
        scan->state = BETWEEN;
        take_between(scan, byte);
    }
}

/* Nearly all of a prompt is in strings, so this goes from quote to quote. */
static size_t take_string(JsonScan *scan, const char *bytes, size_t length)
{
    size_t skipped = scan->state == IN_ESCAPE;
    const char *quote = memchr(bytes + skipped, '"', length - skipped);
    size_t end = quote ? (size_t)(quote - bytes) : length;
    size_t backslashes = 0;

    while (end - backslashes > skipped && bytes[end - backslashes - 1] == '\\')
        backslashes++;

    bool escaped = backslashes % 2;
    keep(scan, bytes, end + (quote && escaped));
    scan->state = quote ? (escaped ? IN_STRING : AFTER_STRING) : (escaped ? IN_ESCAPE : IN_STRING);
    return quote ? end + 1 : end;
}

size_t json_scan_feed(JsonScan *scan, const char *bytes, size_t length, TokenFn *on_token, void *data)
{
    size_t at = 0;

    while (at < length && !scan->complete && !scan->broken)
        if (scan->state == IN_STRING || scan->state == IN_ESCAPE)
            at += take_string(scan, bytes + at, length - at);
        else
            take(scan, bytes[at++], on_token, data);
    return at;
}

int64_t json_scan_count(const JsonScan *scan)
{
    double number = g_ascii_strtod(scan->text, NULL);

    return number > 0 ? (int64_t)MIN(number, MAX_COUNT) : 0;
}
