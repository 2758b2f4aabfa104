/* Reads single settings from the text of a .env file, as Docker Compose does. */
#pragma once

#include "lib/error.h"

/* The value on the name's last line, or "" if it has none. A value that Compose's versions would each expand
 * in their own way is an error, which names the setting but does not show it. */
char *env_file_value(const char *text, const char *name, GError **error);
