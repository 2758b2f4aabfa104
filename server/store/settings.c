#include "store/settings.h"

#include "store/sql.h"

cJSON *store_load_settings(GError **error)
{
    g_autoptr(cJSON) row = sql_one(
        error, "settings", "SELECT json_group_object(name, json(value_json)) AS all_json FROM settings");

    return row ? cJSON_DetachItemFromObjectCaseSensitive(row, "all") : NULL;
}

bool store_save_setting(const char *name, const cJSON *value, GError **error)
{
    return sql_run(error, "REPLACE INTO settings VALUES (?, ?)", SQL_TEXT(name), SQL_JSON(value));
}
