/* What `sbx install` makes the agents call. An agent's script goes to the sandbox of the worktree that it
 * starts in. Only its plain first steps are looked at: a `cd` picks the worktree, and `git worktree` runs on
 * the host. */
#include "cli/api.h"
#include "cli/command.h"
#include "cli/host_git.h"
#include "cli/worktree.h"
#include "lib/id.h"
#include "lib/paths.h"

#define MAX_HOOK_INPUT_BYTES (16 * MIB)
/* Words that a shell would take as they stand, then the end of a step. */
#define PLAIN_STEP                                                                                           \
    "\\A\\s*((?:[\\w./=+:@,%-]|[ \\t](?!2>&1)|'[^']*+'|\"[^\"$`\\\\]*+\")++)(?: 2>&1)?[ \\t]*(&&|;|\\n|\\z)"
/* Codex applies such a command itself, and starts no shell for it. */
#define PATCH_COMMAND                                                                                        \
    "\\A(?:cd [\\w./-]+ && )?apply_patch <<(['\"])(\\w+)\\1\\n(?:(?!\\2\\n).*\\n)*+\\2\\s*\\z"
/* The image may have no bash. */
#define IN_A_SHELL "if command -v bash >/dev/null; then exec bash \"$@\"; else exec sh \"$@\"; fi"

/* These leave nothing behind in their shell, so they can run apart from the steps after them. */
static const char *const STATELESS[] = {"git", "mkdir", "ls", "echo", "pwd", NULL};

typedef struct {
    char *folder;
    char **parameters; /* $0 and on */
    bool with_stdin;
    const char *cwd_file; /* where Claude Code wants to be told the last folder, or NULL */
} Shell;

static int run_in_sandbox(const Shell *shell, const char *script)
{
    g_autoptr(cJSON) cmd = cJSON_CreateStringArray((const char *[]){"sh", "-c", IN_A_SHELL, "sh"}, 4);

    json_add_string(cmd, NULL, script ? "-c" : NULL);
    json_add_string(cmd, NULL, script);
    for (char **parameter = shell->parameters; parameter && *parameter; parameter++)
        json_add_string(cmd, NULL, *parameter);
    return worktree_run(shell->folder, cmd, NULL, shell->with_stdin);
}

static bool change_folder(Shell *shell, const char *to)
{
    g_autofree char *path = g_canonicalize_filename(to, shell->folder);
    g_autoptr(Repository) repository = g_file_test(path, G_FILE_TEST_IS_DIR) ? repository_find(path) : NULL;

    if (repository)
        str_set(&shell->folder, path);
    return repository != NULL;
}

/* The script runs in the sandbox, so the folder in which it ends has to be fetched from there. */
static int run_and_follow(Shell *shell, const char *script)
{
    g_autofree char *file = g_strconcat("/tmp/.sbx-cwd-", id_new().text, NULL);
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *followed = g_strdup_printf("eval %s && pwd -P >| %s", quoted, file);
    int code = run_in_sandbox(shell, followed);

    if (code != 0)
        return code;

    g_autoptr(Repository) repository = repository_find(shell->folder);
    g_autofree char *id = repository ? worktree_sandbox(repository) : NULL;
    g_autofree char *path = g_strdup_printf(SANDBOXES "/%s/exec", id);
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_add(fields, "cmd",
             cJSON_CreateStringArray((const char *[]){"sh", "-c", "cat $0; rm -f $0", file}, 4));

    g_autoptr(cJSON) result =
        id ? api_try(&(ApiRequest){.method = "POST", .path = path, .json = fields}, NULL) : NULL;
    g_autofree char *last = g_strdup(text_of(result, "stdout"));
    g_autofree char *real = realpath(g_strchomp(last), NULL);

    /* The sandbox says this, and must not send the next command to another project. */
    if (repository && real &&
        (path_within(real, repository->root) || path_within(repository->common_dir, real)))
        change_folder(shell, real);
    return code;
}

/* The exit code of a first step that is done here, or -1 if it stays part of the script. */
static int take_step(Shell *shell, const char *step, const char *rest)
{
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(step, NULL, &words, NULL))
        return -1;
    if (str_equal(words[0], "cd") && g_strv_length(words) == 2)
        return change_folder(shell, words[1]) ? 0 : -1;
    if (host_git_matches(words))
        return host_git_run(shell->folder, words);
    if (str_index(STATELESS, words[0]) >= 0 && strstr(rest, " worktree "))
        return run_in_sandbox(&(Shell){.folder = shell->folder}, step);
    return -1;
}

