#include "api/app_json.h"

#include "core/releases.h"
#include "core/repositories.h"

cJSON *app_to_json(const cJSON *app)
{
    static const char *const SHOWN[] = {
        "id", "name", "description", "tags", "external_user_id", "external_project_id", "runtime_preset",
    };
    const Sandbox *sandbox = app_sandbox(app);
    const Sandbox *live = release_live(app);
    g_autofree char *url = live ? release_url(app) : NULL;
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++)
        json_add(json, SHOWN[i], json_copy(json_item(app, SHOWN[i])));
    repositories_describe(json_item(app, "repositories"), json);
    json_add_string(json, "current_sandbox_id", sandbox ? sandbox->record.id : NULL);
    json_add_string(json, "live_release_id", live ? live->record.id : NULL);
    json_add_string(json, "url", url);
    json_add_time(json, "created_at", json_int(app, "created_at"));
    json_add_time(json, "updated_at", json_int(app, "updated_at"));
    return json;
}
