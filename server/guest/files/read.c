#include "guest/files/content.h"
#include "guest/files/handlers.h"
#include "guest/files/query.h"
#include "guest/files/range.h"
#include "lib/work.h"

typedef struct {
    Request *req;
    Place place;
    bool is_download;
    Content *content;
} Reading;

static void reading_free(Reading *reading)
{
    place_clear(&reading->place);
    g_clear_pointer(&reading->content, content_free);
    g_free(reading);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)

static bool open_file(void *data, GError **error)
{
    Reading *reading = data;
    g_autofree char *full = place_resolve(&reading->place, true, error);

    reading->content = full ? content_open(full, reading->place.path, error) : NULL;
    return reading->content != NULL;
}

/* A download that resumes starts over if the file has changed meanwhile. */
static const char *range_header(const Reading *reading)
{
    const char *if_range = request_header(reading->req, "if-range");

    return !if_range || etag_matches(if_range, reading->content->etag) ? request_header(reading->req, "range")
                                                                       : NULL;
}

static bool choose_range(const Reading *reading, Range *range, GError **error)
{
    Request *req = reading->req;
    const char *header = range_header(reading);
    int64_t size = reading->content->size;

    *range = (Range){0, size};
    if (!header && !reading->is_download && (size_t)size > CONTENT_SMALL_BYTES)
        return FAIL(error, ERROR_INVALID, "'%s' is larger than %zu MiB: send a Range, or use files/download",
                    reading->place.path, CONTENT_SMALL_BYTES / MIB);
    if (!header)
        return true;

    if (!range_parse(header, size, range, error)) {
        request_add_header(req, "Content-Range", "bytes */%jd", (intmax_t)size);
        return false;
    }
    request_add_header(req, "Content-Range", "bytes %jd-%jd/%jd", (intmax_t)range->offset,
                       (intmax_t)(range->offset + range->length - 1), (intmax_t)size);
    return true;
}

static bool send_file(const Reading *reading, GError **error)
{
    Request *req = reading->req;
    Content *content = reading->content;
    const char *if_match = request_header(req, "if-match");
    const char *if_none_match = request_header(req, "if-none-match");
    Range range;

    request_add_header(req, "ETag", "%s", content->etag);
    if (if_match && !etag_matches(if_match, content->etag))
        return FAIL(error, ERROR_PRECONDITION, "If-Match: '%s' has changed", reading->place.path);
    if (if_none_match && etag_matches(if_none_match, content->etag)) {
        request_reply(req, 304, NULL, NULL, 0);
        return true;
    }
    if (!choose_range(reading, &range, error))
        return false;

    int status = range_header(reading) ? 206 : 200;
    const char *type = reading->is_download ? "application/octet-stream" : "text/plain; charset=utf-8";
    request_add_header(req, "Accept-Ranges", "bytes");
    if (reading->is_download) {
        g_autofree char *name = g_path_get_basename(reading->place.path);
        g_autofree char *disposition = attachment_header(name);

        request_add_header(req, "Content-Disposition", "%s", disposition);
    }
    if (content->bytes)
        request_reply(req, status, type, (const char *)g_bytes_get_data(content->bytes, NULL) + range.offset,
                      (size_t)range.length);
    else
        request_reply_file(req, status, type, fd_steal(&content->fd), range.offset, range.length);
    return true;
}

static void on_opened(void *data, const GError *error)
{
    const Reading *reading = data;
    g_autoptr(GError) failure = NULL;

    if (error || !send_file(reading, &failure))
        request_fail(reading->req, error ? error : failure);
}

static bool start_reading(Request *req, bool is_download, GError **error)
{
    g_autoptr(Reading) reading = g_new(Reading, 1);

    *reading = (Reading){.req = req, .is_download = is_download};
    if (!query_place(req, "path", PLACE_REQUIRED | PLACE_FILE, &reading->place, error))
        return false;

    Reading *job = g_steal_pointer(&reading);
    request_hold(req, work_start(WORK_QUICK, open_file, job, (GDestroyNotify)reading_free, on_opened, job));
    return true;
}

bool files_read(Request *req, GError **error)
{
    return start_reading(req, false, error);
}

bool files_download(Request *req, GError **error)
{
    return start_reading(req, true, error);
}
