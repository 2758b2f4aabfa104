/* Routes about the installation itself. */
#include "api/routes.h"

#include "core/metrics.h"
#include "core/presets.h"
#include "core/reconcile.h"
#include "core/settings.h"
#include "lib/yaml.h"
#include "openapi.yaml.h"
#include "version.h"

EMBED(openapi_yaml, "server/api/openapi.yaml");

static bool reply_text(Request *req, const char *text)
{
    return request_reply(req, 200, "text/plain; charset=utf-8", text, strlen(text));
}

static bool get_health(Request *req, GError **error)
{
    return reply_text(req, "ok\n");
}

static bool get_readiness(Request *req, GError **error)
{
    if (!store_ping(NULL))
        return FAIL(error, ERROR_UNAVAILABLE, "the database is unavailable");
    return engine_check(error) && reply_text(req, "ready\n");
}

static bool get_version(Request *req, GError **error)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "version", VERSION);
    json_add_string(json, "commit", COMMIT);
    return request_reply_json(req, 200, json);
}

static bool get_metrics(Request *req, GError **error)
{
    g_autofree char *text = metrics_print();

    return request_reply(req, 200, "text/plain; version=0.0.4; charset=utf-8", text, strlen(text));
}

static bool get_openapi(Request *req, GError **error)
{
    static char *text;

    if (!text) {
        g_autoptr(cJSON) json = yaml_parse(openapi_yaml, strlen(openapi_yaml), error);

        if (!json)
            return false;
        json_set(json_item(json, "info"), "version", cJSON_CreateString(VERSION));
        text = json_print(json);
    }
    return request_reply(req, 200, "application/json", text, strlen(text));
}

static bool list_presets(Request *req, GError **error)
{
    return request_reply_wrapped(req, 200, "presets", json_copy(presets_all()));
}

static void describe_networking(cJSON *json)
{
    const Hosts *hosts = &config.hosts;
    g_autofree char *pattern = g_strconcat(hosts->flat ? "s-*-*" : "*", hosts->preview_suffix, NULL);
    g_autofree char *base = hosts_url(hosts, pattern);

    json_add_string(json, "preview_domain", hosts->domain);
    json_add_string(json, "public_http_port", LOG_INT(hosts->port));
    json_add_string(json, "preview_base", base);
    json_add_bool(json, "preview_tls", hosts->tls);
    json_add_string(json, "preview_entrypoint", hosts->entrypoint);
    json_add_string(json, "preview_host_style", hosts->flat ? "flat" : "nested");
    json_add_string(json, "preview_host_tag", hosts->tag);
}

static bool get_settings(Request *req, GError **error)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *capabilities = settings_group(json, "capabilities");

    json_add_string(json, "version", VERSION);
    json_add_string(json, "git_commit", *COMMIT ? COMMIT : NULL);
    json_add_bool(json, "update_available", false); /* the server never calls home */
    describe_networking(settings_group(json, "networking"));
    json_add_bool(settings_group(json, "auth"), "enabled", auth_enabled());
    json_add_string(settings_group(json, "runtime"), "storage_mode", "directory");
    json_add_string(settings_group(json, "runtime"), "base_image", config.image);
    json_add_string(settings_group(json, "egress"), "mode", "public");
    json_add(json, "presets", json_copy(presets_all()));
    json_add_bool(capabilities, "snapshots", true);
    json_add_bool(capabilities, "config_secrets", true);
    json_add_bool(capabilities, "templates", true);
    json_add_bool(capabilities, "forward_auth", true);
    json_add_bool(capabilities, "pause", runtime->pause);
    json_add_bool(capabilities, "host_mounts", runtime->has_host_mounts);
    json_add_bool(capabilities, "snapshot_archives", runtime->volume_export && runtime->volume_import);
    json_add_bool(capabilities, "stats", runtime->usage);
    json_add_bool(capabilities, "network_isolation", true);
    if (runtime->add_capabilities)
        runtime->add_capabilities(capabilities);
    json_add_string(settings_group(json, "runtime"), "engine", runtime->name);
    settings_describe(json);
    return request_reply_json(req, 200, json);
}

static bool patch_settings(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && settings_edit(body, error) && get_settings(req, error);
}

const Route INSTANCE_ROUTES[] = {
    {"GET", "/healthz", ACCESS_OPEN, get_health, 0},
    {"GET", "/readyz", ACCESS_OPEN, get_readiness, 0},
    {"GET", "/version", ACCESS_OPEN, get_version, 0},
    {"GET", "/metrics", ACCESS_OPERATOR, get_metrics, 0},
    {"GET", "/v1/openapi.json", ACCESS_OPEN, get_openapi, 0},
    {"GET", "/v1/presets", ACCESS_READ, list_presets, 0},
    {"GET", "/v1/settings", ACCESS_READ, get_settings, 0},
    {"PATCH", "/v1/settings", ACCESS_OPERATOR, patch_settings, 0},
    {0},
};
