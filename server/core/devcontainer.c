#include "core/devcontainer.h"

#include "lib/wire.h"

#include <limits.h>
#include <string.h>

#define MAX_ITEMS 256

static const char *const ONCE[] = {"onCreateCommand", "updateContentCommand", "postCreateCommand", NULL};
static const char *const AT_START[] = {"postStartCommand", "postAttachCommand", NULL};
static const char *const READ_ELSEWHERE[] = {"$schema",      "name",       "image",         "build",
                                             "dockerFile",   "context",    "containerEnv",  "remoteEnv",
                                             "forwardPorts", "remoteUser", "containerUser", NULL};
static const char *const BUILD_KEYS[] = {"dockerfile", "context", "args", "target", NULL};
static const char *const UNSAFE[] = {"privileged",        "capAdd",  "securityOpt",
                                     "runArgs",           "mounts",  "workspaceMount",
                                     "initializeCommand", "appPort", NULL};

/* Blanks comments and trailing commas, so that an error's offset is still that in the file. */
static bool blank_extensions(char *text, size_t length, GError **error)
{
    char *end = text + length;
    char *comma = NULL;
    char last = '\0';

    for (char *at = text; at < end; at++) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            char *stop = at[1] == '/' ? at + strcspn(at, "\r\n") : strstr(at + 2, "*/");

            if (!stop)
                return FAIL(error, ERROR_INVALID, "the comment at byte %td does not end", at - text);
            stop += at[1] == '*' ? 2 : 0;
            memset(at, ' ', (size_t)(stop - at));
            at = stop - 1;
        } else if (!g_ascii_isspace(*at)) {
            if (comma && (*at == '}' || *at == ']'))
                *comma = ' ';
            comma = *at == ',' && last != '{' && last != '[' ? at : NULL;
            last = *at;
            if (*at == '"')
                for (at++; at < end && *at != '"'; at++)
                    at += *at == '\\' && at + 1 < end;
        }
    }
    return true;
}

void devcontainer_ignore(cJSON *plan, const char *key, const char *reason)
{
    cJSON *entry = cJSON_CreateObject();

    json_add_string(entry, "key", key);
    json_add_string(entry, "reason", reason);
    json_add(json_item(plan, "ignored"), NULL, entry);
}

char *project_path_resolve(const char *top, const char *folder, const char *path, GError **error)
{
    g_autofree char *base = g_build_filename(top, folder, NULL);
    g_autofree char *full = g_canonicalize_filename(path, base);
    size_t length = strlen(top);

    if (!g_str_has_prefix(full, top) || (full[length] && full[length] != '/'))
        return FAIL_NULL(error, ERROR_INVALID, "'%.200s' is outside the project's folder", path);
    return g_strdup(full + length + (full[length] == '/'));
}

static gboolean on_variable(const GMatchInfo *match, GString *out, void *top)
{
    g_autofree char *fallback = g_match_info_fetch(match, 1);
    g_autofree char *whole = g_match_info_fetch(match, 0);

    if (strstr(whole, "Env:"))
        g_string_append(out, fallback ?: "");
    else
        g_string_append(out, g_str_has_suffix(whole, "Basename}") ? strrchr(top, '/') + 1 : top);
    return false;
}

/* The host's environment is not the tenant's, so ${localEnv:NAME} has only its default. The guest knows
 * ${containerEnv:NAME}. */
static void substitute(cJSON *root, const GRegex *variable, const char *top)
{
    g_autoptr(GPtrArray) todo = g_ptr_array_new();

    for (g_ptr_array_add(todo, root); todo->len;) {
        cJSON *item = g_ptr_array_steal_index_fast(todo, todo->len - 1);

        for (cJSON *child = item->child; child; child = child->next)
            g_ptr_array_add(todo, child);
        if (cJSON_IsString(item)) {
            char *text =
                g_regex_replace_eval(variable, item->valuestring, -1, 0, 0, on_variable, (void *)top, NULL);

            cJSON_free(item->valuestring);
            item->valuestring = text;
        }
    }
}

