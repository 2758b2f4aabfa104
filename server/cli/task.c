/* The commands that give an agent a prompt. */
#include "cli/task.h"

#include "cli/command.h"
#include "cli/previews.h"
#include "cli/target.h"

#include <inttypes.h>
#include <signal.h>

#define MAX_PROMPT_BYTES (128 * KIB)
#define NAME_CHARACTERS 48
#define TITLE_CHARACTERS 120
#define MAX_RECONNECTS 30

#define AGENT_OPTIONS                                                                                        \
    {"agent", 'a', "NAME", "opencode, claude-code or codex"},                                                \
        {"model", 'm', "NAME", "the model, in place of the default"},                                        \
    {                                                                                                        \
        "timeout", 0, "SECONDS", "the most that the agent may take"                                          \
    }

typedef struct {
    int64_t next_id;
    bool mid_line;
    cJSON *result;
} Follower;

static void show_line(Follower *follower, Style style, const char *mark, const char *text)
{
    g_autofree char *first = g_strndup(text, MIN(strcspn(text, "\n"), TITLE_CHARACTERS));

    ui_print(stderr, style, "%s%s%s\n", follower->mid_line ? "\n" : "", mark, first);
    follower->mid_line = false;
}

static bool is_step(const char *phase)
{
    return phase && !str_equal(phase, "session") && !str_equal(phase, "model");
}

static void on_event(void *data, const char *type, const cJSON *payload, int64_t id)
{
    Follower *follower = data;
    const char *status = text_of(payload, "status");

    follower->next_id = MAX(follower->next_id, id + 1);
    if (str_equal(type, "status") && is_step(json_string(payload, "phase"))) {
        g_autofree char *phase = g_strdelimit(g_strdup(json_string(payload, "phase")), "_", ' ');

        show_line(follower, DIM, "- ", phase);
    } else if (str_equal(type, "text") && *text_of(payload, "text")) {
        ui_print(stderr, PLAIN, "%s", text_of(payload, "text"));
        follower->mid_line = !g_str_has_suffix(text_of(payload, "text"), "\n");
    } else if (str_equal(type, "tool") && (str_equal(status, "completed") || str_equal(status, "failed"))) {
        show_line(follower, *status == 'c' ? GREEN : RED, *status == 'c' ? "+ " : "! ",
                  json_string(payload, "path") ?: text_of(payload, "title"));
    } else if (str_equal(type, "notice")) {
        show_line(follower, YELLOW, "", text_of(payload, "text"));
    } else if (str_equal(type, "decision")) {
        show_line(follower, YELLOW,
                  "Waiting for a decision in the console: ", text_of(json_item(payload, "tool"), "title"));
    } else if (str_equal(type, "done") && !follower->result) {
        follower->result = json_copy(payload);
    }
}

static volatile sig_atomic_t interruption;

static void on_interrupt(int number)
{
    interruption = number;
}

/* A task outlasts a restart of the server, so its stream is taken up again. */
static void follow(Follower *follower, const char *task_path)
{
    for (int failures = 0; !follower->result && !interruption;) {
        g_autofree char *path = g_strdup_printf("%s/events?since=%" PRId64, task_path, follower->next_id);
        g_autoptr(GError) error = NULL;
        int64_t before = follower->next_id;

        api_events(path, on_event, follower, &interruption, &error);
        failures = follower->next_id > before ? 0 : failures + 1;
        if (error && error_status(error) < HTTP_STATUS_BAD_GATEWAY)
            die_on(error);
        if (failures == MAX_RECONNECTS)
            die("the task goes on, but its events cannot be read: %s",
                error ? error->message : "they end early");
        if (!follower->result && !interruption)
            sleep(1);
    }
}

cJSON *task_start(const char *sandbox_id, const cJSON *fields)
{
    struct sigaction once = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND};

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    return api_call("POST", fields, SANDBOXES "/%s/tasks", sandbox_id);
}

cJSON *task_follow(const char *sandbox_id, const cJSON *task)
{
    Follower follower = {0};
    g_autofree char *path = g_strdup_printf(SANDBOXES "/%s/tasks/%s", sandbox_id, text_of(task, "id"));
    follow(&follower, path);
    ui_print(stderr, PLAIN, "%s", follower.mid_line ? "\n" : "");
    if (!follower.result) {
        cJSON_Delete(api_call("POST", NULL, "%s/cancel", path));
        note("The task is cancelled.");
        die_by_signal(interruption);
    }
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    return follower.result;
}

static cJSON *task_fields(const Args *args, const char *prompt)
{
    g_autoptr(GString) piped =
        str_equal(prompt, "-") ? read_all(STDIN_FILENO, MAX_PROMPT_BYTES, "the prompt") : NULL;
    cJSON *fields = cJSON_CreateObject();

    if (piped)
        prompt = piped->str;
    if (!prompt[strspn(prompt, " \t\r\n")] || !g_utf8_validate(prompt, -1, NULL))
        die_of_usage(args, "the prompt must be some text, in UTF-8");
    json_add_string(fields, "prompt", prompt);
    json_add_string(fields, "agent", option(args, "agent"));
    json_add_string(fields, "model", option(args, "model"));
    json_add_string(fields, "thread_id", option(args, "thread"));
    if (option(args, "timeout"))
        json_add_int(fields, "timeout_s",
                     parse_number(args, option(args, "timeout"), "--timeout", 1, G_MAXINT));
    return fields;
}

