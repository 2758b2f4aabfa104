#include "guest/config.h"

#include "lib/env.h"
#include "lib/wire.h"

#include <string.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static cJSON *current;
static cJSON *defaults;

static const char *in_home(const char *relative)
{
    g_autofree char *path = g_build_filename(env_string("HOME", SANDBOX_HOME), relative, NULL);

    return g_intern_string(path);
}

const char *config_home(void)
{
    return in_home(NULL);
}

const char *config_workspace_dir(void)
{
    return in_home("workspace");
}

const char *config_app_dir(void)
{
    return in_home("workspace/app");
}

const char *config_state_dir(void)
{
    return in_home(".runtimed");
}

const cJSON *config_json(void)
{
    return current;
}

void config_replace(cJSON *json)
{
    cJSON_Delete(current);
    current = json;
}

void config_set_defaults(cJSON *variables)
{
    cJSON_Delete(defaults);
    defaults = variables;
}

/* The first value given for a name wins. */
static void add_variable(GPtrArray *list, GHashTable *seen, const char *name, size_t name_length,
                         const char *value)
{
    if (g_hash_table_add(seen, g_strndup(name, name_length)))
        g_ptr_array_add(list, g_strdup_printf("%.*s=%s", (int)name_length, name, value));
}

static GStrv environment(const cJSON *extra, const char *for_whom)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *layers[] = {extra, json_item(current, "env"), json_item(current, for_whom), defaults};
    GPtrArray *list = g_ptr_array_new();
    const cJSON *item = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        cJSON_ArrayForEach (item, layers[i])
            if (item->string && item->valuestring)
                add_variable(list, seen, item->string, strlen(item->string), item->valuestring);
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');

        if (equals)
            add_variable(list, seen, *entry, (size_t)(equals - *entry), equals + 1);
    }
    add_variable(list, seen, "PATH", strlen("PATH"), DEFAULT_PATH);
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_free(list, false);
}

GStrv config_environment(const cJSON *extra)
{
    return environment(extra, "runtime_env");
}

GStrv config_agent_environment(void)
{
    return environment(NULL, "agent_env");
}

GStrv config_shell(const char *script)
{
    g_autofree char *bash = g_find_program_in_path("bash");
    const char *argv[] = {bash ?: "/bin/sh", script ? "-lc" : "-l", script, NULL};

    return g_strdupv((char **)argv);
}
