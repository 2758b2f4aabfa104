/* cJSON without its traps: silent truncation, invalid UTF-8, duplicate keys, trailing text, lossy integers.
 */
#pragma once

#include "lib/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

#define JSON_MAX_DEPTH 64
#define JSON_MAX_VALUES 1000000

/* Refuses the above with ERROR_INVALID and the byte offset. A leading BOM is skipped. */
cJSON *json_parse(const char *text, size_t length, GError **error);

/* For other programs' output: invalid UTF-8, NUL and lone surrogates become U+FFFD; duplicate keys pass. */
cJSON *json_parse_lossy(const char *text, size_t length, GError **error);

/* Compact, on one line. Free with g_free. */
char *json_print(const cJSON *json);

/* A deep copy; NULL for NULL. */
cJSON *json_copy(const cJSON *json);

/* Unchecked reads: `object` may be NULL, and a missing or mistyped field gives NULL, 0 or false. */
cJSON *json_item(const cJSON *object, const char *key);
const char *json_string(const cJSON *object, const char *key);
int64_t json_int(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);
bool json_bool(const cJSON *object, const char *key);

/* Checked reads of users' input. An absent or null field leaves *out as it is, so set the default first.
 * A wrong type or range is ERROR_INVALID and names the field. Results are borrowed from `object`. */
bool json_read_string(const cJSON *object, const char *key, size_t max_bytes, const char **out,
                      GError **error);
bool json_read_int(const cJSON *object, const char *key, int64_t min, int64_t max, int64_t *out,
                   GError **error);
bool json_read_number(const cJSON *object, const char *key, double min, double max, double *out,
                      GError **error);
bool json_read_bool(const cJSON *object, const char *key, bool *out, GError **error);
bool json_read_object(const cJSON *object, const char *key, const cJSON **out, GError **error);
bool json_read_array(const cJSON *object, const char *key, int max_items, const cJSON **out, GError **error);
bool json_read_strings(const cJSON *object, const char *key, int max_items, const cJSON **out,
                       GError **error);
/* One of a NULL-terminated list of names; *out is its position. An empty string counts as absent. */
bool json_read_choice(const cJSON *object, const char *key, const char *const *names, int *out,
                      GError **error);
/* An object of environment variables: strings, with no '=' in a name and no line break in either. */
bool json_read_env(const cJSON *object, const char *key, const cJSON **out, GError **error);
/* As json_read_string, but the field must be there and not be empty. */
bool json_require_string(const cJSON *object, const char *key, size_t max_bytes, const char **out,
                         GError **error);
/* Refuses a field that is not in the NULL-terminated list. */
bool json_check_keys(const cJSON *object, const char *const *known, GError **error);

/* Writers. A NULL key appends to an array. json_add takes `value`; a NULL value or string adds nothing. */
void json_add(cJSON *parent, const char *key, cJSON *value);
void json_add_string(cJSON *parent, const char *key, const char *value);
void json_add_int(cJSON *parent, const char *key, int64_t value);
void json_add_number(cJSON *parent, const char *key, double value);
void json_add_bool(cJSON *parent, const char *key, bool value);
/* Arbitrary bytes as text: NUL and invalid UTF-8 become U+FFFD. */
void json_add_text(cJSON *parent, const char *key, const char *bytes, size_t length);
/* RFC 3339 in UTC; adds nothing for 0. */
void json_add_time(cJSON *parent, const char *key, int64_t unix_ms);
/* As json_add, but first removes the field if it is there. */
void json_set(cJSON *object, const char *key, cJSON *value);
