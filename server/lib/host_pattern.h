/* Host names, and the lists of them that say where a sandbox or a secret may go. */
#pragma once

#include "lib/json.h"

/* A name or IP address in its one spelling: lower case, no final dot. NULL if it is neither, which includes
 * forms such as 0x7f.1 that a resolver would read as an address. */
char *host_normalize(const char *text);

/* Whether a normalized host is in an array of patterns, which may be NULL. "*.example.com" stands for every
 * name below example.com, and not for example.com itself. */
bool host_matches(const cJSON *patterns, const char *host);

/* Checks a field of users' input, and adds to the array `patterns` those that it lacks, up to `max`. */
bool host_patterns_read(const cJSON *object, const char *key, int max, cJSON *patterns, GError **error);
