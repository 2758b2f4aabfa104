/* A file sent in parts, in any order, straight into the staged file that becomes the result. */
#include "guest/files/content.h"
#include "guest/files/handlers.h"
#include "guest/files/job.h"
#include "guest/files/range.h"
#include "guest/files/unpack.h"
#include "lib/id.h"

#include <string.h>

#define MAX_UPLOADS 32
#define MAX_SIZE_BYTES ((int64_t)1 << 40)
#define MAX_RANGES 1024
#define IDLE_S 3600
#define SHA256_DIGITS 64

typedef struct {
    Id id;
    Place place;
    int64_t size; /* -1 if it was not declared */
    bool unpack;
    int strip;
    WriteOptions options; /* as given at the start; those given at the end take their place */
    Stage *stage;

    /* Under the lock. Parts share an upload; completing or removing it needs it alone. */
    GArray *received;
    int parts_in_flight;
    bool closing;
    int64_t used_us;
} Upload;

static GMutex lock;
static GQueue uploads;
static bool expiry_is_due; /* the loop's own */

static void upload_free(Upload *upload)
{
    place_clear(&upload->place);
    write_options_clear(&upload->options);
    stage_free(upload->stage);
    g_array_unref(upload->received);
    g_free(upload);
}

/* Needs the lock. */
static cJSON *upload_to_json(const Upload *upload)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", upload->id.text);
    path_add_to_json(json, upload->place.path);
    if (upload->size >= 0)
        json_add_int(json, "size", upload->size);

    cJSON *received = cJSON_AddArrayToObject(json, "received");
    for (unsigned i = 0; i < upload->received->len; i++) {
        cJSON *range = cJSON_CreateObject();

        json_add_int(range, "offset", g_array_index(upload->received, Range, i).offset);
        json_add_int(range, "length", g_array_index(upload->received, Range, i).length);
        json_add(received, NULL, range);
    }
    return json;
}

/* Gives the caller the use of an upload, until release or discard. */
static Upload *acquire(const char *id, bool alone, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    for (GList *link = uploads.head; link; link = link->next) {
        Upload *upload = link->data;

        if (g_ascii_strcasecmp(upload->id.text, id) != 0)
            continue;
        if (upload->closing || (alone && upload->parts_in_flight))
            return FAIL_NULL(error, ERROR_CONFLICT, "another call on upload %s is under way", id);
        upload->closing = alone;
        upload->parts_in_flight += !alone;
        return upload;
    }
    return FAIL_NULL(error, ERROR_NOT_FOUND,
                     "no such upload; one ends after an idle hour or when the sandbox stops");
}

/* Needs the lock. */
static void release(Upload *upload)
{
    upload->parts_in_flight -= !upload->closing;
    upload->closing = false;
    upload->used_us = g_get_monotonic_time();
}

static void discard(Upload *upload)
{
    g_mutex_lock(&lock);
    g_queue_remove(&uploads, upload);
    g_mutex_unlock(&lock);
    upload_free(upload);
}

static bool drop_idle(void *unused, GError **error)
{
    int64_t oldest_us = g_get_monotonic_time() - (int64_t)IDLE_S * G_USEC_PER_SEC;
    GSList *idle = NULL;

    g_mutex_lock(&lock);
    for (GList *link = uploads.head; link; link = link->next) {
        Upload *upload = link->data;

        if (!upload->closing && !upload->parts_in_flight && upload->used_us < oldest_us) {
            upload->closing = true;
            idle = g_slist_prepend(idle, upload);
        }
    }
    g_mutex_unlock(&lock);
    g_slist_free_full(idle, (GDestroyNotify)discard);
    return true;
}

static void on_expiry(void *unused, const GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    expiry_is_due = uploads.length > 0;
    if (expiry_is_due) {
        work_start(WORK_BULK, drop_idle, NULL, NULL, NULL, NULL);
        call_after(IDLE_S / 10.0, on_expiry, NULL);
    }
}

static bool run_create(FileJob *job, GError **error)
{
    g_autofree char *full = place_resolve(&job->place, job->unpack, error);
    if (!full || (!job->unpack && !stage_check(full, job->place.path, &job->options, error)))
        return false;

    g_autoptr(Stage) stage = stage_new(full, false, error);
    if (!stage)
        return false;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (uploads.length == MAX_UPLOADS)
        return FAIL(error, ERROR_RATE_LIMITED, "a sandbox has at most %d uploads at a time", MAX_UPLOADS);

    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.id = id_new(),
                       .place = job->place,
                       .size = job->number,
                       .unpack = job->unpack,
                       .strip = (int)job->strip,
                       .options = job->options,
                       .stage = g_steal_pointer(&stage),
                       .received = g_array_new(false, false, sizeof(Range)),
                       .used_us = g_get_monotonic_time()};
    job->place = (Place){0};
    job->options = (WriteOptions){0};
    g_queue_push_tail(&uploads, upload);
    job->status = 201;
    job->reply = upload_to_json(upload);
    return true;
}

bool upload_create(Request *req, GError **error)
{
    g_autoptr(FileJob) job = file_job_new(req, run_create);

    job->number = -1;
    if (!request_query_bool(req, "unpack", &job->unpack, error) ||
        !query_place(req, "path", PLACE_CHANGED | (job->unpack ? 0 : PLACE_REQUIRED | PLACE_FILE),
                     &job->place, error) ||
        !query_write_options(req, &job->options, error) ||
        !request_query_int(req, "size", 0, MAX_SIZE_BYTES, &job->number, error) ||
        !request_query_int(req, "strip", 0, PATH_MAX_DEPTH, &job->strip, error))
        return false;

    if (!expiry_is_due)
        call_after(IDLE_S / 10.0, on_expiry, NULL);
    expiry_is_due = true;
    return file_job_start(g_steal_pointer(&job), WORK_QUICK);
}

