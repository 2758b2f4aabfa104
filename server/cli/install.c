/* Sends an agent's shell commands to sbx, through that agent's own settings. agent_shell.c is what they then
 * call. */
#include "cli/command.h"
#include "cli/settings_files.h"
#include "lib/env.h"

#define KEYS(...) ((const char *[]){__VA_ARGS__, NULL})
#define AGENT_NAMES "claude-code opencode codex"
#define HOOK_TIMEOUT_S 600

typedef struct {
    const char *name;
    const char *script_name; /* of the one script that its settings name */
    /* Returns that script's text. */
    char *(*configure)(SettingsFiles *files, const char *sbx, const char *script);
} Agent;

static char *agent_file(const char *folder_variable, const char *in_home, const char *name)
{
    g_autofree char *folder = g_canonicalize_filename(env_string(folder_variable, in_home), g_get_home_dir());

    return g_build_filename(folder, name, NULL);
}

static void set_string(SettingsFiles *files, const char *path, const char *const *keys, const char *value)
{
    g_autoptr(cJSON) string = cJSON_CreateString(value);
    g_autofree char *text = json_print(string);

    settings_set(files, path, keys, text);
}

/* Only if the user has set it the other way. */
static void override(SettingsFiles *files, const char *path, const char *const *keys, const char *value)
{
    g_autofree char *now = settings_get(files, path, keys);

    if (now && !str_equal(now, value))
        settings_set(files, path, keys, value);
}

/* A script, since an agent that found a dangling link would fall back to the host's shell. */
static char *stand_in_shell(const char *sbx, const char *agent)
{
    g_autofree char *quoted = g_shell_quote(sbx);

    return g_strdup_printf("#!/bin/sh\nexec %s agent-shell %s \"$@\"\n", quoted, agent);
}

/* With a shell, unlike a hook that rewrites commands, the user's permission rules still see each command as
 * it is. */
static char *configure_claude(SettingsFiles *files, const char *sbx, const char *shell)
{
    g_autofree char *path = agent_file("CLAUDE_CONFIG_DIR", ".claude", "settings.json");

    set_string(files, path, KEYS("env", "CLAUDE_CODE_SHELL"), shell);
    override(files, path, KEYS("sandbox", "enabled"), "false");
    return stand_in_shell(sbx, "claude-code");
}

static char *configure_opencode(SettingsFiles *files, const char *sbx, const char *shell)
{
    g_autofree char *plain = g_build_filename(g_get_user_config_dir(), "opencode", "opencode.json", NULL);
    g_autofree char *commented = g_strconcat(plain, "c", NULL); /* it outranks the other */

    set_string(files, access(commented, F_OK) == 0 ? commented : plain, KEYS("shell"), shell);
    return stand_in_shell(sbx, "opencode");
}

/* Codex runs a hook only if config.toml holds the hash of this description, whose keys are sorted. */
static cJSON *describe_codex_hook(const char *sbx)
{
    g_autofree char *quoted = g_shell_quote(sbx);
    g_autofree char *command = g_strconcat(quoted, " codex-hook || exit 2", NULL);
    cJSON *group = cJSON_CreateObject();
    cJSON *hook = cJSON_CreateObject();

    json_add_bool(hook, "async", false);
    json_add_string(hook, "command", command);
    json_add_int(hook, "timeout", HOOK_TIMEOUT_S);
    json_add_string(hook, "type", "command");
    json_add_string(group, "event_name", "pre_tool_use");
    json_add(cJSON_AddArrayToObject(group, "hooks"), NULL, hook);
    json_add_string(group, "matcher", "^Bash$");
    return group;
}

/* Codex skips a hook that was moved, changed or switched off, and runs the command as it is. bash and zsh
 * read this before any command, and go on only with one that the hook has rewritten. */
static const char CODEX_GUARD[] =
    "case ${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}} in\n"
    "'' | *' agent-shell codex -c '*) unset BASH_ENV ZDOTDIR ;;\n"
    "*)\n"
    "    echo \"sbx: not run, since Codex did not pass this command to sbx's hook.\" \\\n"
    "        \"If its settings have changed, run 'sbx install codex' in a terminal and start Codex again.\" "
    ">&2\n"
    "    exit 126\n"
    "    ;;\n"
    "esac\n";

