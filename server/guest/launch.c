#include "guest/launch.h"

#include "guest/config.h"
#include "guest/hooks.h"

#include <limits.h>
#include <signal.h>
#include <string.h>

#define MAX_ARGUMENTS 100000
#define MAX_SHOWN_BYTES (4 * KIB)
#define MAX_TIMEOUT_S (30 * 86400)

const char *const LAUNCH_ENCODINGS[] = {"text", "base64", NULL};

void launch_clear(Launch *launch)
{
    g_strfreev(launch->argv);
    g_free(launch->cwd);
    g_strfreev(launch->env);
    g_bytes_unref(launch->input);
}

static bool read_argv(const cJSON *body, GStrv *out, GError **error)
{
    const char *line = json_string(body, "cmd");
    const cJSON *list = NULL;
    const cJSON *item = NULL;

    if (!line && !json_read_strings(body, "cmd", MAX_ARGUMENTS, &list, error))
        return false;
    if (!line && !list)
        return true;
    if (str_empty(line ?: cJSON_GetStringValue(list->child)))
        return FAIL(error, ERROR_INVALID, "'cmd' must not be empty");
    if (line) {
        *out = config_shell(line);
        return true;
    }

    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    cJSON_ArrayForEach (item, list)
        g_strv_builder_add(argv, item->valuestring);
    *out = g_strv_builder_end(argv);
    return true;
}

static bool read_input(const cJSON *body, GBytes **out, GError **error)
{
    const char *text = NULL;
    const char *base64 = NULL;

    if (!json_read_string(body, "stdin", SIZE_MAX, &text, error) ||
        !json_read_string(body, "stdin_base64", SIZE_MAX, &base64, error))
        return false;
    if (text && base64)
        return FAIL(error, ERROR_INVALID, "give either 'stdin' or 'stdin_base64'");
    if (text)
        *out = g_bytes_new(text, strlen(text));
    if (!base64)
        return true;

    /* GLib's decoder passes over what it does not know. */
    const char *padding = base64 + strspn(base64, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    if (strlen(base64) % 4 || str_index((const char *[]){"", "=", "==", NULL}, padding) < 0)
        return FAIL(error, ERROR_INVALID, "'stdin_base64' must be padded base64 on one line");

    size_t length = 0;
    void *bytes = g_base64_decode(base64, &length);
    *out = g_bytes_new_take(bytes, length);
    return true;
}

bool launch_read(const cJSON *body, const char *base_dir, Launch *out, GError **error)
{
    const char *cwd = "";
    const cJSON *env = NULL;

    if (!read_argv(body, &out->argv, error) || !json_read_string(body, "cwd", PATH_MAX, &cwd, error) ||
        !json_read_env(body, "env", &env, error) || !read_input(body, &out->input, error) ||
        !json_read_number(body, "timeout_s", 0, MAX_TIMEOUT_S, &out->timeout_s, error))
        return false;
    /* A default that was deleted must not lock the client out. */
    if (!*cwd && access(base_dir, X_OK) != 0)
        cwd = config_home();
    if (out->argv)
        out->argv = hooks_as_user(out->argv);
    out->cwd = g_canonicalize_filename(cwd, base_dir);
    out->env = config_environment(env);
    return true;
}

bool launch_read_command(const cJSON *body, Launch *out, GError **error)
{
    return launch_read(body, config_workspace_dir(), out, error) &&
           (out->argv || FAIL(error, ERROR_INVALID, "'cmd' is required"));
}

RunSpec launch_to_spec(const Launch *launch)
{
    return (RunSpec){
        .child = {.argv = (const char **)launch->argv, .cwd = launch->cwd, .env = launch->env},
        .input = launch->input,
        .timeout_s = launch->timeout_s,
    };
}

void launch_blame_client(GError **error)
{
    if (error_is(*error, ERROR_NOT_FOUND) || error_is(*error, ERROR_FORBIDDEN)) {
        (*error)->code = ERROR_INVALID;
        g_prefix_error(error, "'cmd': ");
    }
}

void launch_describe(const Launch *launch, const Child *child, cJSON *object)
{
    cJSON *cmd = cJSON_AddArrayToObject(object, "cmd");
    size_t room = MAX_SHOWN_BYTES;

    for (char **argument = launch->argv; *argument && room; argument++) {
        size_t length = strnlen(*argument, room - 1);

        json_add_text(cmd, NULL, *argument, length);
        room -= length + 1;
    }
    json_add_string(object, "cwd", launch->cwd);
    json_add_int(object, "pid", child_pid(child));
    json_add_time(object, "started_at", now_ms());
}

bool launch_read_signal(const cJSON *body, int *out, GError **error)
{
    const char *name = json_string(body, "signal") ?: "";

    if (g_ascii_strncasecmp(name, "SIG", strlen("SIG")) == 0)
        name += strlen("SIG");
    for (*out = 1; *out < NSIG; ++*out)
        if (json_number(body, "signal") == *out ||
            (sigabbrev_np(*out) && g_ascii_strcasecmp(name, sigabbrev_np(*out)) == 0))
            return true;
    return FAIL(error, ERROR_INVALID, "'signal' must be a signal's name, such as \"SIGTERM\", or its number");
}

void launch_add_output(cJSON *object, const char *key, const char *bytes, size_t length, bool as_base64)
{
    g_autofree char *base64 = as_base64 ? g_base64_encode((const guchar *)bytes, length) : NULL;

    if (base64)
        json_add(object, key, cJSON_CreateString(base64));
    else
        json_add_text(object, key, bytes, length);
}

void launch_add_result(cJSON *object, const RunResult *result)
{
    child_exit_to_json(&result->exit, object);
    json_add_bool(object, "timed_out", result->timed_out);
}
