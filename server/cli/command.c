#include "cli/command.h"

#include <getopt.h>
#include <string.h>

/* What getopt returns for a long option without a letter, plus its position. */
#define FIRST_LONG_CODE 256

const Command *const COMMANDS[] = {
    &LOGIN_COMMAND, &LOGOUT_COMMAND,     &NEW_COMMAND,         &TASK_COMMAND,       &LS_COMMAND,
    &EXEC_COMMAND,  &SHELL_COMMAND,      &CP_COMMAND,          &LOGS_COMMAND,       &OPEN_COMMAND,
    &PORTS_COMMAND, &FORWARD_COMMAND,    &FORK_COMMAND,        &SNAPSHOT_COMMAND,   &PUBLISH_COMMAND,
    &RM_COMMAND,    &RUN_COMMAND,        &GC_COMMAND,          &INSTALL_COMMAND,    &UNINSTALL_COMMAND,
    &MCP_COMMAND,   &COMPLETION_COMMAND, &AGENT_SHELL_COMMAND, &CODEX_HOOK_COMMAND, NULL,
};

GArray *command_options(const Command *command)
{
    static const Option COMMON[] = {{"json", 0, NULL, "print the result as JSON"},
                                    {"help", 'h', NULL, "show this"}};
    GArray *options = g_array_new(false, false, sizeof(Option));

    for (size_t i = 0; i < MAX_OPTIONS && command->options[i].name; i++)
        g_array_append_vals(options, &command->options[i], 1);
    if (!(command->flags & COMMAND_NO_JSON))
        g_array_append_vals(options, &COMMON[0], 1);
    return g_array_append_vals(options, &COMMON[1], 1);
}

void die_of_usage(const Args *args, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!(args->command && args->command->flags & COMMAND_RUNS_PROGRAM))
        ui.failure_code = EXIT_USAGE;
    die("%s; see 'sbx %s%s--help'", message, args->command ? args->command->name : "",
        args->command ? " " : "");
}

const char *option(const Args *args, const char *name)
{
    const cJSON *values = json_item(args->options, name);

    return values ? values->child->prev->valuestring : NULL;
}

cJSON *option_env(const Args *args)
{
    cJSON *env = cJSON_CreateObject();
    const cJSON *entry = NULL;

    cJSON_ArrayForEach (entry, json_item(args->options, "env")) {
        g_auto(GStrv) parts = g_strsplit(entry->valuestring, "=", 2);

        if (str_empty(parts[0]))
            die_of_usage(args, "--env needs a variable's name");
        if (!parts[1] && !getenv(parts[0]))
            die_of_usage(args, "--env %s: that variable is not set", parts[0]);
        json_set(env, parts[0], cJSON_CreateString(parts[1] ?: getenv(parts[0])));
    }
    return env;
}

int parse_number(const Args *args, const char *text, const char *what, int min, int max)
{
    gint64 number = 0;

    if (!g_ascii_string_to_signed(text, 10, min, max, &number, NULL))
        die_of_usage(args, "%s must be a number from %d to %d, not '%s'", what, min, max, text);
    return (int)number;
}

static void add_value(Args *args, const char *name, const char *value)
{
    json_add(json_item(args->options, name) ?: cJSON_AddArrayToObject(args->options, name), NULL,
             cJSON_CreateString(value));
}

/* argv[0] is the command's name. Options may stand anywhere before "--" or the name of the program to run. */
static void parse(Args *args, int argc, char **argv)
{
    g_autoptr(GArray) options = command_options(args->command);
    g_autofree struct option *longs = g_new0(struct option, options->len + 1);
    g_autoptr(GString) letters = g_string_new("-:");
    bool runs_program = args->command->flags & COMMAND_RUNS_PROGRAM;

    for (size_t i = 0; i < options->len; i++) {
        const Option *known = &g_array_index(options, Option, i);

        longs[i] = (struct option){known->name, known->value != NULL, NULL,
                                   known->letter ?: FIRST_LONG_CODE + (int)i};
        if (known->letter)
            g_string_append_printf(letters, "%c%s", known->letter, known->value ? ":" : "");
    }
    for (int code; !(runs_program && args->count == args->command->min_words) &&
                   (code = getopt_long(argc, argv, letters->str, longs, NULL)) != -1;) {
        if (code == '?' || code == ':')
            die_of_usage(args, code == '?' ? "unknown option '%s'" : "%s needs a value", argv[optind - 1]);
        if (code == 1)
            args->words[args->count++] = optarg;
        for (const struct option *known = longs; known->name; known++)
            if (known->val == code)
                add_value(args, known->name, optarg ?: "");
    }
    while (optind < argc)
        args->words[args->count++] = argv[optind++];
}

static const Command *find_command(const char *name)
{
    for (const Command *const *command = COMMANDS; *command; command++)
        if (str_equal((*command)->name, name))
            return *command;
    die_of_usage(&(Args){0}, "there is no command '%s'", name);
}

static int run_command(const Command *command, const char *self, int argc, char **argv)
{
    g_autofree char **words = g_new0(char *, argc);
    g_autoptr(cJSON) options = cJSON_CreateObject();
    Args args = {.command = command, .self = self, .words = words, .options = options};

    if (command->flags & COMMAND_RUNS_PROGRAM)
        ui.failure_code = EXIT_SBX_FAILED;
    if (command->flags & COMMAND_INTERNAL)
        return command->run(&(Args){.command = command, .self = self, .words = argv + 1, .count = argc - 1});
    parse(&args, argc, argv);
    if (option(&args, "help")) {
        help_print(command);
        return EXIT_SUCCESS;
    }
    if (args.count < command->min_words || args.count > command->max_words)
        die_of_usage(&args, "usage: sbx %s %s", command->name, command->usage);
    ui.json = option(&args, "json") != NULL;
    return command->run(&args);
}

int command_dispatch(int argc, char **argv)
{
    if (argc < 2) {
        help_print_all(stderr);
        return EXIT_USAGE;
    }
    if (str_equal(argv[1], "--version") || str_equal(argv[1], "version"))
        return ui_result(NULL, "sbx " SBX_VERSION);
    if (str_index((const char *[]){"--help", "-h", "help", NULL}, argv[1]) < 0)
        return run_command(find_command(argv[1]), argv[0], argc - 1, argv + 1);
    if (argc > 2)
        help_print(find_command(argv[2]));
    else
        help_print_all(stdout);
    return EXIT_SUCCESS;
}
