#include "guest/agent/agent_process.h"

#include "guest/config.h"
#include "lib/wire.h"

#include <string.h>

static char *value_as_text(const cJSON *value)
{
    return cJSON_IsString(value) ? g_strdup(value->valuestring) : json_print(value);
}

bool agent_write_files(const char *root, const cJSON *files, bool replace, GError **error)
{
    const cJSON *file = NULL;

    cJSON_ArrayForEach (file, files) {
        g_autofree char *path = g_build_filename(root, file->string, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *text = value_as_text(file);
        g_autofree char *present = NULL;

        if (g_file_get_contents(path, &present, NULL, NULL) && (!replace || str_equal(present, text)))
            continue;
        if (g_mkdir_with_parents(folder, 0755) < 0)
            return FAIL_ERRNO(error, "create '%s'", folder);
        if (!g_file_set_contents(path, text, -1, error))
            return false;
    }
    return true;
}

static bool is_hidden_from_agents(const char *entry)
{
    static const char *const SUFFIXES[] = {"_KEY",      "_TOKEN",       "_SECRET",
                                           "_PASSWORD", "_CREDENTIALS", "_APIKEY"};
    g_autofree char *name = g_ascii_strup(entry, (gssize)strcspn(entry, "="));
    g_autofree char *exact = g_strndup(entry, strlen(name));

    if (strstr(entry, "=" SECRET_PLACEHOLDER_PREFIX) == entry + strlen(name) ||
        json_item(json_item(config_json(), "agent_env"), exact))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(name, SUFFIXES[i]))
            return true;
    return g_str_has_prefix(name, "RUNTIMED_");
}

static GStrv agent_environment(const cJSON *launch)
{
    g_auto(GStrv) inherited = config_agent_environment();
    g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
    const cJSON *variable = NULL;

    for (char **entry = inherited; *entry; entry++)
        if (!is_hidden_from_agents(*entry))
            g_strv_builder_add(shown, *entry);

    GStrv env = g_strv_builder_end(shown);
    cJSON_ArrayForEach (variable, json_item(launch, "env")) {
        g_autofree char *value = value_as_text(variable);
        env = g_environ_setenv(env, variable->string, value, true);
    }
    return g_environ_setenv(env, AGENT_MARK, "1", true);
}

Child *agent_process_spawn(const cJSON *launch, ChildFds *fds, ChildExitFn *on_exit, void *data,
                           GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const cJSON *word = NULL;

    cJSON_ArrayForEach (word, json_item(launch, "command"))
        if (cJSON_IsString(word))
            g_strv_builder_add(words, word->valuestring);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) env = agent_environment(launch);
    if (!argv[0])
        return FAIL_NULL(error, ERROR_INVALID, "it has no command");
    if (!agent_write_files(config_home(), json_item(launch, "files"), true, error) ||
        !agent_write_files(config_home(), json_item(launch, "default_files"), false, error))
        return NULL;
    return child_spawn(&(ChildSpec){.argv = (const char *const *)argv, .env = env}, fds, on_exit, data,
                       error);
}
