/* Model calls and their replies: what is read from them must not depend on where they are cut. */
#include "fuzz.h"

#include "gateway/mask.h"
#include "gateway/meter.h"
#include "gateway/model_request.h"

#define SECRET "sk-sk-key"

typedef struct {
    Meter meter;
    ModelRequest request;
    bool refused;
    GString *sent;
    Mask mask;
    GString *masked;
} Reading;

void fuzz_set_up(void)
{
}

static void on_piece(void *data, const char *bytes, size_t length)
{
    Reading *reading = data;

    if (length)
        meter_feed(&reading->meter, bytes, length);
    reading->refused =
        reading->refused || !model_request_feed(&reading->request, bytes, length, reading->sent, NULL);
    mask_feed(&reading->mask, bytes, length, reading->masked);
}

static GString *describe(const char *bytes, size_t length, size_t piece)
{
    g_autoptr(GString) sent = g_string_new(NULL);
    GString *out = g_string_new(NULL);
    Reading reading = {.sent = sent, .mask.secret = SECRET, .masked = out};
    const ModelRequest *request = &reading.request;

    fuzz_feed(bytes, length, piece, on_piece, &reading);
    on_piece(&reading, "", 0);
    mask_clear(&reading.mask);
    g_assert_true(out->len == length && !memmem(out->str, out->len, SECRET, strlen(SECRET)));

    Usage usage = meter_usage(&reading.meter, 1000);
    const int64_t counts[] = {usage.input,      usage.output,      usage.reasoning,
                              usage.cache_read, usage.cache_write, usage.cache_write_1h};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_assert_cmpint(counts[i], >=, 0);
        g_string_append_printf(out, " %" G_GINT64_FORMAT, counts[i]);
    }
    if (reading.refused)
        return out;

    g_string_append_printf(out, " %s %zu %" G_GINT64_FORMAT " %d", request->model, request->prompt_bytes,
                           request->max_output, request->streams);
    model_request_close(request, false, sent);
    g_assert_cmpuint(sent->len, ==, length);

    /* The provider must run the model that was priced. */
    g_autoptr(cJSON) json = json_parse(bytes, length, NULL);
    if (json_string(json, "model"))
        g_assert_cmpstr(json_string(json, "model"), ==, request->model);
    return out;
}

void fuzz_one(const char *bytes, size_t length)
{
    g_autoptr(GString) whole = describe(bytes, length, length);
    g_autoptr(GString) cut = describe(bytes, length, fuzz_piece_size(length));

    g_assert_true(g_string_equal(whole, cut));
}
