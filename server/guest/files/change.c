/* The calls that look at or change one path. */
#include "guest/files/content.h"
#include "guest/files/edits.h"
#include "guest/files/handlers.h"
#include "guest/files/job.h"
#include "guest/files/tree.h"
#include "guest/files/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MAX_WRITE_BYTES (25 * MIB)

/* Replies with what is at `full` now. */
static bool describe(FileJob *job, const char *full, const char *path, GError **error)
{
    struct stat info;

    if (lstat(full, &info) < 0)
        return FAIL_ERRNO(error, "path '%s'", path);

    job->reply = cJSON_CreateObject();
    path_add_to_json(job->reply, path);
    json_add_string(job->reply, "type", path_type_name(info.st_mode));
    json_add_int(job->reply, "size", S_ISREG(info.st_mode) ? info.st_size : 0);
    path_add_details(job->reply, AT_FDCWD, full, &info);

    /* A file that may not be read has no ETag. */
    g_autoptr(Content) content = S_ISREG(info.st_mode) ? content_open(full, path, NULL) : NULL;
    if (content)
        json_add_string(job->reply, "etag", content->etag);
    return true;
}

static bool run_stat(FileJob *job, GError **error)
{
    g_autofree char *full = place_resolve(&job->place, false, error);

    return full && describe(job, full, job->place.path, error);
}

bool files_stat(Request *req, GError **error)
{
    g_autoptr(FileJob) job = file_job_new(req, run_stat);

    return query_place(req, "path", 0, &job->place, error) &&
           file_job_start(g_steal_pointer(&job), WORK_QUICK);
}

/* A job on the path that the query names, with its write options. */
static FileJob *change_new(Request *req, FileJobFn *run, PlaceRules rules, GError **error)
{
    g_autoptr(FileJob) job = file_job_new(req, run);

    if (!query_place(req, "path", PLACE_REQUIRED | PLACE_CHANGED | rules, &job->place, error) ||
        !query_write_options(req, &job->options, error))
        return NULL;
    return g_steal_pointer(&job);
}

static bool run_write(FileJob *job, GError **error)
{
    g_autofree char *full = place_resolve(&job->place, false, error);
    g_autoptr(Stage) stage = full ? stage_new(full, false, error) : NULL;
    if (!stage)
        return false;
    if (!content_write(stage->fd, g_bytes_get_data(job->body, NULL), g_bytes_get_size(job->body), 0))
        return FAIL_ERRNO(error, "write '%s'", job->place.path);

    job->reply = stage_commit(stage, full, job->place.path, &job->options, error);
    return job->reply != NULL;
}

bool files_write(Request *req, GError **error)
{
    if (g_bytes_get_size(request_body(req)) > MAX_WRITE_BYTES)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the body is larger than %zu MiB: send it in parts, to files/uploads",
                    MAX_WRITE_BYTES / MIB);

    FileJob *job = change_new(req, run_write, PLACE_FILE, error);
    return job && file_job_start(job, WORK_QUICK);
}

static bool run_chmod(FileJob *job, GError **error)
{
    g_autofree char *full = place_resolve(&job->place, true, error);
    if (!full)
        return false;
    if (chmod(full, (mode_t)job->options.mode) < 0)
        return FAIL_ERRNO(error, "path '%s'", job->place.path);
    edits_note(full);
    return describe(job, full, job->place.path, error);
}

bool files_chmod(Request *req, GError **error)
{
    if (str_empty(request_query(req, "mode")))
        return FAIL(error, ERROR_INVALID, "mode is required");

    FileJob *job = change_new(req, run_chmod, 0, error);
    return job && file_job_start(job, WORK_QUICK);
}

static bool run_mkdir(FileJob *job, GError **error)
{
    g_autofree char *full = place_resolve(&job->place, true, error);
    if (!full)
        return false;

    if (!g_file_test(full, G_FILE_TEST_IS_DIR)) {
        mode_t mode = job->options.mode < 0 ? 0755 : (mode_t)job->options.mode;

        /* Another call may have made it meanwhile. */
        if (tree_make_parents(full) && mkdir(full, mode) == 0 && chmod(full, mode) == 0)
            job->status = 201;
        else if (errno != EEXIST || !g_file_test(full, G_FILE_TEST_IS_DIR))
            return FAIL_ERRNO(error, "make folder '%s'", job->place.path);
    }
    return describe(job, full, job->place.path, error);
}

