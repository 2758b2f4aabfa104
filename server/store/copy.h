#pragma once

#include "lib/error.h"

/* Copies a database as it is at one moment, while another process may be writing to it. `to` appears whole
 * and on disk, or not at all. It blocks. */
bool store_copy(const char *from, const char *to, GError **error);

/* The set of the volumes that a server would keep if it started on this database. It neither migrates nor
 * changes the file, which a server may have open. */
GHashTable *store_kept_volumes(const char *path, GError **error);
