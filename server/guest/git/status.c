#include "guest/git/status.h"

#include <stdlib.h>
#include <string.h>

/* The record at *at, which then moves past it; NULL if no whole one is left. */
static const char *next_record(const GString *output, size_t *at)
{
    const char *record = output->str + *at;
    const char *end = memchr(record, '\0', output->len - *at);

    if (end)
        *at = (size_t)(end + 1 - output->str);
    return end ? record : NULL;
}

/* NULL for a header. A rename's old path is a record of its own, which this skips. */
static const char *path_of(const char *record, const GString *output, size_t *at)
{
    int fields = *record == '1' ? 8 : *record == '2' ? 9 : *record == 'u' ? 10 : *record == '?';

    if (!fields)
        return NULL;
    if (*record == '2')
        next_record(output, at);
    for (; fields && record; fields--)
        record = strchr(record, ' ') ? strchr(record, ' ') + 1 : NULL;
    return record;
}

/* What tools write, and a person seldom means to commit. */
static bool is_runtime_file(const char *path)
{
    static GRegex *pattern;

    if (!pattern)
        pattern = g_regex_new(
            "^sandbox\\.yaml$|(^|/)(pnpm-lock\\.yaml|package-lock\\.json|yarn\\.lock|bun\\.lockb?)$"
            "|(^|/)(node_modules|\\.astro|\\.next|\\.svelte-kit|\\.turbo|\\.cache|\\.vite"
            "|\\.nuxt|\\.output|\\.venv|__pycache__)/",
            G_REGEX_RAW, 0, NULL);
    return g_regex_match(pattern, path, 0, NULL);
}

static const char *status_of(const char *record)
{
    if (*record == '?' || *record == 'u')
        return *record == '?' ? "untracked" : "unmerged";
    if (record[2] == 'D' || record[3] == 'D')
        return "deleted";
    if (*record == '2')
        return record[2] == 'C' ? "copied" : "renamed";
    return record[2] == 'A' || record[3] == 'A' ? "added" : "modified";
}

static void read_header(const char *record, cJSON *into)
{
    const char *value = strrchr(record, ' ');
    const char *ahead = strchr(record, '+');

    if (!value++ || str_equal(value, "(initial)") || str_equal(value, "(detached)"))
        return;
    if (g_str_has_prefix(record, "# branch.oid ")) {
        json_add_text(into, "head_sha", value, strlen(value));
    } else if (g_str_has_prefix(record, "# branch.head ")) {
        json_add_text(into, "branch", value, strlen(value));
    } else if (g_str_has_prefix(record, "# branch.ab ") && ahead) {
        json_set(into, "ahead", cJSON_CreateNumber(strtod(ahead, NULL)));
        json_set(into, "behind", cJSON_CreateNumber(0 - strtod(value, NULL)));
    }
}

void git_status_parse(const GString *output, cJSON *into)
{
    cJSON *files = cJSON_AddArrayToObject(into, "files");
    cJSON *runtime_files = cJSON_AddArrayToObject(into, "runtime_files");
    size_t at = 0;

    cJSON_AddNullToObject(into, "ahead");
    cJSON_AddNullToObject(into, "behind");
    for (const char *record; (record = next_record(output, &at));) {
        const char *path = path_of(record, output, &at);

        if (!path) {
            read_header(record, into);
            continue;
        }

        cJSON *file = cJSON_CreateObject();
        json_add_text(file, "path", path, strlen(path));
        json_add_string(file, "status", status_of(record));
        json_add_bool(file, "staged", g_ascii_isdigit(*record) && record[2] != '.');
        json_add(is_runtime_file(path) ? runtime_files : files, NULL, file);
    }
    json_add_bool(into, "clean", !files->child && !runtime_files->child);
    json_add_bool(into, "user_clean", !files->child);
}

static bool is_listed(const cJSON *list, const char *path)
{
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, list) {
        size_t length = strlen(item->valuestring) - g_str_has_suffix(item->valuestring, "/");

        if (strncmp(path, item->valuestring, length) == 0 && (!path[length] || path[length] == '/'))
            return true;
    }
    return false;
}

static void add_path(GString *list, const char *path)
{
    g_string_append_len(list, path, (gssize)strlen(path) + 1);
}

GString *git_status_choose(const GString *output, const cJSON *paths, const cJSON *runtime_paths,
                           size_t *untracked_bytes)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    GString *untracked = g_string_new(NULL);
    size_t at = 0;

    for (const char *record; (record = next_record(output, &at));) {
        const char *path = path_of(record, output, &at);

        if (!path || !(is_listed(runtime_paths, path) ||
                       (paths && paths->child ? is_listed(paths, path) : !is_runtime_file(path))))
            continue;
        add_path(g_str_has_prefix(record, "1 D") ? untracked : kept, path);

        const char *old_path = path + strlen(path) + 1;
        if (*record == '2' && old_path < output->str + at)
            add_path(record[2] == 'R' ? untracked : kept, old_path);
    }
    *untracked_bytes = untracked->len;
    return g_string_append_len(untracked, kept->str, (gssize)kept->len);
}
