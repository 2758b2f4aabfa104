#pragma once

#include "lib/error.h"

/* Copies a database as it is at one moment, while another process may be writing to it. `to` appears whole
 * and on disk, or not at all. It blocks. */
bool store_copy(const char *from, const char *to, GError **error);
