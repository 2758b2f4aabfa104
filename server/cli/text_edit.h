/* Changes one setting in a user's file, and leaves the rest as it was written: comments, order and layout. A
 * setting is named by a NULL-terminated list of keys, and a value is the text that stands for it in that
 * format. */
#pragma once

#include "lib/error.h"

typedef struct {
    /* *value is NULL if the setting is absent. Both fail with ERROR_INVALID, and the line, for text that they
     * cannot follow. */
    bool (*get)(const GString *text, const char *const *keys, char **value, GError **error);
    /* A NULL value removes the setting, and the group that it leaves empty. */
    bool (*set)(GString *text, const char *const *keys, const char *value, GError **error);
} TextFormat;

/* JSON, with comments and trailing commas. */
extern const TextFormat JSONC_FORMAT;
extern const TextFormat TOML_FORMAT;

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline const char *text_start(const GString *text)
{
    return text->str + (g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? sizeof BYTE_ORDER_MARK - 1 : 0);
}

static inline const char *text_newline(const GString *text)
{
    return strstr(text->str, "\r\n") ? "\r\n" : "\n";
}

static inline void text_splice(GString *text, const char *from, const char *to, const char *replacement)
{
    gssize at = from - text->str;

    g_string_insert(g_string_erase(text, at, to - from), at, replacement);
}

static inline bool text_fail(const GString *text, const char *at, const char *problem, GError **error)
{
    int line = 1;

    for (const char *c = text->str; c < at; c++)
        line += *c == '\n';
    return FAIL(error, ERROR_INVALID, "line %d: %s", line, problem);
}
