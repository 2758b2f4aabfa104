/* The commands that are a call or two about a whole sandbox. */
#include "cli/command.h"
#include "cli/target.h"
#include "cli/worktree.h"

static int list(const Args *args)
{
    g_autoptr(cJSON) all = sandboxes_list(NULL);
    const cJSON *sandbox = NULL;

    if (ui.json)
        return ui_result(all, NULL);
    if (!option(args, "quiet"))
        ui_print(stdout, BOLD, "%-26s  %-8s  %-20s  %s\n", "ID", "STATE", "CREATED", "URL AND WORKTREE");
    cJSON_ArrayForEach (sandbox, all) {
        const char *url = text_of(json_item(sandbox, "preview"), "url");

        if (option(args, "quiet"))
            ui_print(stdout, PLAIN, "%s\n", text_of(sandbox, "id"));
        else
            ui_print(stdout, PLAIN, "%-26s  %-8s  %-20s  %s%s%s\n", text_of(sandbox, "id"),
                     json_string(sandbox, "sleep") ?: text_of(sandbox, "status"),
                     text_of(sandbox, "created_at"),
                     json_bool(sandbox, "is_release") ? "(a release)"
                     : *url                           ? url
                                                      : "-",
                     worktree_of(sandbox) ? "  " : "", worktree_of(sandbox) ?: "");
    }
    return EXIT_SUCCESS;
}

const Command LS_COMMAND = {"ls",
                            "",
                            0,
                            0,
                            "List sandboxes",
                            "sbx ls\nsbx ls --json | jq -r '.[].id'",
                            list,
                            .options = {{"quiet", 'q', NULL, "print only ids"}}};

static cJSON *find_to_remove(const char *name)
{
    if (!str_equal(name, "."))
        return target_get(name);

    g_autoptr(Repository) repository = worktree_require(".");
    g_autofree char *id = worktree_existing_sandbox(repository);
    if (!id)
        die("%s has no sandbox", repository->root);
    return target_get(id);
}

/* All are found first, so that a mistyped one removes none. */
static int remove_sandboxes(const Args *args)
{
    g_autoptr(cJSON) found = cJSON_CreateArray();
    g_autoptr(cJSON) removed = cJSON_CreateArray();
    const cJSON *sandbox = NULL;

    for (char **name = args->words; *name; name++)
        json_add(found, NULL, find_to_remove(*name));
    cJSON_ArrayForEach (sandbox, found) {
        const char *id = text_of(sandbox, "id");
        const char *app = option(args, "app") ? json_string(sandbox, "app_id") : NULL;

        ui_progress("Removing %s", id);
        cJSON_Delete(api_call("DELETE", NULL, "%s/%s", app ? "/v1/apps" : SANDBOXES, app ?: id));
        json_add_string(removed, NULL, id);
        if (!ui.json)
            ui_print(stdout, PLAIN, "%s\n", id);
    }
    return ui_result(removed, NULL);
}

const Command RM_COMMAND = {
    "rm",
    "SANDBOX...",
    1,
    ANY_NUMBER,
    "Delete sandboxes and their files, but never a worktree",
    "sbx rm 7K2Q\nsbx rm .",
    remove_sandboxes,
    .options = {{"app", 0, NULL, "delete its whole app, with releases and production data"}},
};

static void on_log_event(void *data, const char *type, const cJSON *payload, int64_t id)
{
    if (str_equal(type, "line"))
        ui_result(payload, text_of(payload, "line"));
    else if (str_equal(type, "gap"))
        note("sbx: some lines were missed");
}

static int show_logs(const Args *args)
{
    int tail = parse_number(args, option(args, "tail") ?: "200", "--tail", 0, 1000);
    g_autofree char *id = target_resolve(args->words[0]);
    g_autofree char *process = api_escape(args->words[1] ?: "web");
    g_autofree char *path = g_strdup_printf(SANDBOXES "/%s/processes/%s/logs?tail=%d&follow=%s", id, process,
                                            tail, option(args, "follow") ? "true" : "false");
    g_autoptr(GError) error = NULL;
    const cJSON *line = NULL;

    if (option(args, "follow")) {
        api_events(path, on_log_event, NULL, NULL, &error);
        die_on(error);
        return EXIT_SUCCESS;
    }

    g_autoptr(cJSON) log = api_get("%s", path);
    cJSON_ArrayForEach (line, (ui.json ? NULL : json_item(log, "lines")))
        ui_result(NULL, line->valuestring);
    return ui_result(log, NULL);
}

