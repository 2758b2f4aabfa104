/* Whole-tree operations on walk.h. They block. */
#pragma once

#include "runtime/walk.h"

/* How many user ids, from its root's, an engine that remaps them gives a container. */
#define MAPPED_IDS 65536

/* Makes the empty folder `to` like `from`: owners, modes, times, links, hard links, FIFOs, holes and an
 * overlay's deletions. Data is shared where the filesystem can. Sockets and devices are left out. Nobody else
 * may change `to`, nor `scratch`, an empty folder on the same filesystem that the caller deletes afterwards.
 */
bool tree_copy(int from, int to, int scratch, GError **error);

/* The same for one file's content, into an empty file. False with errno set. */
bool file_copy_data(int from, int to, off_t size);

/* The space taken on disk; a file with several names counts once. */
bool tree_measure(int top, int64_t *bytes, GError **error);

/* The top folder changes last, so its owner tells whether an earlier run finished. A SYSTEM_FOLDER in it has
 * owners of its own, and is left alone. */
bool tree_set_owner(int top, uid_t uid, gid_t gid, GError **error);

/* Deletes a folder or a file; a missing one is no error. */
bool tree_delete(int parent, const char *name, GError **error);
