/* The commands that run a program in a sandbox. */
#include "cli/attach.h"
#include "cli/command.h"
#include "cli/host_git.h"
#include "cli/target.h"
#include "cli/worktree.h"

#include <errno.h>

#define NO_STDIN_OPTION                                                                                      \
    {                                                                                                        \
        "no-stdin", 'n', NULL, "leave stdin unread, as in a loop that reads it"                              \
    }

static cJSON *words_to_json(char **words)
{
    return cJSON_CreateStringArray((const char *const *)words, (int)g_strv_length(words));
}

static int run_here(const Args *args)
{
    g_autoptr(cJSON) cmd = words_to_json(args->words);
    g_autoptr(cJSON) env = option_env(args);

    if (host_git_matches(args->words))
        return host_git_run(".", args->words);
    return worktree_run(".", cmd, env, !option(args, "no-stdin"));
}

const Command RUN_COMMAND = {
    "run",
    "[--] PROGRAM [ARGUMENT...]",
    1,
    ANY_NUMBER,
    "Run a program in the sandbox of this git worktree",
    "sbx run -- npm test\nsbx run -e DATABASE_URL -- npm run dev\nsbx run -- bash",
    run_here,
    COMMAND_RUNS_PROGRAM | COMMAND_NO_JSON,
    .options = {ENV_OPTION, NO_STDIN_OPTION},
};

static int run_there(const Args *args)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autoptr(GError) error = NULL;
    bool is_here = str_equal(args->words[0], ".");
    g_autofree char *folder = is_here ? realpath(".", NULL) : NULL;

    json_add(fields, "cmd", words_to_json(args->words + 1));
    json_add_string(fields, "cwd", option(args, "cwd") ?: folder ?: "app");
    json_add(fields, "env", option_env(args));

    g_autofree char *id = target_resolve(args->words[0]);
    if (ui.json) {
        g_autoptr(cJSON) result = api_call("POST", fields, SANDBOXES "/%s/exec", id);

        ui_print_json(result);
        return (int)json_int(result, "exit_code");
    }
    if (!json_item(json_item(fields, "env"), "TERM"))
        json_add_string(json_item(fields, "env"), "TERM", getenv("TERM"));

    int code = attach_run(id, fields, !option(args, "no-stdin"), &error);
    die_on(error);
    return code;
}

const Command EXEC_COMMAND = {
    "exec",
    "SANDBOX [--] PROGRAM [ARGUMENT...]",
    2,
    ANY_NUMBER,
    "Run a program in a sandbox",
    "sbx exec 7K2Q -- pnpm add zod\nsbx exec 7K2Q -- sh -c 'cat > notes.txt' < notes.txt",
    run_there,
    COMMAND_RUNS_PROGRAM,
    .options = {{"cwd", 'C', "FOLDER", "where it starts; by default the app directory"},
                ENV_OPTION,
                NO_STDIN_OPTION},
};

static int open_shell(const Args *args)
{
    const char *name = args->words[0] ?: ".";
    g_autofree char *id = target_resolve(name);
    g_autofree char *folder = str_equal(name, ".") ? realpath(".", NULL) : NULL;

    ui.failure_code = EXIT_SBX_FAILED;
    return attach_terminal(id, option(args, "name"), folder);
}

const Command SHELL_COMMAND = {
    "shell",
    "[SANDBOX]",
    0,
    1,
    "Open a shell in a sandbox",
    "sbx shell 7K2Q\nsbx shell 7K2Q --name work",
    open_shell,
    COMMAND_NO_JSON,
    .options = {{"name", 0, "NAME", "join or start a terminal that outlasts the connection"}},
};

static int collect_garbage(const Args *args)
{
    g_autofree char *owner = worktree_owner();
    g_autoptr(cJSON) all = sandboxes_list(owner);
    g_autoptr(cJSON) removed = cJSON_CreateArray();
    const cJSON *sandbox = NULL;

    cJSON_ArrayForEach (sandbox, all) {
        g_autofree char *dot_git = g_build_filename(worktree_of(sandbox) ?: "", ".git", NULL);

        if (!worktree_of(sandbox) || access(dot_git, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR))
            continue;
        if (!option(args, "dry-run"))
            cJSON_Delete(api_call("DELETE", NULL, SANDBOXES "/%s", text_of(sandbox, "id")));
        if (!ui.json)
            ui_print(stdout, PLAIN, "%s  %s\n", text_of(sandbox, "id"), worktree_of(sandbox));
        json_add(removed, NULL, json_copy(sandbox));
    }
    return ui_result(removed, NULL);
}

const Command GC_COMMAND = {
    "gc",
    "",
    0,
    0,
    "Remove the sandboxes of worktrees that are gone",
    "sbx gc --dry-run\nsbx gc",
    collect_garbage,
    .options = {{"dry-run", 'n', NULL, "only list them"}},
};
