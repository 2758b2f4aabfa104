#include "guest/hooks.h"

#include "guest/config.h"
#include "guest/launch.h"
#include "guest/release/release.h"
#include "guest/services.h"
#include "guest/supervisor.h"
#include "lib/wire.h"

#include <pwd.h>
#include <stdio.h>

#define MARKER "setup-done"
#define MAX_LOG_BYTES (256 * KIB)
#define SERVICES_TIMEOUT_S 60

static cJSON *setup;
static const cJSON *next_command;
static void (*ready)(void);
static const char *other_user; /* NULL for our own */
static GString *output;
static size_t output_start;
static bool done;
static char *failure;

static bool on_output(void *data, bool is_stderr, const char *bytes, size_t length)
{
    g_string_append_len(output, bytes, (gssize)length);
    if (output->len > MAX_LOG_BYTES) {
        size_t excess = output->len - MAX_LOG_BYTES / 2;

        g_string_erase(output, 0, (gssize)excess);
        output_start += excess;
    }
    return true;
}

GStrv hooks_as_user(GStrv argv)
{
    if (!other_user)
        return argv;

    g_auto(GStrv) plain = argv;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, SUDO_FOLDER "/sudo", "-E", "-u", other_user, "--", NULL);
    g_strv_builder_addv(words, (const char **)plain);
    return g_strv_builder_end(words);
}

/* Read from the file, since the image's name service modules may be for another C library. */
static int64_t uid_of(const char *name)
{
    FILE *file = fopen("/etc/passwd", "re");
    int64_t uid = str_equal(name, "root") ? 0 : -1;

    for (const struct passwd *user; file && uid < 0 && (user = fgetpwent(file));)
        if (str_equal(user->pw_name, name))
            uid = user->pw_uid;
    if (file)
        (void)fclose(file);
    return uid;
}

/* The home belongs to our user, so only root can take its place. */
static void choose_user(const char *name)
{
    int64_t uid = name ? uid_of(name) : getuid();

    if (uid == 0 && getuid() != 0 && g_getenv(ROOT_PROFILE_VARIABLE))
        other_user = name;
    else if (uid != getuid())
        g_string_append_printf(output, "Ignoring 'remoteUser': %s in this image; commands run as user %u\n",
                               uid < 0 ? "there is no such user" : "that user has another id", getuid());
}

static void launch(const cJSON *command, RunDoneFn *on_end)
{
    g_auto(Launch) parsed = {0};
    g_autoptr(GError) error = NULL;

    g_string_append_printf(output, "Running %s\n", json_string(command, "name"));
    if (!launch_read(command, json_string(setup, "cwd") ?: config_app_dir(), &parsed, &error)) {
        on_end((void *)command, NULL, error);
        return;
    }

    RunSpec spec = launch_to_spec(&parsed);
    spec.child.io = CHILD_MERGED;
    spec.on_output = on_output;
    run_start(&spec, on_end, (void *)command);
}

/* NULL if it went well. */
static char *fault_of(const cJSON *command, const RunResult *result, const GError *error)
{
    if (!error && !result->exit.code)
        return NULL;

    g_autofree char *end =
        error ? g_strconcat("could not start: ", error->message, NULL) : child_exit_describe(&result->exit);
    return g_strconcat(json_string(command, "name"), " ", end, NULL);
}

static void on_start_command_ended(void *command, const RunResult *result, const GError *error)
{
    g_autofree char *fault = fault_of(command, result, error);

    if (fault)
        g_string_append_printf(output, "%s\n", fault);
}

static void finish(void)
{
    const cJSON *commands = failure ? NULL : json_item(setup, "start");
    const cJSON *command = NULL;

    cJSON_ArrayForEach (command, commands)
        launch(command, on_start_command_ended);
    done = true;
    ready();
}

static void run_next(void *data, const GError *error);

static void on_command_ended(void *command, const RunResult *result, const GError *error)
{
    failure = fault_of(command, result, error);
    call_later(NULL, run_next, NULL);
}

static void run_next(void *data, const GError *error)
{
    g_autofree char *marker = g_build_filename(config_state_dir(), MARKER, NULL);
    const cJSON *command = next_command;

    if (command && !failure) {
        next_command = command->next;
        launch(command, on_command_ended);
        return;
    }
    if (!failure)
        g_file_set_contents(marker, json_string(setup, "id") ?: "", -1, NULL);
    finish();
}

static void run_commands(void)
{
    if (next_command)
        run_next(NULL, NULL);
    else
        finish();
}

/* The commands run either way: they may be what installs or repairs a service. */
static void on_services_awaited(void *data, const RunResult *result, const GError *error)
{
    if (error || result->exit.code)
        g_string_append(output, "The services do not answer; see their logs\n");
    run_commands();
}

/* False if there are none to wait for. */
static bool start_services(void)
{
    supervisor_start_services();
    if (!supervisor_manifest() || !supervisor_manifest()->has_services)
        return false;

    g_auto(GStrv) argv = services_client_argv("true");
    RunSpec spec = {.child = {.argv = (const char **)argv, .io = CHILD_MERGED},
                    .timeout_s = SERVICES_TIMEOUT_S,
                    .on_output = on_output};

    run_start(&spec, on_services_awaited, NULL);
    return true;
}

static gboolean on_variable(const GMatchInfo *match, GString *out, void *environment)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *fallback = g_match_info_fetch(match, 2);

    g_string_append(out, g_environ_getenv(environment, name) ?: fallback ?: "");
    return out->len > MIB;
}

/* Each group may refer to those before it, and to the image's. */
static void set_variables(const cJSON *groups)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$\\{containerEnv:([^:}$]+)(?::([^}$]*))?\\}", 0, 0, NULL);
    const cJSON *group = NULL;
    const cJSON *item = NULL;

    cJSON_ArrayForEach (group, groups) {
        g_auto(GStrv) before = config_environment(NULL);

        cJSON_ArrayForEach (item, group) {
            g_autofree char *value =
                g_regex_replace_eval(variable, item->valuestring ?: "", -1, 0, 0, on_variable, before, NULL);

            config_add_to_image(item->string, value);
        }
    }
}

void hooks_start(void (*on_ready)(void))
{
    setup = json_copy(json_item(config_json(), "setup"));
    ready = on_ready;
    output = g_string_new(NULL);
    if (!setup) {
        finish();
        return;
    }

    g_autofree char *marker = g_build_filename(config_state_dir(), MARKER, NULL);
    g_autofree char *last = NULL;

    set_variables(json_item(setup, "env"));
    choose_user(json_string(setup, "user"));
    g_file_get_contents(marker, &last, NULL, NULL);
    if (!str_equal(last, json_string(setup, "id")))
        next_command = cJSON_GetArrayItem(json_item(setup, "once"), 0);

    bool has_commands = next_command || cJSON_GetArraySize(json_item(setup, "start"));
    if (!has_commands || release_must_wait() || !start_services())
        run_commands();
}

bool hooks_report(Request *req, GError **error)
{
    int64_t offset = 0;

    if (!request_query_int(req, "offset", 0, INT64_MAX, &offset, error))
        return false;
    if (!output)
        return FAIL(error, ERROR_CONFLICT, "the sandbox has not been configured");

    cJSON *reply = cJSON_CreateObject();
    size_t from = MIN(MAX((size_t)offset, output_start) - output_start, output->len);

    json_add_text(reply, "output", output->str + from, output->len - from);
    json_add_int(reply, "offset", (int64_t)(output_start + output->len));
    json_add_bool(reply, "done", done);
    json_add_string(reply, "error", done ? failure : NULL);
    request_reply_json(req, 200, reply);
    return true;
}
