#include "core/settings.h"

#include "store/settings.h"

#define MAX_MAP_ENTRIES 200

static GArray *definitions;
static GSList *extensions;
static GSList *observers;
static cJSON *initials;
static cJSON *stored;

void settings_define(Setting setting, cJSON *initial)
{
    if (!definitions) {
        definitions = g_array_new(false, false, sizeof(Setting));
        initials = cJSON_CreateObject();
    }
    g_array_append_val(definitions, setting);
    json_add(initials, setting.path, initial);
}

const cJSON *settings_get(const char *path)
{
    const cJSON *value = json_item(stored, path);

    if (!value)
        value = json_item(initials, path);
    g_assert(value);
    return value;
}

double settings_number(const char *path)
{
    return settings_get(path)->valuedouble;
}

bool settings_bool(const char *path)
{
    return cJSON_IsTrue(settings_get(path));
}

static const Setting *find_definition(const char *path)
{
    for (size_t i = 0; i < definitions->len; i++)
        if (str_equal(g_array_index(definitions, Setting, i).path, path))
            return &g_array_index(definitions, Setting, i);
    return NULL;
}

static cJSON *merge_map(const Setting *setting, const cJSON *edits, GError **error)
{
    g_autoptr(cJSON) merged = json_copy(settings_get(setting->path));
    const cJSON *edit = NULL;

    if (!cJSON_IsObject(edits))
        return FAIL_NULL(error, ERROR_INVALID, "'%s' must be an object", edits->string);
    if (cJSON_GetArraySize(edits) > 2 * MAX_MAP_ENTRIES)
        return FAIL_NULL(error, ERROR_INVALID, "'%s' has more than %d edits", edits->string,
                         2 * MAX_MAP_ENTRIES);
    cJSON_ArrayForEach (edit, edits) {
        const char *value = "";

        if (!json_read_string(edits, edit->string, (size_t)setting->max, &value, error))
            return NULL;
        json_set(merged, edit->string, *value ? json_copy(edit) : NULL);
        if (cJSON_GetArraySize(merged) > MAX_MAP_ENTRIES)
            return FAIL_NULL(error, ERROR_INVALID, "'%s' has more than %d entries", edits->string,
                             MAX_MAP_ENTRIES);
    }
    return g_steal_pointer(&merged);
}

static cJSON *new_value(const Setting *setting, const cJSON *group, const cJSON *edit, GError **error)
{
    const char *name = edit->string;
    bool ok = false;

    switch (setting->type) {
    case SETTING_BOOL:
        ok = json_read_bool(group, name, &(bool){0}, error);
        break;
    case SETTING_INT:
        ok = json_read_int(group, name, (int64_t)setting->min, (int64_t)setting->max, &(int64_t){0}, error);
        break;
    case SETTING_NUMBER:
        ok = json_read_number(group, name, setting->min, setting->max, &(double){0}, error);
        break;
    case SETTING_STRING:
        ok = json_read_string(group, name, (size_t)setting->max, &(const char *){0}, error);
        break;
    case SETTING_STRINGS:
        ok = json_read_strings(group, name, (int)setting->max, &(const cJSON *){0}, error);
        break;
    case SETTING_STRING_MAP:
        return merge_map(setting, edit, error);
    }
    return ok ? json_copy(edit) : NULL;
}

cJSON *settings_read_edit(const char *path, const cJSON *group, const cJSON *edit, GError **error)
{
    const Setting *setting = find_definition(path);
    g_autoptr(cJSON) value = new_value(setting, group, edit, error);

    return value && (!setting->check || setting->check(value, error)) ? g_steal_pointer(&value) : NULL;
}

static bool edit_group(const cJSON *group, cJSON *changes, GError **error)
{
    const cJSON *edit = NULL;

    if (!cJSON_IsObject(group))
        return FAIL(error, ERROR_INVALID, "'%.100s' is not a group of editable settings", group->string);
    cJSON_ArrayForEach (edit, group) {
        g_autofree char *path = g_strconcat(group->string, ".", edit->string, NULL);

        if (!find_definition(path))
            return FAIL(error, ERROR_INVALID, "'%.100s' is not an editable setting", path);
        if (cJSON_IsNull(edit))
            continue;

        g_autoptr(cJSON) value = settings_read_edit(path, group, edit, error);
        if (!value || !store_save_setting(path, value, error))
            return false;
        json_add(changes, path, g_steal_pointer(&value));
    }
    return true;
}

bool settings_edit(const cJSON *edits, GError **error)
{
    g_autoptr(cJSON) changes = cJSON_CreateObject();
    g_autoptr(Txn) txn = txn_begin(error);
    const cJSON *item = NULL;

    if (!txn)
        return false;
    cJSON_ArrayForEach (item, edits)
        if (!edit_group(item, changes, error))
            return false;
    if (!changes->child)
        return FAIL(error, ERROR_INVALID, "the request changes no setting");
    if (!txn_commit(txn, error))
        return false;
    cJSON_ArrayForEach (item, changes)
        json_set(stored, item->string, json_copy(item));
    for (GSList *observer = observers; observer; observer = observer->next)
        ((void (*)(const cJSON *))observer->data)(edits);
    return true;
}

void settings_observe(void (*observer)(const cJSON *edits))
{
    observers = g_slist_append(observers, observer);
}

cJSON *settings_group(cJSON *description, const char *group)
{
    cJSON *object = json_item(description, group);

    return object ? object : cJSON_AddObjectToObject(description, group);
}

void settings_extend(void (*describe)(cJSON *into))
{
    extensions = g_slist_append(extensions, describe);
}

void settings_describe(cJSON *into)
{
    cJSON *editable = cJSON_AddArrayToObject(into, "editable");

    for (size_t i = 0; i < definitions->len; i++) {
        const char *path = g_array_index(definitions, Setting, i).path;
        g_auto(GStrv) parts = g_strsplit(path, ".", 2);

        json_add(settings_group(into, parts[0]), parts[1], json_copy(settings_get(path)));
        json_add_string(editable, NULL, path);
    }
    for (GSList *extension = extensions; extension; extension = extension->next)
        ((void (*)(cJSON *))extension->data)(into);
}

const char *settings_recall(const char *name)
{
    return json_string(stored, name);
}

bool settings_remember(const char *name, const char *value, GError **error)
{
    g_autoptr(cJSON) json = cJSON_CreateString(value);

    if (!store_save_setting(name, json, error))
        return false;
    json_set(stored, name, g_steal_pointer(&json));
    return true;
}

static bool settings_start(GError **error)
{
    stored = store_load_settings(error);
    return stored != NULL;
}

const Module SETTINGS_MODULE = {.start = settings_start};
