#include "fuzz.h"

#include "lib/log.h"

#include <signal.h>

#define US_PER_INPUT (INT64_C(3600) * G_USEC_PER_SEC)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static int64_t inputs;

/* These replace GLib's clocks, so that the paths that an input takes do not depend on the machine's speed. */
gint64 g_get_real_time(void)
{
    return FUZZ_NOW_MS * 1000;
}

gint64 g_get_monotonic_time(void)
{
    return inputs * US_PER_INPUT;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    signal(SIGPIPE, SIG_IGN);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_setenv("SANDBOXD_LOG_LEVEL", "error", true);
    g_assert_true(log_init("fuzz", NULL));
    fuzz_set_up();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    inputs++;
    fuzz_one((const char *)bytes, length);
    return 0;
}

void fuzz_feed(const char *bytes, size_t length, size_t piece, PieceFn *on_piece, void *data)
{
    for (size_t at = 0; at < length; at += piece)
        on_piece(data, bytes + at, MIN(piece, length - at));
}

size_t fuzz_piece_size(size_t length)
{
    return 1 + length % 13;
}

cJSON *fuzz_json(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    cJSON *parsed = cJSON_Parse(json);

    g_assert_nonnull(parsed);
    return parsed;
}

void fuzz_check_json(cJSON *json)
{
    g_autoptr(cJSON) owned = json;
    g_autofree char *text = json_print(owned);
    g_autoptr(cJSON) again = cJSON_Parse(text);

    g_assert_nonnull(again);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strchr(text, '\n'));
}
