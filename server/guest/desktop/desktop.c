#include "guest/desktop/desktop.h"

#include "desktop.sh.h"
#include "guest/config.h"
#include "guest/run.h"
#include "guest/supervisor.h"
#include "lib/wire.h"

#define PROGRAMS LAYERS_MOUNT "/desktop/bin"
#define START_TIMEOUT_S 60
#define LOG_TAIL_BYTES 500

EMBED(DESKTOP_SCRIPT, "server/guest/desktop/desktop.sh");

static Call *run;
static Call *deadline; /* set while it starts */
static DesktopSize current;
static Waiters starting;
static GString *log_tail;

bool desktop_is_installed(void)
{
    return access(PROGRAMS, X_OK) == 0;
}

GStrv desktop_environment(void)
{
    GStrv env = config_environment(NULL);
    g_autofree char *path = g_strconcat(PROGRAMS ":", g_environ_getenv(env, "PATH"), NULL);

    return g_environ_setenv(g_environ_setenv(env, "PATH", path, true), "DISPLAY", ":0", true);
}

static void end(const char *how)
{
    g_autofree char *text = g_utf8_make_valid(log_tail->str, -1);
    g_autoptr(GError) error = error_new(ERROR_SANDBOX_UNAVAILABLE, "the desktop %s: %s", how, text);

    g_clear_pointer(&run, call_cancel);
    g_clear_pointer(&deadline, call_cancel);
    waiters_finish(&starting, error);
}

void desktop_stop(void)
{
    if (run)
        end("was stopped");
}

static void on_deadline(void *data, const GError *unused)
{
    deadline = NULL;
    end("did not start in time");
}

static void on_ended(void *data, const RunResult *result, const GError *error)
{
    g_autofree char *how = error ? g_strdup(error->message) : child_exit_describe(&result->exit);

    run = NULL;
    end(how);
}

static bool on_output(void *data, bool is_stderr, const char *bytes, size_t length)
{
    if (is_stderr) {
        g_string_append_len(log_tail, bytes, (gssize)length);
        g_string_erase(log_tail, 0, (gssize)(log_tail->len - MIN(log_tail->len, LOG_TAIL_BYTES)));
    } else {
        g_clear_pointer(&deadline, call_cancel);
        waiters_finish(&starting, NULL);
    }
    return true;
}

static void launch(void)
{
    const Manifest *manifest = supervisor_manifest();
    g_autofree char *geometry = g_strdup_printf("%dx%d", (int)current.width, (int)current.height);
    g_autofree char *url = supervisor_preview_status() == PREVIEW_READY
                               ? g_strdup_printf("http://localhost:%d/", manifest->web->port)
                               : g_strdup("about:blank");
    const char *argv[] = {"sh", "-c", DESKTOP_SCRIPT, "desktop", geometry, DESKTOP_SOCKET, url, NULL};
    g_auto(GStrv) env = desktop_environment();

    log_tail = g_string_truncate(log_tail ?: g_string_new(NULL), 0);
    deadline = call_after(START_TIMEOUT_S, on_deadline, NULL);
    run = run_start(
        &(RunSpec){.child = {.argv = argv, .cwd = config_home(), .env = env}, .on_output = on_output},
        on_ended, NULL);
}

Call *desktop_start(DesktopSize size, DoneFn *done, void *data)
{
    if (!desktop_is_installed())
        return call_later(error_new(ERROR_CONFLICT, "the desktop is not installed"), done, data);
    if (!run) {
        current = size;
        launch();
    }
    return deadline ? waiters_add(&starting, done, data) : call_later(NULL, done, data);
}

bool desktop_require_running(GError **error)
{
    return (run && !deadline) || FAIL(error, ERROR_CONFLICT, "the desktop is not running; start it first");
}

DesktopSize desktop_size(void)
{
    return current;
}

cJSON *desktop_to_json(void)
{
    cJSON *json = cJSON_CreateObject();

    if (!run) {
        json_add_string(json, "status", desktop_is_installed() ? "stopped" : "not_installed");
        return json;
    }
    json_add_string(json, "status", deadline ? "starting" : "running");
    json_add_int(json, "width", current.width);
    json_add_int(json, "height", current.height);
    return json;
}