static int run_script(Shell *shell, const char *script)
{
    g_autoptr(GRegex) plain_step = g_regex_new(PLAIN_STEP, G_REGEX_RAW, 0, NULL);
    int code = 0;

    for (;;) {
        g_autoptr(GMatchInfo) match = NULL;
        int joint = 0;
        int end = 0;

        if (!g_regex_match(plain_step, script, 0, &match))
            break;
        g_match_info_fetch_pos(match, 2, &joint, &end);

        g_autofree char *step = g_match_info_fetch(match, 1);
        code = take_step(shell, step, script + end);
        if (code < 0)
            break;
        if (!script[end + strspn(script + end, " \t\n")])
            return code;
        if (code != 0) {
            g_autofree char *rest = g_strdup_printf("(exit %d)%s", code, script + joint);

            return run_in_sandbox(shell, rest);
        }
        script += end;
    }
    return shell->cwd_file ? run_and_follow(shell, script) : run_in_sandbox(shell, script);
}

/* Claude Code wraps a command as "<setup for the host's shell> && eval <command> [< /dev/null] && pwd -P >|
 * <file>". For any other form this gives NULL, and all of it runs in the sandbox. */
static char *unwrap_claude_command(char **words, const char **cwd_file)
{
    static const char *const TAIL[] = {"&&", "pwd", "-P", ">|"};
    int end = (int)g_strv_length(words) - 1 - (int)G_N_ELEMENTS(TAIL);

    for (int i = 0; i < (int)G_N_ELEMENTS(TAIL); i++)
        if (end < 2 || !str_equal(words[end + i], TAIL[i]))
            return NULL;

    const char *file = words[end + G_N_ELEMENTS(TAIL)];
    if (end >= 4 && str_equal(words[end - 2], "<") && str_equal(words[end - 1], "/dev/null"))
        end -= 2;
    if (!str_equal(words[end - 2], "eval"))
        return NULL;
    *cwd_file = file;
    return g_strdup(words[end - 1]);
}

static int agent_shell(const Args *args)
{
    bool for_claude = str_equal(args->words[0], "claude-code");
    char **word = args->words + (args->count > 0);
    bool has_script = false;

    for (; *word && **word == '-'; word++)
        has_script |= (*word)[1] != '-' && strchr(*word, 'c');
    if (has_script && !*word)
        die("-c needs a command");
    if (!has_script && *word)
        die("this shell takes a command with -c, not a file");

    Shell shell = {
        .folder = g_get_current_dir(), .parameters = has_script ? word + 1 : NULL, .with_stdin = !for_claude};
    g_auto(GStrv) wrapped = NULL;
    g_autofree char *unwrapped = for_claude && has_script && g_shell_parse_argv(*word, NULL, &wrapped, NULL)
                                     ? unwrap_claude_command(wrapped, &shell.cwd_file)
                                     : NULL;
    int code = has_script ? run_script(&shell, unwrapped ?: *word) : run_in_sandbox(&shell, NULL);
    g_autofree char *folder = shell.folder;

    if (shell.cwd_file && code == 0)
        g_file_set_contents_full(shell.cwd_file, folder, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    return code;
}

const Command AGENT_SHELL_COMMAND = {"agent-shell",
                                     "AGENT -c SCRIPT",
                                     0,
                                     ANY_NUMBER,
                                     "Be an agent's shell",
                                     "",
                                     agent_shell,
                                     .flags = COMMAND_INTERNAL | COMMAND_RUNS_PROGRAM};

/* A failure blocks the command: install.c has Codex call this with "|| exit 2". */
static int codex_hook(const Args *args)
{
    g_autoptr(GString) text = read_all(STDIN_FILENO, MAX_HOOK_INPUT_BYTES, "the hook's input");
    g_autoptr(cJSON) input = json_parse_lossy(text->str, text->len, NULL);
    const char *script = json_string(json_item(input, "tool_input"), "command");

    if (!script)
        die("the hook's input has no tool_input.command");
    if (g_regex_match_simple(PATCH_COMMAND, script, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0))
        return EXIT_SUCCESS;

    g_autofree char *self = g_shell_quote(args->self);
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *command = g_strdup_printf("%s agent-shell codex -c %s", self, quoted);
    g_autoptr(cJSON) reply = cJSON_CreateObject();
    cJSON *output = cJSON_AddObjectToObject(reply, "hookSpecificOutput");

    json_add_string(output, "hookEventName", "PreToolUse");
    json_add_string(output, "permissionDecision", "allow");
    json_add_string(cJSON_AddObjectToObject(output, "updatedInput"), "command", command);
    ui_print_json(reply);
    return EXIT_SUCCESS;
}

const Command CODEX_HOOK_COMMAND = {
    "codex-hook", "", 0, 0, "Answer Codex's PreToolUse hook", "", codex_hook, .flags = COMMAND_INTERNAL};
