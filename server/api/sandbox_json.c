#include "api/sandbox_json.h"

#include "core/disk_use.h"
#include "core/egress.h"
#include "core/guest.h"
#include "core/idle.h"
#include "core/mounts.h"
#include "core/repositories.h"
#include "core/spec.h"
#include "core/tasks.h"
#include "core/verification.h"

#define DEFAULT_WEB_PORT 3000
#define MAX_LISTED 1000

/* The guest's status is untrusted, so only the fields that we know pass, and only with the right type. */
static void copy_fields(cJSON *to, const cJSON *from, cJSON_bool (*has_type)(const cJSON *),
                        const char *const *keys)
{
    for (; *keys; keys++)
        if (has_type(json_item(from, *keys)))
            json_add(to, *keys, json_copy(json_item(from, *keys)));
}

#define COPY(to, from, has_type, ...) copy_fields(to, from, has_type, (const char *[]){__VA_ARGS__, NULL})

static const char *status_name(const Sandbox *sandbox)
{
    SandboxState state = sandbox->record.state;

    return state == SANDBOX_CREATING ? "creating" : state == SANDBOX_RUNNING ? "running" : "stopped";
}

static const cJSON *live_status(const Sandbox *sandbox)
{
    return sandbox->record.state == SANDBOX_RUNNING ? sandbox->guest_status : NULL;
}

static cJSON *processes_to_json(const cJSON *status)
{
    const cJSON *process = NULL;
    int count = 0;

    if (!status)
        return cJSON_CreateNull();

    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (process, json_item(status, "processes")) {
        if (++count > MAX_LISTED)
            break;

        cJSON *entry = cJSON_CreateObject();
        json_add_string(entry, "name", json_string(process, "name") ?: "");
        json_add_string(entry, "kind", str_equal(json_string(process, "kind"), "web") ? "web" : "worker");
        json_add_bool(entry, "running", json_bool(process, "running"));
        COPY(entry, process, cJSON_IsNumber, "pid");
        json_add_int(entry, "restarts", json_int(process, "restarts"));
        json_add(list, NULL, entry);
    }
    return list;
}

static void add_health(cJSON *preview, const Sandbox *sandbox)
{
    const cJSON *told = json_item(sandbox->guest_status, "preview");

    json_add_string(preview, "status", guest_preview_status(sandbox));
    COPY(preview, told, cJSON_IsNumber, "last_http_status");
    COPY(preview, told, cJSON_IsString, "last_checked_at", "error_message", "build_error_message");
}

static void add_previews(cJSON *json, const Sandbox *sandbox, const cJSON *ports)
{
    const SandboxRecord *record = &sandbox->record;
    cJSON *preview = cJSON_AddObjectToObject(json, "preview");
    cJSON *urls = cJSON_AddObjectToObject(json, "preview_urls");
    int main_port = ports->child ? sandbox_main_port(sandbox) : DEFAULT_WEB_PORT;
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, ports) {
        g_autofree char *url = hosts_preview_url(&config.hosts, record->id, port->valueint);

        json_add_string(urls, LOG_INT(port->valueint), url);
    }

    const char *url = json_string(urls, LOG_INT(main_port));
    json_add_string(preview, "url", url && !str_equal(guest_preview_status(sandbox), "none") ? url : "");
    json_add_int(preview, "port", main_port);
    add_health(preview, sandbox);
}

static void add_sleep(cJSON *json, const Sandbox *sandbox)
{
    SandboxState state = sandbox->record.state;

    if (state == SANDBOX_PAUSED || state == SANDBOX_STOPPED) {
        json_add_string(json, "sleep", state == SANDBOX_PAUSED ? "paused" : "stopped");
        json_add_bool(json, "paged_out", sandbox->paged_out);
    }
    if (state != SANDBOX_RUNNING)
        return;

    cJSON *awake = cJSON_AddObjectToObject(json, "awake");
    cJSON *names = cJSON_AddArrayToObject(awake, "reasons");
    AwakeReasons reasons = idle_reasons(sandbox);

    for (int bit = 0; AWAKE_REASON_NAMES[bit]; bit++)
        if (reasons & 1U << bit)
            json_add_string(names, NULL, AWAKE_REASON_NAMES[bit]);
    json_add_time(awake, "sleeps_at", idle_sleeps_at(sandbox));
}

