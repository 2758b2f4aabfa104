#include "core/presets.h"

#include "presets.json.h"

EMBED(presets_json, "image/presets/presets.json");

const cJSON *presets_all(void)
{
    static cJSON *presets;

    if (!presets)
        presets = cJSON_Parse(presets_json);
    return presets;
}

const char *preset_template(const char *id, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const cJSON *preset = NULL;

    cJSON_ArrayForEach (preset, presets_all()) {
        const char *template = json_string(preset, "template");

        if (str_equal(json_string(preset, "id"), id))
            return template ? template : "";
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", json_string(preset, "id"));
    }
    return FAIL_NULL(error, ERROR_INVALID, "unknown preset '%.64s'; the presets are: %s", id, known->str);
}