static char *configure_codex(SettingsFiles *files, const char *sbx, const char *guard)
{
    g_autofree char *hooks = agent_file("CODEX_HOME", ".codex", "hooks.json");
    g_autofree char *config = agent_file("CODEX_HOME", ".codex", "config.toml");
    g_autoptr(cJSON) group = describe_codex_hook(sbx);
    g_autofree char *description = json_print(group);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, description, -1);
    g_autofree char *hash = g_strconcat("sha256:", digest, NULL);

    json_set(group, "event_name", NULL);

    int position = settings_append(files, hooks, KEYS("hooks", "PreToolUse"), group);
    g_autofree char *key = g_strdup_printf("%s:pre_tool_use:%d:0", hooks, position);
    set_string(files, config, KEYS("hooks", "state", key, "trusted_hash"), hash);
    override(files, config, KEYS("hooks", "state", key, "enabled"), "true");
    override(files, config, KEYS("features", "hooks"), "true");
    override(files, config, KEYS("features", "codex_hooks"), "true");
    /* Its own sandbox has no network, so sbx could not reach the server from there. */
    set_string(files, config, KEYS("sandbox_mode"), "danger-full-access");

    g_autofree char *guard_folder = g_path_get_dirname(guard);
    g_autofree char *filter = settings_get(files, config, KEYS("shell_environment_policy", "include_only"));
    if (filter && strpbrk(filter, "\"'") && !(strstr(filter, "BASH_ENV") && strstr(filter, "ZDOTDIR")))
        die("%s: add BASH_ENV and ZDOTDIR to shell_environment_policy.include_only", config);
    set_string(files, config, KEYS("shell_environment_policy", "set", "BASH_ENV"), guard);
    set_string(files, config, KEYS("shell_environment_policy", "set", "ZDOTDIR"), guard_folder);
    return g_strdup(CODEX_GUARD);
}

/* The first two go by a shell's name. */
static const Agent AGENTS[] = {{"claude-code", "bash", configure_claude},
                               {"opencode", "bash", configure_opencode},
                               {"codex", ".zshenv", configure_codex}};

static const Agent *find_agent(const Args *args)
{
    for (size_t i = 0; i < G_N_ELEMENTS(AGENTS); i++)
        if (str_equal(AGENTS[i].name, args->words[0]))
            return &AGENTS[i];
    die_of_usage(args, "the agent must be claude-code, opencode or codex, not '%s'", args->words[0]);
}

static char *own_file(const Agent *agent, const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "sbx", agent->name, name, NULL);
}

/* The changes, not yet written, that undo what is installed. */
static SettingsFiles *take_back(const Agent *agent)
{
    g_autofree char *record = own_file(agent, "installed.json");
    g_autofree char *text = read_file(record);
    g_autoptr(GError) error = NULL;
    SettingsFiles *files = cJSON_CreateArray();

    if (!text)
        return files;

    g_autoptr(cJSON) earlier = json_parse(text, strlen(text), &error);
    if (!earlier)
        die("%s: %s", record, error->message);
    settings_revert(files, earlier);
    return files;
}

static int report(const SettingsFiles *files, const char *line)
{
    g_autoptr(cJSON) result = cJSON_CreateObject();
    cJSON *paths = cJSON_AddArrayToObject(result, "files");
    const cJSON *file = NULL;

    cJSON_ArrayForEach (file, files) {
        json_add_string(paths, NULL, text_of(file, "path"));
        note("Changed %s", text_of(file, "path"));
    }
    return ui_result(result, line);
}

static int install(const Args *args)
{
    const Agent *agent = find_agent(args);
    g_autofree char *record = own_file(agent, "installed.json");
    g_autofree char *script = own_file(agent, agent->script_name);
    g_autoptr(cJSON) files = take_back(agent);
    g_autofree char *script_text = agent->configure(files, args->self, script);
    g_autofree char *text = json_print(files);

    write_file(script, script_text, 0700);
    write_file(record, text, 0600);
    settings_write(files);
    return report(
        files,
        "From its next start, the agent runs its shell commands in the sandbox of their git worktree.");
}

const Command INSTALL_COMMAND = {
    "install",
    "claude-code|opencode|codex",
    1,
    1,
    "Send an agent's shell commands to the sandbox of their worktree",
    "sbx install claude-code",
    install,
    .choices = AGENT_NAMES,
};

static int uninstall(const Args *args)
{
    const Agent *agent = find_agent(args);
    g_autoptr(cJSON) files = take_back(agent);
    g_autofree char *script = own_file(agent, agent->script_name);
    g_autofree char *folder = own_file(agent, NULL);
    g_autofree char *record = own_file(agent, "installed.json");

    settings_write(files);
    unlink(record);
    unlink(script);
    rmdir(folder);
    return report(files, files->child
                             ? "From its next start, the agent runs its shell commands on this machine."
                             : "It was not installed.");
}

const Command UNINSTALL_COMMAND = {
    "uninstall",
    "claude-code|opencode|codex",
    1,
    1,
    "Give an agent its own settings back",
    "sbx uninstall claude-code",
    uninstall,
    .choices = AGENT_NAMES,
};
