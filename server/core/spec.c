#include "core/spec.h"

#include "core/egress.h"
#include "core/settings.h"
#include "lib/env.h"
#include "lib/wire.h"

#define MAX_PORTS 4096
#define MAX_DISK_MB (16 << 20)

const char *const SPEC_FIELDS[] = {"ports", "visibility", "idle_policy", "env", "limits", "egress", NULL};
const char *const EGRESS_MODES[] = {"public", "allowlist", "none", NULL};

static Limits host;

static bool spec_check(GError **error)
{
    host = (Limits){
        .cpus = (double)sysconf(_SC_NPROCESSORS_ONLN),
        .memory_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (long)MIB,
        .disk_mb = MAX_DISK_MB,
    };

    /* Half the host lets an agent and a build run on a small one, and leaves the other half to everyone else.
     */
    Limits limits = {.cpus = host.cpus, .memory_mb = MIN(host.memory_mb / 2, 10240), .disk_mb = 10240};
    /* This machine says nothing about those that run the sandboxes. */
    if (!runtime->host_memory) {
        host = (Limits){.cpus = 256, .memory_mb = 1 << 20, .disk_mb = MAX_DISK_MB};
        limits =
            (Limits){.cpus = 2, .memory_mb = 2048, .disk_mb = 2048}; /* a tenant's, so the pool fits all */
    }
    if (!env_read_number("SANDBOXD_DEFAULT_CPUS", MIN_CPUS, host.cpus, &limits.cpus, error) ||
        !env_read_int("SANDBOXD_DEFAULT_MEMORY_MB", MIN_MEMORY_MB, host.memory_mb, &limits.memory_mb,
                      error) ||
        !env_read_int("SANDBOXD_DEFAULT_DISK_MB", MIN_DISK_MB, host.disk_mb, &limits.disk_mb, error))
        return false;
    settings_define((Setting){"limits.cpus", SETTING_NUMBER, MIN_CPUS, host.cpus, NULL},
                    cJSON_CreateNumber(limits.cpus));
    settings_define((Setting){"limits.memory_mb", SETTING_INT, MIN_MEMORY_MB, (double)host.memory_mb, NULL},
                    cJSON_CreateNumber((double)limits.memory_mb));
    settings_define((Setting){"limits.disk_mb", SETTING_INT, MIN_DISK_MB, MAX_DISK_MB, NULL},
                    cJSON_CreateNumber((double)limits.disk_mb));
    return true;
}

const Module SPEC_MODULE = {.check = spec_check};

Limits spec_host(void)
{
    return host;
}

bool spec_check_template(const char *template, GError **error)
{
    return g_regex_match_simple("^[a-z0-9-]*$", template, G_REGEX_DOLLAR_ENDONLY, 0) ||
           FAIL(error, ERROR_INVALID, "'template' may hold only lower-case letters, digits and dashes");
}

SandboxRecord spec_defaults(const char *template)
{
    return (SandboxRecord){
        .id = g_strdup(id_new().text),
        .nonce = token_new(""),
        .image = g_strdup(config.image),
        .template = g_strdup(template),
        .ports = cJSON_CreateArray(),
        .cpus = settings_number("limits.cpus"),
        .memory_mb = (int64_t)settings_number("limits.memory_mb"),
        .disk_mb = (int64_t)settings_number("limits.disk_mb"),
        .memory_high = g_strdup("4G"),
        .created_at = now_ms(),
        .last_active_at = now_ms(),
    };
}

