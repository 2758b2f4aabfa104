/* --help and the shells' completion, both made from the commands' descriptions. */
#include "cli/command.h"

#include <string.h>

#define SANDBOX_HELP                                                                                         \
    "SANDBOX is an id, the start or end of one, or '.' for the sandbox of this git worktree.\n"
#define LIST_IDS "sbx ls --quiet 2>/dev/null"

#define FOR_EACH_LISTED(command)                                                                             \
    for (const Command *const *at = COMMANDS, *command; (command = *at); at++)                               \
        if (!(command->flags & COMMAND_INTERNAL))

void help_print_all(FILE *to)
{
    ui_print(to, BOLD, "Usage: sbx COMMAND [OPTION...]\n\n");
    FOR_EACH_LISTED(command)
    ui_print(to, PLAIN, "  %-11s %s\n", command->name, command->summary);
    ui_print(to, BOLD, "\nExamples:\n");
    ui_print(
        to, PLAIN,
        "  sbx login http://127.0.0.1:9090\n  sbx new \"a todo app\"\n  sbx run -- npm test\n\n" SANDBOX_HELP
        "'sbx COMMAND --help' says more.\n");
}

void help_print(const Command *command)
{
    g_autoptr(GArray) options = command_options(command);
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", 0);

    ui_print(stdout, BOLD, "Usage: sbx %s [OPTION...] %s\n", command->name, command->usage);
    ui_print(stdout, PLAIN, "%s.\n%s\n", command->summary,
             strstr(command->usage, "SANDBOX") ? SANDBOX_HELP : "");
    for (size_t i = 0; i < options->len; i++) {
        const Option *known = &g_array_index(options, Option, i);
        g_autofree char *letter = known->letter ? g_strdup_printf("-%c,", known->letter) : g_strdup("");
        g_autofree char *name = g_strjoin(" ", known->name, known->value, NULL);

        ui_print(stdout, PLAIN, "  %3s --%-18s %s\n", letter, name, known->help);
    }
    ui_print(stdout, BOLD, "\nExamples:\n");
    for (char **example = examples; *example; example++)
        ui_print(stdout, PLAIN, "  %s\n", *example);
}

/* A shell word list: what may follow the command, besides options and files. */
static char *words_of(const Command *command, const char *list_ids)
{
    bool takes_sandbox = g_str_has_prefix(command->usage + strspn(command->usage, "["), "SANDBOX");

    return g_strdup(command->choices ?: takes_sandbox ? list_ids : "");
}

static void print_bash(void)
{
    puts("_sbx() {\n    local current=${COMP_WORDS[COMP_CWORD]} options= words=\n    case "
         "$COMP_CWORD:${COMP_WORDS[1]} in");
    printf("    1:*) options='--help --version' words='");
    FOR_EACH_LISTED(command)
    printf("%s ", command->name);
    puts("' ;;");
    FOR_EACH_LISTED(command)
    {
        g_autoptr(GArray) options = command_options(command);
        g_autofree char *words = words_of(command, "$(" LIST_IDS " | tr -cd 'A-Z0-9\\n')");

        printf("    *:%s) options='", command->name);
        for (size_t i = 0; i < options->len; i++)
            printf("--%s ", g_array_index(options, Option, i).name);
        printf("' words=\"%s\" ;;\n", words);
    }
    puts("    esac\n    [[ $current != -* ]] || words=$options\n"
         "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n}\ncomplete -o default -F _sbx sbx");
}

static void print_fish(void)
{
    puts("function __sbx_is\n    set -l words (commandline -opc)\n    test \"$words[2]\" = $argv[1]\nend\n"
         "complete -c sbx -n __fish_use_subcommand -l help -l version");
    FOR_EACH_LISTED(command)
    {
        g_autoptr(GArray) options = command_options(command);
        g_autofree char *words = words_of(command, "(" LIST_IDS ")");
        g_autofree char *when = g_strdup_printf("complete -c sbx -n '__sbx_is %s'", command->name);

        printf("complete -c sbx -f -n __fish_use_subcommand -a %s -d \"%s\"\n", command->name,
               command->summary);
        if (*words)
            printf("%s -f -a '%s'\n", when, words);
        for (size_t i = 0; i < options->len; i++) {
            const Option *known = &g_array_index(options, Option, i);

            printf("%s -l %s%s -d \"%s\"\n", when, known->name, known->value ? " -r" : "", known->help);
        }
    }
}

static int print_completion(const Args *args)
{
    const char *shell = args->words[0];

    if (str_index((const char *[]){"bash", "zsh", "fish", NULL}, shell) < 0)
        die_of_usage(args, "the shell must be bash, zsh or fish, not '%s'", shell);
    if (str_equal(shell, "zsh"))
        puts("autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit");
    (str_equal(shell, "fish") ? print_fish : print_bash)();
    return EXIT_SUCCESS;
}

const Command COMPLETION_COMMAND = {
    "completion",
    "bash|zsh|fish",
    1,
    1,
    "Print the script that completes sbx's commands in a shell",
    "source <(sbx completion bash)\nsbx completion fish | source",
    print_completion,
    COMMAND_NO_JSON,
    .choices = "bash zsh fish",
};
