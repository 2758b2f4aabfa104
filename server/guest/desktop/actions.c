#include "guest/desktop/actions.h"

#include "guest/config.h"
#include "guest/desktop/desktop.h"
#include "guest/run.h"

#include <string.h>

#define TIMEOUT_S 120
#define MAX_PNG_BYTES (32 * MIB)
#define MAX_TEXT_BYTES (8 * KIB)
#define MAX_NOTCHES 100
#define LEFT_BUTTON 1
#define WHEEL_UP_BUTTON 4
#define POINT "\"x\":{\"type\":\"integer\"},\"y\":{\"type\":\"integer\"}"
#define ONE_STRING(name) "\"required\":[\"" name "\"],\"properties\":{\"" name "\":{\"type\":\"string\"}}"

typedef struct {
    Call call;
    Call *run;
    ActionFn *done;
    void *data;
} Acting;

static void add_number(GStrvBuilder *argv, int64_t number)
{
    char text[24];

    g_snprintf(text, sizeof text, "%d", (int)number);
    g_strv_builder_add(argv, text);
}

static bool add_presses(const cJSON *fields, int button, int64_t count, GStrvBuilder *argv, GError **error)
{
    DesktopSize size = desktop_size();
    int64_t x = -1;
    int64_t y = -1;

    if (!json_read_int(fields, "x", 0, size.width - 1, &x, error) ||
        !json_read_int(fields, "y", 0, size.height - 1, &y, error))
        return false;
    if (x < 0 || y < 0)
        return FAIL(error, ERROR_INVALID, "'x' and 'y' are required");
    g_strv_builder_add_many(argv, "xdotool", "mousemove", NULL);
    add_number(argv, x);
    add_number(argv, y);
    g_strv_builder_add_many(argv, "click", "--delay", "10", "--repeat", NULL);
    add_number(argv, count);
    add_number(argv, button);
    return true;
}

static bool add_click(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    int button = 0;
    int64_t count = 1;

    return json_read_choice(fields, "button", (const char *[]){"left", "middle", "right", NULL}, &button,
                            error) &&
           json_read_int(fields, "count", 1, 3, &count, error) &&
           add_presses(fields, LEFT_BUTTON + button, count, argv, error);
}

static bool add_scroll(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    int direction = 1;
    int64_t count = 3;

    return json_read_choice(fields, "direction", (const char *[]){"up", "down", "left", "right", NULL},
                            &direction, error) &&
           json_read_int(fields, "count", 1, MAX_NOTCHES, &count, error) &&
           add_presses(fields, WHEEL_UP_BUTTON + direction, count, argv, error);
}

static bool add_type(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    const char *text = NULL;

    if (!json_require_string(fields, "text", MAX_TEXT_BYTES, &text, error))
        return false;
    g_strv_builder_add_many(argv, "xdotool", "type", "--", text, NULL);
    return true;
}

static bool add_key(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    const char *keys = NULL;

    if (!json_require_string(fields, "keys", KIB, &keys, error))
        return false;
    if (!g_regex_match_simple("^\\w+(\\+\\w+)*$", keys, G_REGEX_RAW, 0))
        return FAIL(error, ERROR_INVALID, "'keys' must be X key names joined by '+', such as \"ctrl+l\"");
    g_strv_builder_add_many(argv, "xdotool", "key", "--", keys, NULL);
    return true;
}

static bool add_open(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    const char *url = NULL;

    if (!json_require_string(fields, "url", MAX_TEXT_BYTES, &url, error))
        return false;
    if (!g_uri_peek_scheme(url))
        return FAIL(error, ERROR_INVALID, "'url' must start with a scheme, such as http://");
    /* If the user has closed the browser, this becomes the new one. */
    g_strv_builder_add_many(argv, "sh", "-c", "setsid -f chromium -- \"$0\" >/dev/null 2>&1", url, NULL);
    return true;
}

static bool add_screenshot(const cJSON *fields, GStrvBuilder *argv, GError **error)
{
    g_strv_builder_add_many(argv, "maim", "--quality=2", NULL);
    return true;
}

const Action ACTIONS[] = {
    {"screenshot", "Shows the screen of the sandbox's desktop, which has a browser.", "\"properties\":{}",
     add_screenshot},
    {"click", "Clicks at a pixel of the desktop, counted from the top left.",
     "\"required\":[\"x\",\"y\"],\"properties\":{" POINT ",\"count\":{\"type\":\"integer\"},"
     "\"button\":{\"type\":\"string\",\"enum\":[\"left\",\"middle\",\"right\"]}}",
     add_click},
    {"scroll", "Turns the mouse wheel by `count` notches, at a pixel of the desktop.",
     "\"required\":[\"x\",\"y\"],\"properties\":{" POINT ",\"count\":{\"type\":\"integer\"},"
     "\"direction\":{\"type\":\"string\",\"enum\":[\"up\",\"down\",\"left\",\"right\"]}}",
     add_scroll},
    {"type", "Types text on the desktop.", ONE_STRING("text"), add_type},
    {"key", "Presses keys together on the desktop, such as Return or ctrl+l.", ONE_STRING("keys"), add_key},
    {"open", "Opens a URL in the desktop's browser.", ONE_STRING("url"), add_open},
    {0},
};

const Action *action_find(const char *name, GError **error)
{
    for (const Action *action = ACTIONS; action->name; action++)
        if (str_equal(action->name, name))
            return action;
    return FAIL_NULL(error, ERROR_NOT_FOUND, "the desktop has no such action");
}

static void acting_free(Call *call)
{
    call_cancel(((Acting *)call)->run);
    g_free(call);
}

static void on_ran(void *data, const RunResult *result, const GError *error)
{
    g_autofree Acting *acting = data;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    /* xdotool exits with 0 after a key that it does not know. */
    if (!error && strstr(result->err->str, "No such key name")) {
        failure = error_new(ERROR_INVALID, "'keys' holds a name that is no X key's, such as Return or Tab");
    } else if (!error && result->exit.code) {
        g_autofree char *how = child_exit_describe(&result->exit);
        g_autofree char *text = g_utf8_make_valid(result->err->str, (gssize)MIN(result->err->len, KIB));

        failure = error_new(ERROR_SANDBOX_UNAVAILABLE, "the action %s: %s", how, text);
    }
    acting->done(acting->data, failure ? NULL : result->out, failure);
}

Call *action_start(const Action *action, const cJSON *fields, ActionFn *done, void *data, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!desktop_require_running(error) || !action->add_command(fields, words, error))
        return NULL;

    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) env = desktop_environment();
    RunSpec spec = {.child = {.argv = (const char **)argv, .cwd = config_home(), .env = env},
                    .timeout_s = TIMEOUT_S,
                    .max_output_bytes = MAX_PNG_BYTES};
    Acting *acting = g_new(Acting, 1);

    *acting = (Acting){{acting_free}, run_start(&spec, on_ran, acting), done, data};
    return &acting->call;
}