static bool add_path(cJSON *plan, const char *key, const char *top, const char *folder, const char *path,
                     GError **error)
{
    g_autofree char *resolved = project_path_resolve(top, folder, path, error);

    json_add_string(plan, key, resolved);
    return resolved != NULL;
}

static bool read_image(const cJSON *file, const char *top, const char *folder, cJSON *plan, GError **error)
{
    const cJSON *build = NULL;
    const cJSON *args = NULL;
    const cJSON *item = NULL;
    const char *image = NULL;
    const char *dockerfile = NULL;
    const char *context = ".";
    const char *target = NULL;

    if (!json_read_string(file, "image", KIB, &image, error) ||
        !json_read_object(file, "build", &build, error) ||
        !json_read_string(file, "dockerFile", PATH_MAX, &dockerfile, error) ||
        !json_read_string(file, "context", PATH_MAX, &context, error) ||
        !json_read_string(build, "dockerfile", PATH_MAX, &dockerfile, error) ||
        !json_read_string(build, "context", PATH_MAX, &context, error) ||
        !json_read_string(build, "target", KIB, &target, error) ||
        !json_read_env(build, "args", &args, error))
        return false;
    cJSON_ArrayForEach (item, build) {
        g_autofree char *key = g_strconcat("build.", item->string, NULL);

        if (str_index(BUILD_KEYS, item->string) < 0)
            devcontainer_ignore(plan, key, "not supported");
    }
    if (!dockerfile) {
        json_add_string(plan, "image", image);
        return !build || FAIL(error, ERROR_INVALID, "'build' needs a 'dockerfile'");
    }
    if (image)
        devcontainer_ignore(plan, "image", "the Dockerfile takes its place");
    json_add(plan, "args", json_copy(args));
    json_add_string(plan, "target", target);
    return add_path(plan, "dockerfile", top, folder, dockerfile, error) &&
           add_path(plan, "context", top, folder, context, error);
}

static bool read_ports(const cJSON *file, cJSON *plan, GError **error)
{
    cJSON *ports = cJSON_AddArrayToObject(plan, "ports");
    const cJSON *given = NULL;
    const cJSON *port = NULL;

    if (!json_read_array(file, "forwardPorts", MAX_ITEMS, &given, error))
        return false;
    cJSON_ArrayForEach (port, given) {
        g_autofree char *text = cJSON_IsString(port) ? g_strdup(port->valuestring) : json_print(port);
        g_autofree char *key = g_strdup_printf("forwardPorts: %.100s", text);
        bool is_own = g_str_has_prefix(text, "localhost:") || g_str_has_prefix(text, "127.0.0.1:");
        uint64_t number = 0;

        if (!is_own && strchr(text, ':'))
            devcontainer_ignore(plan, key, "only the sandbox's own ports are forwarded");
        else if (g_ascii_string_to_unsigned(is_own ? strchr(text, ':') + 1 : text, 10, 1, UINT16_MAX, &number,
                                            NULL) &&
                 number != GUEST_PORT)
            json_add_int(ports, NULL, (int64_t)number);
        else
            return FAIL(error, ERROR_INVALID,
                        "'forwardPorts' holds %.40s; a port is from 1 to 65535, and not %d", text,
                        GUEST_PORT);
    }
    return true;
}

/* Adds a shell line or a list of arguments. */
static bool add_command(cJSON *list, const char *name, const cJSON *command, GError **error)
{
    const cJSON *word = NULL;
    bool valid = cJSON_IsString(command) || cJSON_IsArray(command) || cJSON_IsNull(command);

    cJSON_ArrayForEach (word, command)
        valid = valid && cJSON_IsString(word);
    if (!valid)
        return FAIL(error, ERROR_INVALID, "'%.100s' must be a string or a list of strings", name);
    if (cJSON_GetArraySize(list) >= MAX_ITEMS)
        return FAIL(error, ERROR_INVALID, "it has more than %d commands", MAX_ITEMS);
    if (str_empty(cJSON_GetStringValue(command->child ?: command)))
        return true;

    cJSON *entry = cJSON_CreateObject();
    json_add_string(entry, "name", name);
    json_add(entry, "cmd", json_copy(command));
    json_add(list, NULL, entry);
    return true;
}