static bool report_outcome(const cJSON *result)
{
    bool succeeded = str_equal(json_string(result, "status"), "succeeded");

    if (!succeeded)
        ui_print(stderr, RED, "sbx: the task %s: %s\n",
                 str_equal(json_string(result, "status"), "failed") ? "failed" : "was cancelled",
                 json_string(result, "error_message") ?: text_of(result, "failure_reason"));
    else if (!json_bool(result, "app_healthy"))
        ui_print(stderr, YELLOW, "The app is not healthy: %s\n",
                 json_string(result, "build_error_message") ?: text_of(result, "preview_error_message"));
    return succeeded;
}

static int run_task(const Args *args)
{
    g_autoptr(cJSON) fields = task_fields(args, args->words[1]);
    g_autoptr(cJSON) sandbox = target_get_standalone(args->words[0], "a task");
    const char *id = text_of(sandbox, "id");
    const cJSON *file = NULL;

    g_autoptr(cJSON) task = task_start(id, fields);
    if (option(args, "detach"))
        return ui_result(task, text_of(task, "id"));

    g_autoptr(cJSON) result = task_follow(id, task);
    cJSON_ArrayForEach (file, json_item(result, "files_changed"))
        note("Changed %s", file->valuestring);
    ui_result(result, NULL);
    return report_outcome(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command TASK_COMMAND = {
    "task",
    "SANDBOX PROMPT",
    2,
    2,
    "Give a sandbox's agent a prompt, and follow its work",
    "sbx task 7K2Q \"add a dark mode\"\nsbx task 7K2Q --agent codex - < prompt.md",
    run_task,
    .options = {AGENT_OPTIONS,
                {"thread", 0, "ID", "the conversation to continue"},
                {"detach", 'd', NULL, "print the task's id and return"}},
};

static char *app_name(const Args *args, const char *prompt)
{
    g_autofree char *line = g_strstrip(g_strdup(option(args, "name") ?: prompt ?: "Untitled"));

    line[strcspn(line, "\r\n")] = '\0';
    return option(args, "name") ? g_steal_pointer(&line)
                                : g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), NAME_CHARACTERS));
}

/* The app to remove if no work was begun in it. */
static char *unused_app;

static void remove_unused_app(const char *message)
{
    if (unused_app)
        cJSON_Delete(api_try(&(ApiRequest){.method = "DELETE", .path = unused_app}, NULL));
}

static int create_app(const Args *args)
{
    g_autoptr(cJSON) prompt = args->count ? task_fields(args, args->words[0]) : NULL;
    g_autofree char *name = app_name(args, json_string(prompt, "prompt"));
    g_autoptr(cJSON) app_fields = cJSON_CreateObject();
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_add_string(app_fields, "name", name);
    json_add_string(app_fields, "runtime_preset", option(args, "preset"));
    json_add(fields, "env", option_env(args));
    json_add_string(fields, "visibility", option(args, "private") ? "private" : NULL);
    ui_progress("Creating a sandbox");

    g_autoptr(cJSON) app = api_call("POST", app_fields, "/v1/apps");
    unused_app = g_strconcat("/v1/apps/", text_of(app, "id"), NULL);
    ui.on_fatal = remove_unused_app;
    json_add_string(fields, "app_id", text_of(app, "id"));

    g_autoptr(cJSON) created = api_call("POST", fields, SANDBOXES);
    const char *id = text_of(created, "id");
    note("Sandbox %s", id);

    g_autoptr(cJSON) task = prompt ? task_start(id, prompt) : NULL;
    ui.on_fatal = NULL;

    cJSON *result = task ? task_follow(id, task) : NULL;
    bool succeeded = !result || report_outcome(result);
    g_autoptr(cJSON) sandbox = preview_await(id);
    g_autofree char *url = *text_of(json_item(sandbox, "preview"), "url") ? preview_url(sandbox, 0) : NULL;

    json_add(sandbox, "task", result);
    json_add_string(sandbox, "url", url);
    ui_result(sandbox, url ?: id);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command NEW_COMMAND = {
    "new",
    "[PROMPT]",
    0,
    1,
    "Make an app from a prompt, and print its URL",
    "sbx new \"a todo app\"\nsbx new --preset nextjs --agent claude-code \"a blog\"",
    create_app,
    .options = {AGENT_OPTIONS,
                {"preset", 'p', "NAME", "the starter, such as react-vite, nextjs or static"},
                {"name", 0, "NAME", "the app's name; by default the start of the prompt"},
                {"private", 0, NULL, "show the preview only to those with access"},
                ENV_OPTION},
};
