/* New files are put together out of sight and then renamed into place, so that nobody sees half of one.
 * Blocks. */
#pragma once

#include "guest/files/path.h"

typedef struct {
    char *if_match; /* the headers, or NULL */
    char *if_none_match;
    int mode; /* -1 keeps that of the file being replaced; a new file gets 0644 */
} WriteOptions;

void write_options_clear(WriteOptions *options);

/* A path that stage_free removes, with whatever is still there. */
typedef struct {
    char *path;
    int fd; /* -1 for a folder */
} Stage;

/* Names the folder for stages, which is emptied before its first use. Stages for another mount are made
 * beside their destination. Only the first call counts. */
void stage_use_folder(const char *folder);
/* Removes what an earlier guest left there. */
void stage_sweep(void);

/* An empty file or folder on the mount of `destination`, an absolute path that need not exist. */
Stage *stage_new(const char *destination, bool is_folder, GError **error);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Makes checking a condition and changing a name one step, among the callers of this API. */
GMutexLocker *stage_lock(void);
/* Whether a file could be put at `full` now. Errors call it `path`. */
bool stage_check(const char *full, const char *path, const WriteOptions *options, GError **error);
/* Checks that, makes the parents and renames the staged file. Returns {path, size, etag}. */
cJSON *stage_commit(Stage *stage, const char *full, const char *path, const WriteOptions *options,
                    GError **error);
