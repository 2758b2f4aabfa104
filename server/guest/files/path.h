/* Paths below a root folder. A name is any bytes but '/' and NUL.
 *
 * These checks keep a caller from leaving the root by accident or through a link that the workload planted.
 * They are not a wall: the guest has no more rights than the workload. */
#pragma once

#include "lib/json.h"

#include <sys/stat.h>

#define PATH_MAX_DEPTH 128
/* Starts the names of files that are still being written. */
#define PATH_STAGING_PREFIX ".sandboxd-staging-"

typedef struct {
    char *root; /* absolute */
    char *path; /* as path_clean gives it */
} Place;

void place_clear(Place *place);

/* Without ".", ".." and needless slashes; "" is the root itself. Refuses a path that is absolute, leaves the
 * root or is too long. */
char *path_clean(const char *path, GError **error);
/* The number of names in a clean path. */
int path_depth(const char *path);
/* Refuses the root itself, and what belongs to the guest or the file system. */
bool path_check_writable(const char *path, GError **error);

/* The absolute path, with links resolved as far as it exists; its last name only with `follow`. Refuses one
 * that a link takes out of the root. Blocks. */
char *place_resolve(const Place *place, bool follow, GError **error);

/* Adds `path` and, if that is not UTF-8, `path_encoded`: the exact bytes, fit for a query. */
void path_add_to_json(cJSON *object, const char *path);
/* "file", "dir", "symlink" or "other" */
const char *path_type_name(mode_t mode);
/* Adds mode, modified_at and, for a link, its target. `name` is relative to `dir_fd`. */
void path_add_details(cJSON *object, int dir_fd, const char *name, const struct stat *info);
