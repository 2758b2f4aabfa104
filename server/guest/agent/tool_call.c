#include "guest/agent/tool_call.h"

#include <string.h>

#define MAX_LABEL_BYTES (2 * KIB)
#define MAX_OUTPUT_BYTES (16 * KIB)
#define MAX_DIFF_BYTES (128 * KIB) /* of one call, all files together */
#define MAX_DIFFS 32

void set_clipped(cJSON *object, const char *key, const char *text, size_t max_bytes)
{
    if (str_empty(text))
        return;

    const char *end = NULL;
    g_utf8_validate(text, (gssize)strnlen(text, max_bytes), &end);
    g_autofree char *clipped = g_strdup_printf("%.*s%s", (int)(end - text), text, *end ? "…" : "");
    json_set(object, key, cJSON_CreateString(clipped));
}

static const char *relative_path(const char *path, const char *app_dir)
{
    size_t length = strlen(app_dir);

    return path && g_str_has_prefix(path, app_dir) && path[length] == '/' ? path + length + 1 : path;
}

static cJSON *diffs_from_content(const cJSON *content, const char *app_dir)
{
    g_autoptr(cJSON) diffs = cJSON_CreateArray();
    size_t room = MAX_DIFF_BYTES;
    int count = 0;
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, content) {
        const char *before = json_string(item, "oldText");
        const char *after = json_string(item, "newText");
        if (!str_equal(json_string(item, "type"), "diff") || !after || count++ >= MAX_DIFFS)
            continue;

        cJSON *diff = cJSON_CreateObject();
        size_t size = strlen(after) + (before ? strlen(before) : 0);
        set_clipped(diff, "path", relative_path(json_string(item, "path"), app_dir), 512);
        if (size <= room) {
            room -= size;
            json_add_string(diff, "old_text", before);
            json_add_string(diff, "new_text", after);
        } else {
            json_add_bool(diff, "too_large", true);
        }
        json_add(diffs, NULL, diff);
    }
    return count ? g_steal_pointer(&diffs) : NULL;
}

static void add_acp_diff(cJSON *content, const char *path, const char *before, const char *after)
{
    cJSON *item = cJSON_CreateObject();

    json_add_string(item, "type", "diff");
    json_add_string(item, "path", path);
    json_add_string(item, "oldText", str_empty(before) ? NULL : before);
    json_add_string(item, "newText", after);
    json_add(content, NULL, item);
}

/* One side of a unified diff's hunks: the context, and the lines with that sign. */
static char *side_of_patch(const char *patch, char sign)
{
    g_auto(GStrv) lines = g_strsplit(strstr(patch, "\n@@") ?: "", "\n", -1);
    GString *side = g_string_new(NULL);

    for (char **line = lines; *line; line++)
        if (**line == sign || **line == ' ')
            g_string_append_printf(side, "%s\n", *line + 1);
    return g_string_free(side, false);
}

/* OpenCode sends no diff for a whole file or a patch, but its tool's input or output has one. */
static cJSON *diffs_from_raw(const cJSON *update, const char *app_dir)
{
    const cJSON *input = json_item(update, "rawInput");
    const cJSON *file = NULL;
    g_autoptr(cJSON) content = cJSON_CreateArray();

    if (json_string(input, "filePath"))
        add_acp_diff(content, json_string(input, "filePath"), NULL, json_string(input, "content"));
    cJSON_ArrayForEach (file, json_item(json_item(json_item(update, "rawOutput"), "metadata"), "files")) {
        g_autofree char *before = side_of_patch(json_string(file, "patch") ?: "", '-');
        g_autofree char *after = side_of_patch(json_string(file, "patch") ?: "", '+');

        add_acp_diff(content, json_string(file, "filePath"), before, after);
    }
    return diffs_from_content(content, app_dir);
}

/* An update either states the whole output so far or, from a terminal, adds to it. */
static void merge_output(cJSON *tool, const cJSON *update)
{
    const cJSON *raw = json_item(update, "rawOutput");
    const char *delta = json_string(json_item(json_item(update, "_meta"), "terminal_output_delta"), "data");
    const char *earlier = json_string(tool, "output");
    g_autoptr(GString) output = g_string_new(cJSON_IsString(raw) ? raw->valuestring : NULL);
    const cJSON *item = NULL;

    if (output->len == 0) {
        cJSON_ArrayForEach (item, json_item(update, "content")) {
            const char *text = json_string(json_item(item, "content"), "text");
            g_string_append(output, text ? text : "");
        }
    }
    if (output->len == 0 && delta)
        g_string_printf(output, "%s%s", earlier ? earlier : "", delta);
    set_clipped(tool, "output", output->str, MAX_OUTPUT_BYTES);
}

void tool_call_merge(cJSON *tool, const cJSON *update, const char *app_dir)
{
    const char *name = json_string(update, "name");
    const char *title = json_string(update, "title");
    const cJSON *location = cJSON_GetArrayItem(json_item(update, "locations"), 0);
    cJSON *diffs = diffs_from_content(json_item(update, "content"), app_dir);

    if (!tool->child) {
        set_clipped(tool, "id", json_string(update, "toolCallId"), MAX_LABEL_BYTES);
        json_add_string(tool, "name", "tool");
        json_add_string(tool, "status", "pending");
        json_add_string(tool, "path", "");
        set_clipped(tool, "name", name ? name : title, MAX_LABEL_BYTES);
    }
    set_clipped(tool, "title", title, MAX_LABEL_BYTES);
    set_clipped(tool, "kind", json_string(update, "kind"), MAX_LABEL_BYTES);
    set_clipped(tool, "status", json_string(update, "status"), MAX_LABEL_BYTES);
    if (!diffs && str_equal(json_string(tool, "kind"), "edit"))
        diffs = diffs_from_raw(update, app_dir);
    if (diffs) {
        json_set(tool, "diffs", diffs);
        set_clipped(tool, "path", json_string(diffs->child, "path"), MAX_LABEL_BYTES);
    }
    if (!str_equal(json_string(tool, "kind"), "execute"))
        set_clipped(tool, "path", relative_path(json_string(location, "path"), app_dir), MAX_LABEL_BYTES);
    set_clipped(tool, "path", json_string(json_item(update, "rawInput"), "command"), MAX_OUTPUT_BYTES);
    merge_output(tool, update);
}

bool tool_call_is_finished(const cJSON *tool)
{
    const char *status = json_string(tool, "status");

    return str_equal(status, "completed") || str_equal(status, "failed");
}