const Command LOGS_COMMAND = {
    "logs",
    "SANDBOX [PROCESS]",
    1,
    2,
    "Show the log of the app's web process or of a worker",
    "sbx logs 7K2Q --follow\nsbx logs 7K2Q queue --tail 20",
    show_logs,
    .options = {{"follow", 'f', NULL, "go on with new lines"},
                {"tail", 'n', "LINES", "how many lines; 200 by default"}},
};

static int fork_sandbox(const Args *args)
{
    g_autoptr(cJSON) source = target_get_standalone(args->words[0], "a fork");
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_add_bool(fields, "threads", option(args, "threads") != NULL);
    ui_progress("Forking %s", text_of(source, "id"));

    g_autoptr(cJSON) copy = api_call("POST", fields, SANDBOXES "/%s/fork", text_of(source, "id"));
    return ui_result(copy, text_of(copy, "id"));
}

const Command FORK_COMMAND = {"fork",
                              "SANDBOX",
                              1,
                              1,
                              "Copy a sandbox, and print the copy's id",
                              "sbx fork 7K2Q",
                              fork_sandbox,
                              .options = {{"threads", 0, NULL, "copy the agents' conversations too"}}};

static int list_snapshots(const char *id)
{
    g_autoptr(cJSON) page = api_get(SANDBOXES "/%s/snapshots", id);
    const cJSON *snapshot = NULL;

    cJSON_ArrayForEach (snapshot, (ui.json ? NULL : json_item(page, "snapshots")))
        ui_print(stdout, PLAIN, "%s  %s  %s\n", text_of(snapshot, "id"), text_of(snapshot, "created_at"),
                 text_of(snapshot, "name"));
    return ui_result(json_item(page, "snapshots"), NULL);
}

static int snapshot(const Args *args)
{
    const char *restore = option(args, "restore");

    if ((args->count > 1) + (restore != NULL) + (option(args, "list") != NULL) > 1)
        die_of_usage(args, "give only one of a name, --list and --restore");

    g_autoptr(cJSON) sandbox = target_get_standalone(args->words[0], "a snapshot");
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    const char *id = text_of(sandbox, "id");

    if (option(args, "list"))
        return list_snapshots(id);
    ui_progress("%s", restore ? "Restoring" : "Taking a snapshot");
    json_add_string(fields, "snapshot_id", restore);
    json_add_string(fields, "source_sandbox_id", restore ? NULL : id);
    json_add_string(fields, "name", restore ? NULL : args->words[1] ?: "Snapshot");

    g_autoptr(cJSON) result = restore ? api_call("POST", fields, SANDBOXES "/%s/restore", id)
                                      : api_call("POST", fields, "/v1/snapshots");
    return ui_result(result, text_of(result, "id"));
}

const Command SNAPSHOT_COMMAND = {
    "snapshot",
    "SANDBOX [NAME]",
    1,
    2,
    "Save a sandbox's files, and print the snapshot's id",
    "sbx snapshot 7K2Q \"before the upgrade\"\nsbx snapshot 7K2Q --list",
    snapshot,
    .options = {{"list", 'l', NULL, "list its snapshots"},
                {"restore", 0, "ID", "go back to one, and print the sandbox's new id"}},
};

static int publish(const Args *args)
{
    g_autoptr(cJSON) sandbox = target_get_standalone(args->words[0], "publishing");
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    const char *app_id = json_string(sandbox, "app_id");

    if (!app_id)
        die("only an app's sandbox can be published; 'sbx new' makes one");

    g_autoptr(cJSON) app = api_get("/v1/apps/%s", app_id);
    if (!str_equal(json_string(app, "current_sandbox_id"), json_string(sandbox, "id")))
        die("this is a fork or a release; what would be published is the app's own sandbox, %s",
            text_of(app, "current_sandbox_id"));
    json_add(fields, "env", option(args, "env") ? option_env(args) : NULL);
    note("Building a release");

    g_autoptr(cJSON) release = api_call("POST", fields, "/v1/apps/%s/publish", app_id);
    return ui_result(release, text_of(release, "url"));
}

const Command PUBLISH_COMMAND = {"publish",
                                 "SANDBOX",
                                 1,
                                 1,
                                 "Release a sandbox's app, and print its lasting URL",
                                 "sbx publish 7K2Q",
                                 publish,
                                 .options = {ENV_OPTION}};