bool files_mkdir(Request *req, GError **error)
{
    FileJob *job = change_new(req, run_mkdir, 0, error);

    return job && file_job_start(job, WORK_QUICK);
}

static bool run_move(FileJob *job, GError **error)
{
    g_autofree char *from = place_resolve(&job->place, false, error);
    g_autofree char *to = from ? place_resolve(&job->to, false, error) : NULL;
    if (!to)
        return false;

    g_autofree char *inside = g_strconcat(from, "/", NULL);
    g_autoptr(GMutexLocker) locker = stage_lock();
    struct stat info;
    if (lstat(from, &info) < 0)
        return FAIL_ERRNO(error, "path '%s'", job->place.path);
    if (g_str_has_prefix(to, inside))
        return FAIL(error, ERROR_INVALID, "to '%s' lies inside path '%s'", job->to.path, job->place.path);
    if (!job->force && lstat(to, &info) == 0)
        return FAIL(error, ERROR_CONFLICT, "to '%s' exists; overwrite=true replaces it", job->to.path);

    if (job->options.if_match && !stage_check(to, job->to.path, &job->options, error))
        return false;
    if (tree_make_parents(to) && rename(from, to) == 0) {
        edits_note(from);
        edits_note(to);
        return describe(job, to, job->to.path, error);
    }
    if (errno == EXDEV || errno == EBUSY)
        return FAIL(error, ERROR_INVALID, "path and to are on different file systems; run mv instead");
    return FAIL_ERRNO(error, "move '%s' to '%s'", job->place.path, job->to.path);
}

bool files_move(Request *req, GError **error)
{
    g_autoptr(FileJob) job = change_new(req, run_move, 0, error);

    return job && query_place(req, "to", PLACE_REQUIRED | PLACE_CHANGED, &job->to, error) &&
           request_query_bool(req, "overwrite", &job->force, error) &&
           file_job_start(g_steal_pointer(&job), WORK_QUICK);
}

static bool run_delete(FileJob *job, GError **error)
{
    const char *path = job->place.path;
    g_autofree char *full = place_resolve(&job->place, false, error);
    g_autoptr(GMutexLocker) locker = job->options.if_match ? stage_lock() : NULL;

    if (!full || (job->options.if_match && !stage_check(full, path, &job->options, error)))
        return false;

    int failure = remove(full) == 0 ? 0 : errno;
    if (failure == ENOTEMPTY && !job->force)
        return FAIL(error, ERROR_CONFLICT, "folder '%s' is not empty; recursive=true deletes all of it",
                    path);
    if (!failure || failure == ENOTEMPTY)
        edits_note(full);
    errno = failure;
    return !failure || (failure == ENOTEMPTY && tree_remove(full)) || FAIL_ERRNO(error, "delete '%s'", path);
}

bool files_delete(Request *req, GError **error)
{
    g_autoptr(FileJob) job = change_new(req, run_delete, 0, error);
    if (!job || !request_query_bool(req, "recursive", &job->force, error))
        return false;

    WorkLane lane = job->force ? WORK_BULK : WORK_QUICK;
    return file_job_start(g_steal_pointer(&job), lane);
}

static bool run_import(FileJob *job, GError **error)
{
    job->reply = unpack(job->body, -1, &job->place, (int)job->strip, error);
    return job->reply != NULL;
}

bool files_import(Request *req, GError **error)
{
    g_autoptr(FileJob) job = file_job_new(req, run_import);

    return query_place(req, "path", PLACE_CHANGED, &job->place, error) &&
           request_query_int(req, "strip", 0, PATH_MAX_DEPTH, &job->strip, error) &&
           file_job_start(g_steal_pointer(&job), WORK_BULK);
}