static bool read_commands(const cJSON *file, const char *const *keys, cJSON *list, GError **error)
{
    for (; *keys; keys++) {
        const cJSON *given = json_item(file, *keys);
        const cJSON *named = cJSON_IsObject(given) ? given : NULL;
        const cJSON *command = NULL;

        if (given && !named && !add_command(list, *keys, given, error))
            return false;
        cJSON_ArrayForEach (command, named) {
            g_autofree char *name = g_strconcat(*keys, ".", command->string, NULL);

            if (!add_command(list, name, command, error))
                return false;
        }
    }
    return true;
}

static bool read_variables(cJSON *file, const char *key, cJSON *setup, GError **error)
{
    cJSON *given = json_item(file, key);
    const cJSON *variables = NULL;

    /* A null asks for no value. */
    for (cJSON *item = cJSON_IsObject(given) ? given->child : NULL, *next; item; item = next) {
        next = item->next;
        if (cJSON_IsNull(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(given, item));
    }
    if (!json_read_env(file, key, &variables, error))
        return false;
    json_add(json_item(setup, "env"), NULL, json_copy(variables));
    return true;
}

static bool read_setup(cJSON *file, const char *top, cJSON *plan, GError **error)
{
    cJSON *setup = cJSON_AddObjectToObject(plan, "setup");
    const char *user = NULL;

    json_add_string(setup, "cwd", top);
    cJSON_AddArrayToObject(setup, "env");
    if (!json_read_string(file, "containerUser", 64, &user, error) ||
        !json_read_string(file, "remoteUser", 64, &user, error))
        return false;
    json_add_string(setup, "user", str_empty(user) ? NULL : user);
    return read_variables(file, "containerEnv", setup, error) &&
           read_variables(file, "remoteEnv", setup, error) &&
           read_commands(file, ONCE, cJSON_AddArrayToObject(setup, "once"), error) &&
           read_commands(file, AT_START, cJSON_AddArrayToObject(setup, "start"), error);
}

static bool name_the_rest(const cJSON *file, cJSON *plan, GError **error)
{
    const cJSON *item = NULL;

    if (cJSON_GetArraySize(file) > MAX_ITEMS || cJSON_GetArraySize(json_item(file, "build")) > MAX_ITEMS)
        return FAIL(error, ERROR_INVALID, "it has more than %d keys", MAX_ITEMS);
    cJSON_ArrayForEach (item, file) {
        const char *key = item->string;

        if (str_index(UNSAFE, key) >= 0)
            devcontainer_ignore(plan, key, "it would weaken the sandbox's isolation");
        else if (str_index(READ_ELSEWHERE, key) < 0 && str_index(ONCE, key) < 0 &&
                 str_index(AT_START, key) < 0)
            devcontainer_ignore(plan, key, "not supported");
    }
    return true;
}

cJSON *devcontainer_read(const char *text, size_t length, const char *top, const char *path, GError **error)
{
    g_autoptr(GString) plain = g_string_new_len(text, (gssize)length);
    g_autoptr(cJSON) file =
        blank_extensions(plain->str, length, error) ? json_parse(plain->str, length, error) : NULL;

    if (!file)
        return NULL;
    if (!cJSON_IsObject(file))
        return FAIL_NULL(error, ERROR_INVALID, "it must be a JSON object");

    g_autoptr(GRegex) variable = g_regex_new(
        "\\$\\{(?:(?:local|container)WorkspaceFolder(?:Basename)?|localEnv:[^:}$]*(?::([^}$]*))?)\\}", 0, 0,
        NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) plan = cJSON_CreateObject();

    substitute(file, variable, top);
    cJSON_AddArrayToObject(plan, "ignored");
    if (!name_the_rest(file, plan, error) || !read_image(file, top, folder, plan, error) ||
        !read_ports(file, plan, error) || !read_setup(file, top, plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}
