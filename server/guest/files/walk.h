/* Goes through a tree one entry at a time, in the byte order of the paths, following no link. It holds only
 * the names of the folders that it is in. Blocks. */
#pragma once

#include "guest/files/path.h"

#define WALK_MAX_DEPTH 512

typedef struct Walk Walk;

typedef struct {
    int depth;   /* 1 for the folder's own entries; 0 for no limit */
    bool all;    /* also links, special files, node_modules, .git, dist and .vite */
    bool strict; /* fail at a folder that may not be read, rather than take it as empty */
    /* Optional: whether to pass over an entry or, with `as_parent`, all that is in it. */
    bool (*leaves_out)(void *data, const char *inner, bool as_parent);
    void *data;
} WalkOptions;

typedef struct {
    const char *path;  /* from the root */
    const char *inner; /* from the folder being walked */
    const char *name;
    int dir_fd;
    struct stat info;
} WalkEntry;

Walk *walk_new(const Place *folder, WalkOptions options, GError **error);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* *entry is valid until the next call, and NULL at the end. */
bool walk_next(Walk *walk, const WalkEntry **entry, GError **error);

/* Opens a regular file for reading, or fails with errno set. */
int walk_open(const WalkEntry *entry);
