#include "cli/settings_files.h"

#include "cli/text_edit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16 * MIB)

char *read_file(const char *path)
{
    autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 && errno == ENOENT)
        return NULL;
    if (fd < 0)
        die_errno("read %s", path);

    GString *text = read_all(fd, MAX_FILE_BYTES, path);
    if (!g_utf8_validate_len(text->str, text->len, NULL))
        die("%s is not text in UTF-8", path);
    return g_string_free(text, false);
}

void write_file(const char *path, const char *text, int mode)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    struct stat status;

    if (real && stat(real, &status) == 0)
        mode = (int)(status.st_mode & ALLPERMS);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        die_errno("make %s", folder);
    g_file_set_contents_full(real ?: path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, &error);
    die_on(error);
}

static const TextFormat *format_of(const char *path)
{
    return g_str_has_suffix(path, ".toml") ? &TOML_FORMAT : &JSONC_FORMAT;
}

static char *get_in(const char *path, const char *text, const char *const *keys)
{
    g_autoptr(GString) copy = g_string_new(text);
    g_autoptr(GError) error = NULL;
    char *value = NULL;

    if (!format_of(path)->get(copy, keys, &value, &error))
        die("%s: %s", path, error->message);
    return value;
}

static void set_in(const char *path, GString *text, const char *const *keys, const char *value)
{
    g_autoptr(GError) error = NULL;

    if (!format_of(path)->set(text, keys, value, &error))
        die("%s: %s", path, error->message);
}

static cJSON *open_file(SettingsFiles *files, const char *path)
{
    cJSON *file = NULL;

    cJSON_ArrayForEach (file, files)
        if (str_equal(json_string(file, "path"), path))
            return file;

    g_autofree char *text = read_file(path);
    file = cJSON_CreateObject();
    json_add_string(file, "path", path);
    json_add_string(file, "original", text);
    json_add_string(file, "text", text ?: "");
    cJSON_AddArrayToObject(file, "changes");
    json_add(files, NULL, file);
    return file;
}

char *settings_get(SettingsFiles *files, const char *path, const char *const *keys)
{
    return get_in(path, json_string(open_file(files, path), "text"), keys);
}

static cJSON *change(SettingsFiles *files, const char *path, const char *const *keys, const char *value)
{
    cJSON *file = open_file(files, path);
    g_autofree char *before = settings_get(files, path, keys);
    g_autoptr(GString) text = g_string_new(json_string(file, "text"));
    cJSON *entry = cJSON_CreateObject();

    set_in(path, text, keys, value);
    json_set(file, "text", cJSON_CreateString(text->str));
    json_add(entry, "keys", cJSON_CreateStringArray(keys, (int)g_strv_length((char **)keys)));
    json_add_string(entry, "before", before);
    json_add_string(entry, "after", value);
    json_add(json_item(file, "changes"), NULL, entry);
    return entry;
}

void settings_set(SettingsFiles *files, const char *path, const char *const *keys, const char *value)
{
    change(files, path, keys, value);
}

static cJSON *parse_list(const char *path, const char *text, const char *const *keys)
{
    cJSON *list = text ? json_parse(text, strlen(text), NULL) : cJSON_CreateArray();

    if (!cJSON_IsArray(list))
        die("%s: '%s' is not a list in plain JSON", path, keys[g_strv_length((char **)keys) - 1]);
    return list;
}

int settings_append(SettingsFiles *files, const char *path, const char *const *keys, const cJSON *item)
{
    g_autofree char *before = settings_get(files, path, keys);
    g_autoptr(cJSON) list = parse_list(path, before, keys);

    json_add(list, NULL, json_copy(item));

    g_autofree char *after = json_print(list);
    json_add(change(files, path, keys, after), "item", json_copy(item));
    return cJSON_GetArraySize(list) - 1;
}

void settings_write(const SettingsFiles *files)
{
    const cJSON *file = NULL;

    cJSON_ArrayForEach (file, files)
        if (json_item(file, "changes")->child)
            write_file(json_string(file, "path"), json_string(file, "text"), 0600);
    /* Last, so that old settings hold until the new ones do. */
    cJSON_ArrayForEach (file, files) {
        const char *path = json_string(file, "path");

        if (json_item(file, "changes")->child || !json_bool(file, "reverted"))
            continue;
        if (json_string(file, "original"))
            write_file(path, json_string(file, "original"), 0600);
        else if (unlink(path) != 0)
            die_errno("remove %s", path);
    }
}

static void revert_change(const char *path, GString *text, const cJSON *entry)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(4, NULL, true);
    const cJSON *key = NULL;

    cJSON_ArrayForEach (key, json_item(entry, "keys"))
        g_ptr_array_add(list, key->valuestring);

    const char *const *keys = (const char *const *)list->pdata;
    g_autofree char *now = get_in(path, text->str, keys);
    if (str_equal(now, json_string(entry, "after"))) {
        set_in(path, text, keys, json_string(entry, "before"));
    } else if (now && json_item(entry, "item")) {
        g_autoptr(cJSON) items = parse_list(path, now, keys);

        for (int i = cJSON_GetArraySize(items); i-- > 0;)
            if (cJSON_Compare(cJSON_GetArrayItem(items, i), json_item(entry, "item"), true))
                cJSON_DeleteItemFromArray(items, i);

        g_autofree char *rest = items->child ? json_print(items) : NULL;
        set_in(path, text, keys, rest);
    }
}

static void revert_file(SettingsFiles *files, const cJSON *earlier)
{
    const char *path = text_of(earlier, "path");
    cJSON *file = open_file(files, path);
    const char *now = json_string(file, "original");
    const char *reverted = json_string(earlier, "original");
    g_autoptr(GString) text = g_string_new(now);
    const cJSON *entry = NULL;

    if (!now)
        return;
    if (!str_equal(now, json_string(earlier, "text"))) {
        cJSON_ArrayForEach (entry, json_item(earlier, "changes"))
            revert_change(path, text, entry);
        reverted = text->str;
    }
    json_set(file, "original", reverted ? cJSON_CreateString(reverted) : NULL);
    json_set(file, "text", cJSON_CreateString(reverted ?: ""));
    json_add_bool(file, "reverted", true);
}

void settings_revert(SettingsFiles *files, const SettingsFiles *earlier)
{
    const cJSON *file = NULL;

    cJSON_ArrayForEach (file, earlier)
        if (cJSON_GetArraySize(json_item(file, "changes")))
            revert_file(files, file);
}