static FileJob *upload_job_new(Request *req, FileJobFn *run)
{
    FileJob *job = file_job_new(req, run);

    job->upload = g_strdup(request_param(req, "upload"));
    return job;
}

static bool write_part(const Upload *upload, GBytes *body, Range part, GError **error)
{
    if (upload->size >= 0 && part.offset + part.length > upload->size)
        return FAIL(error, ERROR_INVALID, "offset: the part ends past the upload's size of %jd bytes",
                    (intmax_t)upload->size);
    return content_write(upload->stage->fd, g_bytes_get_data(body, NULL), (size_t)part.length, part.offset) ||
           FAIL_ERRNO(error, "write '%s'", upload->place.path);
}

/* With an empty body this only reports. */
static bool run_part(FileJob *job, GError **error)
{
    Upload *upload = acquire(job->upload, false, error);
    if (!upload)
        return false;

    Range part = {job->number, (int64_t)g_bytes_get_size(job->body)};
    bool ok = write_part(upload, job->body, part, error);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    release(upload);
    if (ok && part.length) {
        g_autoptr(GArray) before = g_array_copy(upload->received);

        ranges_add(upload->received, part);
        if (upload->received->len > MAX_RANGES) {
            g_array_append_vals(g_array_set_size(upload->received, 0), before->data, before->len);
            return FAIL(error, ERROR_INVALID, "offset: an upload may have at most %d gaps", MAX_RANGES);
        }
    }
    job->reply = upload_to_json(upload);
    return ok;
}

bool upload_put_part(Request *req, GError **error)
{
    g_autoptr(FileJob) job = upload_job_new(req, run_part);

    if (str_empty(request_query(req, "offset")))
        return FAIL(error, ERROR_INVALID, "offset is required");
    return request_query_int(req, "offset", 0, MAX_SIZE_BYTES, &job->number, error) &&
           file_job_start(g_steal_pointer(&job), WORK_BULK);
}

bool upload_get(Request *req, GError **error)
{
    if (g_bytes_get_size(request_body(req)))
        return FAIL(error, ERROR_INVALID, "a GET has no body");
    return file_job_start(upload_job_new(req, run_part), WORK_QUICK);
}

static bool check_whole(const Upload *upload, GError **error)
{
    Range first = upload->received->len ? g_array_index(upload->received, Range, 0) : (Range){0};
    int64_t whole = first.offset == 0 ? first.length : 0;

    if (first.offset > 0 || upload->received->len > 1 || whole < upload->size)
        return FAIL(error, ERROR_CONFLICT, "the upload lacks the bytes from offset %jd", (intmax_t)whole);
    /* A part that failed may have left some of itself past the end. */
    return ftruncate(upload->stage->fd, whole) == 0 || FAIL_ERRNO(error, "write '%s'", upload->place.path);
}

static bool check_sha256(const Upload *upload, const char *expected, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[64 * KIB];

    for (off_t offset = 0;;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(upload->stage->fd, block, sizeof block, offset));

        if (count < 0)
            return FAIL_ERRNO(error, "read the upload");
        if (count == 0)
            break;
        g_checksum_update(checksum, block, count);
        offset += count;
    }
    return g_ascii_strcasecmp(g_checksum_get_string(checksum), expected) == 0 ||
           FAIL(error, ERROR_INVALID, "sha256 differs: what arrived has %s", g_checksum_get_string(checksum));
}

static cJSON *deliver(Upload *upload, WriteOptions *options, GError **error)
{
    if (upload->unpack)
        return unpack(NULL, upload->stage->fd, &upload->place, upload->strip, error);

    g_autofree char *full = place_resolve(&upload->place, false, error);
    if (options->mode < 0)
        options->mode = upload->options.mode;
    if (!options->if_match && !options->if_none_match) {
        options->if_match = g_strdup(upload->options.if_match);
        options->if_none_match = g_strdup(upload->options.if_none_match);
    }
    return full ? stage_commit(upload->stage, full, upload->place.path, options, error) : NULL;
}

/* After a failure the upload stays, so that the cause can be mended without sending everything again. */
static bool run_complete(FileJob *job, GError **error)
{
    Upload *upload = acquire(job->upload, true, error);
    if (!upload)
        return false;

    if (check_whole(upload, error) && (!job->sha256 || check_sha256(upload, job->sha256, error)))
        job->reply = deliver(upload, &job->options, error);
    if (job->reply) {
        discard(upload);
        return true;
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    release(upload);
    return false;
}

bool upload_complete(Request *req, GError **error)
{
    g_autoptr(FileJob) job = upload_job_new(req, run_complete);

    job->sha256 = g_strdup(request_query(req, "sha256"));
    if (job->sha256 && strlen(job->sha256) != SHA256_DIGITS)
        return FAIL(error, ERROR_INVALID, "sha256 must be %d hexadecimal digits", SHA256_DIGITS);
    return query_write_options(req, &job->options, error) && file_job_start(g_steal_pointer(&job), WORK_BULK);
}

static bool run_cancel(FileJob *job, GError **error)
{
    Upload *upload = acquire(job->upload, true, error);

    if (upload)
        discard(upload);
    return upload != NULL;
}

bool upload_cancel(Request *req, GError **error)
{
    return file_job_start(upload_job_new(req, run_cancel), WORK_BULK);
}
