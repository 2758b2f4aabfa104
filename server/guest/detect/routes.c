#include "guest/routes.h"
#include "guest/config.h"
#include "guest/detect/detect.h"
#include "guest/manifest_file.h"
#include "lib/work.h"

typedef struct {
    Request *req;
    cJSON *reply;
} Inspection;

/* An empty file counts as none, as it does when the app is run; one that cannot be read is there. */
static bool is_present(const Manifest *manifest, const GString *text)
{
    return text->len > 0 || !manifest_is_valid(manifest);
}

static bool get_manifest(Request *req, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Manifest) manifest = manifest_file_load(text);
    g_autoptr(cJSON) validation = manifest_to_validation(manifest);
    bool present = is_present(manifest, text);
    cJSON *reply = cJSON_CreateObject();

    json_add_bool(reply, "present", present);
    json_add_string(reply, "source", present ? MANIFEST_FILE : "default");
    json_add(reply, "effective", json_copy(json_item(validation, "effective")));
    if (present) {
        json_add_text(reply, "manifest", text->str, text->len);
        json_add(reply, "validation", g_steal_pointer(&validation));
    }
    request_reply_json(req, 200, reply);
    return true;
}

static cJSON *summarise_manifest(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Manifest) manifest = manifest_file_load(text);
    bool present = is_present(manifest, text);
    cJSON *summary = cJSON_CreateObject();

    json_add_bool(summary, "present", present);
    json_add_bool(summary, "authoritative", present);
    json_add_bool(summary, "valid", present && manifest_is_valid(manifest));
    if (!manifest_is_valid(manifest)) {
        g_autoptr(cJSON) validation = manifest_to_validation(manifest);

        json_add(summary, "errors", json_copy(json_item(validation, "errors")));
    } else if (present && manifest->web) {
        json_add_string(summary, "web_command", manifest->web->command);
        json_add_int(summary, "web_port", manifest->web->port);
        json_add_string(summary, "health_path", manifest->web->health_path);
    }
    return summary;
}

static void inspection_free(void *data)
{
    Inspection *inspection = data;

    cJSON_Delete(inspection->reply);
    g_free(inspection);
}

static bool run_inspection(void *data, GError **error)
{
    Inspection *inspection = data;

    inspection->reply = detect_stack(config_app_dir());
    return true;
}

static void on_inspected(void *data, const GError *error)
{
    Inspection *inspection = data;

    if (error) {
        request_fail(inspection->req, error);
        return;
    }
    json_add(inspection->reply, "existing_manifest", summarise_manifest());
    request_reply_json(inspection->req, 200, g_steal_pointer(&inspection->reply));
}

static bool inspect(Request *req, GError **error)
{
    Inspection *inspection = g_new(Inspection, 1);

    *inspection = (Inspection){.req = req};
    request_hold(
        req, work_start(WORK_QUICK, run_inspection, inspection, inspection_free, on_inspected, inspection));
    return true;
}

const Route DETECT_ROUTES[] = {
    {"GET", "/runtime/manifest", get_manifest, 0},
    {"GET", "/runtime-inspect", inspect, 0},
    {0},
};
