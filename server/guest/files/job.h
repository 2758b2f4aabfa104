/* A file call that is read on the loop, done on a thread and answered with JSON. It runs to its end even if
 * the client leaves. */
#pragma once

#include "guest/files/query.h"
#include "lib/work.h"

typedef struct FileJob FileJob;

/* Sets the job's `reply`, or leaves it NULL for a 204. */
typedef bool FileJobFn(FileJob *job, GError **error);

/* Each route uses the fields that it needs. */
struct FileJob {
    Place place;
    Place to;
    WriteOptions options;
    bool force; /* recursive, overwrite */
    bool unpack;
    int64_t strip;
    int64_t number; /* an upload's size, a part's offset */
    char *upload;
    char *sha256;

    Request *req;
    FileJobFn *run;
    GBytes *body;
    int status;
    cJSON *reply; /* its `etag` also becomes the header */
};

FileJob *file_job_new(Request *req, FileJobFn *run);
void file_job_free(FileJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileJob, file_job_free)

/* Takes `job`. Returns true, for a handler to return. */
bool file_job_start(FileJob *job, WorkLane lane);
