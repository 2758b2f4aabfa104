#include "runtime/image_fetch.h"

#include "lib/id.h"
#include "lib/lines.h"
#include "runtime/engine.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#define TIMEOUT_S 3600
#define TAIL_BYTES 1500
#define TAR_END_BYTES 1024

typedef struct {
    Call call;
    Call *transfer;
    GBytes *context;
    Lines lines;
    GString *tail;
    char *failure;
    ProgressFn *on_log;
    DoneFn *done;
    void *data;
} Fetch;

static la_ssize_t on_tar_bytes(struct archive *writer, void *tar, const void *bytes, size_t length)
{
    g_byte_array_append(tar, bytes, (guint)length);
    return (la_ssize_t)length;
}

static GByteArray *tar_new(const char *const *files)
{
    GByteArray *tar = g_byte_array_new();
    struct archive *writer = archive_write_new();

    archive_write_set_format_ustar(writer);
    archive_write_set_bytes_per_block(writer, 0);
    archive_write_open(writer, tar, NULL, on_tar_bytes, NULL);
    for (; *files; files += 2) {
        struct archive_entry *entry = archive_entry_new();

        archive_entry_set_pathname(entry, files[0]);
        archive_entry_set_mode(entry, AE_IFREG | 0755);
        archive_entry_set_size(entry, (la_int64_t)strlen(files[1]));
        archive_write_header(writer, entry);
        archive_write_data(writer, files[1], strlen(files[1]));
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return tar;
}

GBytes *image_context_new(const char *const *files)
{
    return g_byte_array_free_to_bytes(tar_new(files));
}

/* The Dockerfile goes in front, under a name that the rest cannot know, and so cannot replace. The engine
 * keeps what the ignore file names from COPY. */
static GBytes *whole_context(const ImageSpec *spec, const char *dockerfile_name)
{
    g_autofree char *ignored = g_strconcat(".dockerignore\n", dockerfile_name, "\n", NULL);
    GByteArray *tar =
        tar_new((const char *[]){dockerfile_name, spec->dockerfile, ".dockerignore", ignored, NULL});

    if (spec->context) {
        g_byte_array_set_size(tar, tar->len - TAR_END_BYTES);
        g_byte_array_append(tar, g_bytes_get_data(spec->context, NULL),
                            (guint)g_bytes_get_size(spec->context));
    }
    return g_byte_array_free_to_bytes(tar);
}

static void fetch_free(Call *call)
{
    Fetch *fetch = (Fetch *)call;

    g_clear_pointer(&fetch->transfer, call_cancel);
    g_bytes_unref(fetch->context);
    lines_clear(&fetch->lines);
    g_string_free(fetch->tail, true);
    g_free(fetch->failure);
    g_free(fetch);
}

static void note(Fetch *fetch, const char *text)
{
    g_string_append(fetch->tail, text);
    if (fetch->tail->len > TAIL_BYTES)
        g_string_erase(fetch->tail, 0, (gssize)(fetch->tail->len - TAIL_BYTES));
    if (fetch->on_log)
        fetch->on_log(fetch->data, text);
}

static bool on_line(void *data, const char *line, size_t length)
{
    Fetch *fetch = data;
    g_autoptr(cJSON) message = json_parse_lossy(line, length, NULL);
    const char *failure =
        json_string(json_item(message, "errorDetail"), "message") ?: json_string(message, "error");
    const char *status = json_string(message, "status");
    const char *layer = json_string(message, "id");

    if (failure) {
        str_set(&fetch->failure, failure);
    } else if (json_string(message, "stream")) {
        note(fetch, json_string(message, "stream"));
    } else if (status && !json_int(json_item(message, "progressDetail"), "current")) {
        g_autofree char *text = g_strconcat(layer ?: "", layer ? ": " : "", status, "\n", NULL);

        note(fetch, text);
    }
    return true;
}

static bool on_data(void *data, const char *bytes, size_t length)
{
    Fetch *fetch = data;

    if (!lines_feed(&fetch->lines, bytes, length, on_line, fetch, NULL))
        lines_clear(&fetch->lines);
    return true;
}

static void on_end(void *data, const HttpResponse *response, const GError *error)
{
    Fetch *fetch = data;
    g_autoptr(cJSON) refusal = response && response->status >= 400 ? http_json(response) : NULL;
    g_autofree char *tail = g_utf8_make_valid(fetch->tail->str, -1);
    const char *verb = fetch->context ? "build" : "pull";
    g_autoptr(GError) result = NULL;

    fetch->transfer = NULL;
    if (error)
        result = error_new(ERROR_UNAVAILABLE, "the %s was cut short: %s", verb, error->message);
    else if (response->status >= 400 || fetch->failure)
        result = error_new(ERROR_INVALID, "the %s failed: %s%s%s", verb,
                           fetch->failure ?: json_string(refusal, "message") ?: "Docker refused it",
                           *tail ? "\n" : "", tail);
    fetch->done(fetch->data, result);
    fetch_free(&fetch->call);
}

static void add_field(GString *path, const char *name, const char *value)
{
    if (str_empty(value))
        return;
    g_string_append_printf(path, "&%s=", name);
    g_string_append_uri_escaped(path, value, NULL, false);
}

static char *path_for(const ImageSpec *spec, const char *dockerfile_name)
{
    if (!spec->dockerfile) {
        GString *path = g_string_new("/images/create?fromImage=");

        g_string_append_uri_escaped(path, spec->name, NULL, false);
        /* With no tag the engine would pull every one. */
        if (!strchr(strrchr(spec->name, '/') ?: spec->name, ':'))
            add_field(path, "tag", "latest");
        return g_string_free(path, false);
    }

    GString *path = g_string_new("/build?rm=1&forcerm=1");
    g_autofree char *args = spec->args ? json_print(spec->args) : NULL;

    add_field(path, "t", spec->name);
    add_field(path, "dockerfile", dockerfile_name);
    add_field(path, "target", spec->target);
    add_field(path, "buildargs", args);
    add_field(path, "networkmode", spec->host_network ? "host" : NULL);
    return g_string_free(path, false);
}

Call *image_fetch(const ImageSpec *spec, DoneFn *done, void *data)
{
    g_autofree char *dockerfile_name = token_new("Dockerfile.");
    g_autofree char *path = path_for(spec, dockerfile_name);
    Fetch *fetch = g_new(Fetch, 1);
    HttpRequest request = {.method = "POST",
                           .headers = (const char *[]){"Content-Type: application/x-tar", NULL},
                           .timeout_s = TIMEOUT_S,
                           .on_data = on_data};

    *fetch = (Fetch){.call.cancel = fetch_free,
                     .context = spec->dockerfile ? whole_context(spec, dockerfile_name) : NULL,
                     .lines.max_bytes = MIB,
                     .tail = g_string_new(NULL),
                     .on_log = spec->on_log,
                     .done = done,
                     .data = data};
    if (fetch->context)
        request.body = g_bytes_get_data(fetch->context, &request.body_length);
    fetch->transfer = engine_stream(path, request, on_end, fetch);
    return &fetch->call;
}
