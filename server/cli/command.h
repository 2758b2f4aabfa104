/* sbx's commands. Each is described once, for the parser, --help and the shells' completion. */
#pragma once

#include "cli/ui.h"

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
} Option;

typedef struct Command Command;

typedef struct {
    const Command *command;
    const char *self; /* the path of the sbx program */
    char **words;     /* what is not an option, NULL-terminated */
    int count;
    cJSON *options; /* by name, the list of values given */
} Args;

typedef enum {
    /* The words end in a program's own, and its exit code is passed on. */
    COMMAND_RUNS_PROGRAM = 1 << 0,
    COMMAND_NO_JSON = 1 << 1,
    /* For other programs to call: it is not listed, and all its arguments are words. */
    COMMAND_INTERNAL = 1 << 2,
} CommandFlags;

#define ANY_NUMBER G_MAXINT
#define MAX_OPTIONS 8

struct Command {
    const char *name;
    const char *usage; /* of the words */
    int min_words;
    int max_words;
    const char *summary;
    const char *examples; /* one a line */
    int (*run)(const Args *args);
    CommandFlags flags;
    Option options[MAX_OPTIONS];
    const char *choices; /* of its words, for completion, with spaces between */
};

/* In the order of `sbx --help`; NULL-terminated. */
extern const Command *const COMMANDS[];

extern const Command AGENT_SHELL_COMMAND, CODEX_HOOK_COMMAND, COMPLETION_COMMAND, CP_COMMAND, EXEC_COMMAND,
    FORK_COMMAND, FORWARD_COMMAND, GC_COMMAND, INSTALL_COMMAND, LOGIN_COMMAND, LOGOUT_COMMAND, LOGS_COMMAND,
    LS_COMMAND, MCP_COMMAND, NEW_COMMAND, OPEN_COMMAND, PORTS_COMMAND, PUBLISH_COMMAND, RM_COMMAND,
    RUN_COMMAND, SHELL_COMMAND, SNAPSHOT_COMMAND, TASK_COMMAND, UNINSTALL_COMMAND;

int command_dispatch(int argc, char **argv);
/* Its own, then --json and --help. */
GArray *command_options(const Command *command);

/* The last value given, "" for a switch, or NULL. */
const char *option(const Args *args, const char *name);
/* The values of --env, each NAME=VALUE or the NAME of a variable to pass on, as an object. */
cJSON *option_env(const Args *args);
int parse_number(const Args *args, const char *text, const char *what, int min, int max);
G_NORETURN void die_of_usage(const Args *args, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define ENV_OPTION                                                                                           \
    {                                                                                                        \
        "env", 'e', "NAME[=VALUE]", "set a variable, or pass on one of yours; may be repeated"               \
    }

void help_print_all(FILE *to);
void help_print(const Command *command);
