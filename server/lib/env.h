/* Settings from the environment. Surrounding space is dropped, and an empty value counts as unset.
 * An unset variable leaves *out as it is; a bad one is an error that names it and shows its value. */
#pragma once

#include "lib/error.h"

/* The value, or `fallback`. It lives as long as the process. */
const char *env_string(const char *name, const char *fallback);

/* From now on the setting has this value, whatever the environment says. For the main thread. */
void env_override(const char *name, const char *value);

bool env_read_int(const char *name, int64_t min, int64_t max, int64_t *out, GError **error);
bool env_read_number(const char *name, double min, double max, double *out, GError **error);
/* 1, true, yes, on or 0, false, no, off, in any letter case. */
bool env_read_bool(const char *name, bool *out, GError **error);
/* One of a NULL-terminated list of lower-case names, in any letter case; *out is its position. */
bool env_read_choice(const char *name, const char *const *names, int *out, GError **error);
/* The non-empty items of a comma-separated list. */
GStrv env_list(const char *name, const char *fallback);
