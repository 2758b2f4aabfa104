#include "guest/config.h"

#include "lib/env.h"
#include "lib/wire.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static cJSON *current;
static cJSON *defaults;
static cJSON *of_the_image;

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

void config_extend_environment(void)
{
    g_autoptr(GString) path = g_string_new(env_string("PATH", DEFAULT_PATH));
    g_autofree char *in_the_home =
        g_strconcat(in_home(".nix-profile/bin"), ":", in_home(".local/bin"), ":", NULL);

    g_string_append(g_string_prepend(path, in_the_home), ":" LAYERS_MOUNT "/bin");
    if (g_getenv(ROOT_PROFILE_VARIABLE))
        g_string_prepend(path, SUDO_FOLDER ":");
    setenv("PATH", path->str, true);
    /* nvm has a prefix for each version, and refuses any other. */
    if (!g_getenv("NVM_DIR"))
        setenv("NPM_CONFIG_PREFIX", in_home(".local"), false);
}

void config_add_to_image(const char *name, const char *value)
{
    of_the_image = of_the_image ?: cJSON_CreateObject();
    json_set(of_the_image, name, cJSON_CreateString(value));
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
    const cJSON *layers[] = {extra, json_item(current, "env"), json_item(current, for_whom), defaults,
                             of_the_image};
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

    GStrv variables = (GStrv)g_ptr_array_free(list, false);
    return g_environ_setenv(variables, PATH_VARIABLE, g_environ_getenv(variables, "PATH"), true);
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