static bool apply_ports(SandboxRecord *record, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) ports = cJSON_CreateArray();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const cJSON *given = NULL;
    const cJSON *port = NULL;

    if (!json_read_array(fields, "ports", MAX_PORTS, &given, error))
        return false;
    if (!given)
        return true;
    cJSON_ArrayForEach (port, given) {
        if (!cJSON_IsNumber(port) || port->valuedouble != port->valueint || port->valueint < 1 ||
            port->valueint > UINT16_MAX) {
            g_autofree char *text = json_print(port);

            return FAIL(error, ERROR_INVALID, "'ports' holds %.40s; a port is an integer from 1 to 65535",
                        text);
        }
        if (port->valueint == GUEST_PORT)
            return FAIL(error, ERROR_INVALID, "'ports' holds %d, which is reserved for sandboxd", GUEST_PORT);
        if (g_hash_table_add(seen, GINT_TO_POINTER(port->valueint)))
            json_add_int(ports, NULL, port->valueint);
    }
    cJSON_Delete(record->ports);
    record->ports = g_steal_pointer(&ports);
    record->expose_web_port = false;
    return true;
}

cJSON *spec_env(const SandboxRecord *record, GError **error)
{
    if (!record->sealed_env)
        return cJSON_CreateObject();

    g_autofree char *context = g_strconcat("env of tenant ", record->tenant, NULL);
    g_autofree char *text = key_open(&secrets_key, context, record->sealed_env, error);
    return text ? json_parse(text, strlen(text), error) : NULL;
}

static bool apply_env(SandboxRecord *record, const cJSON *fields, GError **error)
{
    const cJSON *edits = NULL;
    const cJSON *item = NULL;

    if (!json_read_object(fields, "env", &edits, error))
        return false;
    if (!edits)
        return true;

    g_autoptr(cJSON) before = spec_env(record, error);
    g_autoptr(cJSON) merged = cJSON_CreateObject();
    g_autoptr(GHashTable) edited = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *env = cJSON_AddObjectToObject(merged, "env");

    if (!before)
        return false;
    cJSON_ArrayForEach (item, edits) {
        g_hash_table_add(edited, item->string);
        if (!cJSON_IsNull(item))
            json_add(env, item->string, json_copy(item));
    }
    cJSON_ArrayForEach (item, before)
        if (!g_hash_table_contains(edited, item->string))
            json_add(env, item->string, json_copy(item));
    if (!json_read_env(merged, "env", &(const cJSON *){0}, error))
        return false;

    g_autofree char *context = g_strconcat("env of tenant ", record->tenant, NULL);
    g_autofree char *text = json_print(env);
    g_free(record->sealed_env);
    record->sealed_env = env->child ? key_seal(&secrets_key, context, text) : NULL;
    return true;
}

static bool apply_limit_fields(SandboxRecord *record, const cJSON *limits, GError **error)
{
    return json_check_keys(limits, (const char *[]){"cpus", "memory_mb", "disk_mb", NULL}, error) &&
           json_read_number(limits, "cpus", MIN_CPUS, host.cpus, &record->cpus, error) &&
           json_read_int(limits, "memory_mb", MIN_MEMORY_MB, host.memory_mb, &record->memory_mb, error) &&
           json_read_int(limits, "disk_mb", MIN_DISK_MB, host.disk_mb, &record->disk_mb, error);
}

static bool apply_group(SandboxRecord *record, const cJSON *fields, const char *key,
                        bool (*apply)(SandboxRecord *, const cJSON *, GError **), GError **error)
{
    const cJSON *group = NULL;

    if (!json_read_object(fields, key, &group, error))
        return false;
    if (apply(record, group, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

bool spec_apply(SandboxRecord *record, const cJSON *fields, GError **error)
{
    int private = record->private;
    int always_on = record->always_on;

    if (!json_read_choice(fields, "visibility", (const char *[]){"public", "private", NULL}, &private,
                          error) ||
        !json_read_choice(fields, "idle_policy", (const char *[]){"sleep", "always_on", NULL}, &always_on,
                          error))
        return false;
    if (record->is_release && (private || json_item(fields, "ports")))
        return FAIL(error, ERROR_INVALID, "a release is public, and exposes only its web port");
    record->private = private;
    record->always_on = always_on;
    return apply_ports(record, fields, error) && apply_env(record, fields, error) &&
           apply_group(record, fields, "limits", apply_limit_fields, error) &&
           apply_group(record, fields, "egress", egress_apply, error);
}