static cJSON *shared_fields(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", record->id);
    json_add_string(json, "status", status_name(sandbox));
    add_sleep(json, sandbox);
    json_add_string(json, "error_message", record->error_message);
    json_add_string(json, "visibility", record->private ? "private" : "public");
    json_add_string(json, "idle_policy", record->always_on ? "always_on" : "sleep");
    json_add_string(json, "app_id", record->app_id);
    json_add_string(json, "forked_from", record->forked_from);
    json_add(json, "is_release", record->is_release ? cJSON_CreateTrue() : NULL);
    json_add_string(json, "external_user_id", record->external_user_id);
    json_add_string(json, "external_project_id", record->external_project_id);
    json_add_string(json, "external_workspace_id", record->external_workspace_id);
    json_add_time(json, "created_at", record->created_at);
    json_add_time(json, "updated_at", record->updated_at);

    cJSON *limits = cJSON_AddObjectToObject(json, "limits");
    json_add_number(limits, "cpus", record->cpus);
    json_add_int(limits, "memory_mb", record->memory_mb);
    json_add_int(limits, "disk_mb", record->disk_mb);
    json_add(json, "egress", egress_to_json(record));
    return json;
}

static cJSON *env_names(const SandboxRecord *record)
{
    g_autoptr(cJSON) env = spec_env(record, NULL);
    cJSON *names = cJSON_CreateArray();
    const cJSON *variable = NULL;

    cJSON_ArrayForEach (variable, env)
        json_add_string(names, NULL, variable->string);
    return names;
}

static cJSON *listening_ports(const cJSON *status)
{
    cJSON *ports = cJSON_CreateArray();
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, json_item(status, "listening_ports"))
        if (cJSON_IsNumber(port))
            json_add_int(ports, NULL, port->valueint);
    return ports;
}

cJSON *sandbox_to_json(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    cJSON *json = shared_fields(sandbox);
    cJSON *ports = sandbox_exposed_ports(sandbox);
    g_autoptr(cJSON) task = task_active(sandbox, NULL);
    g_autofree char *screenshot = screenshot_latest_path(sandbox);

    add_previews(json, sandbox, ports);
    json_add_string(json, "active_task_id", json_string(task, "id"));
    json_add(json, "needs_decision", tasks_need_decision(sandbox) ? cJSON_CreateTrue() : NULL);
    json_add_string(json, "screenshot_url", screenshot);
    json_add(json, "ports", ports);
    json_add(json, "listening_ports", listening_ports(sandbox->guest_status));
    json_add(json, "processes", processes_to_json(live_status(sandbox)));
    COPY(json, sandbox->guest_status, cJSON_IsString, "manifest_error");
    json_add_string(json, "template", *record->template ? record->template : "blank");
    json_add_string(json, "profile", json_bool(record->environment, "root") ? "root" : "locked");
    repositories_describe(record->repositories, json);
    json_add(json, "disk", disk_use_describe(sandbox));
    json_add(json, "mounts", mounts_to_json(record));
    json_add(json, "env_names", env_names(record));
    json_add_time(json, "last_active_at", record->last_active_at);
    json_add_time(json, "keepalive_until", record->keepalive_until > now_ms() ? record->keepalive_until : 0);
    json_add_time(json, "last_out_of_memory_at", sandbox->last_out_of_memory_at);
    return json;
}

cJSON *sandbox_to_row(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    g_autofree char *home = runtime->volume_path(record->id);
    g_autoptr(cJSON) ports = sandbox_exposed_ports(sandbox);
    cJSON *json = shared_fields(sandbox);

    json_add_string(json, "image", record->image);
    json_add_string(json, "workspace_img", home);
    json_add_string(json, "workspace_mnt", home);
    json_add_string(json, "memory_high", record->memory_high);
    json_add(json, "ports", ports->child ? g_steal_pointer(&ports) : cJSON_CreateNull());
    json_add_string(json, "container_ip", "");
    json_add_int(json, "last_active_at", record->last_active_at / 1000);
    if (record->stopped_at)
        json_add_int(json, "stopped_at", record->stopped_at / 1000);
    if (record->keepalive_until)
        json_add_int(json, "keepalive_until", record->keepalive_until / 1000);
    return json;
}

cJSON *sandbox_runtime_to_json(const Sandbox *sandbox)
{
    const cJSON *status = live_status(sandbox);

    if (!status)
        return NULL;

    cJSON *json = cJSON_CreateObject();
    cJSON *guest = cJSON_AddObjectToObject(json, "runtimed");
    cJSON *preview = cJSON_AddObjectToObject(json, "preview");

    COPY(guest, json_item(status, "runtimed"), cJSON_IsString, "version", "booted_at");
    COPY(guest, json_item(status, "runtimed"), cJSON_IsNumber, "uptime_s");
    add_health(preview, sandbox);
    COPY(preview, json_item(status, "preview"), cJSON_IsNumber, "pid", "restarts");
    json_add(json, "processes", processes_to_json(status));
    json_add(json, "active_task", task_active(sandbox, NULL) ?: cJSON_CreateNull());
    return json;
}
