#include "api/guard.h"
#include "api/server.h"
#include "core/reload.h"
#include "lib/daemon.h"
#include "version.h"

#include <signal.h>
#include <stdio.h>

static int report(const GError *error)
{
    fprintf(stderr, "sandboxd: %s\n", error->message);
    return 1;
}

static void on_drained(void *data, const GError *error)
{
    ev_break(EV_DEFAULT, EVBREAK_ALL);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    log_info("stopping");
    server_drain(on_drained, NULL);
}

static void on_hangup(struct ev_loop *loop, ev_signal *watcher, int events)
{
    g_autoptr(GError) error = NULL;

    if (reload_settings(&error))
        log_info("settings reloaded");
    else
        log_error("settings not reloaded", "error", error->message);
}

static int run_serve(void)
{
    static ev_signal terminate;
    static ev_signal interrupt;
    static ev_signal hangup;
    g_autoptr(GError) error = NULL;

    ev_signal_init(&terminate, on_signal, SIGTERM);
    ev_signal_init(&interrupt, on_signal, SIGINT);
    ev_signal_init(&hangup, on_hangup, SIGHUP);
    ev_signal_start(EV_DEFAULT, &hangup);
    ev_signal_start(EV_DEFAULT, &terminate);
    ev_signal_start(EV_DEFAULT, &interrupt);
    if (!daemon_prepare("control", &error) || !core_check(&error) || !server_start(&error) ||
        !core_start(&error))
        return report(error);
    log_info("serving", "version", VERSION, "api", config.api_bind);
    ev_run(EV_DEFAULT, 0);
    store_close();
    return 0;
}

static char **arguments;

static int run_sibling(const char *suffix)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *self = g_file_read_link("/proc/self/exe", &error);
    g_autofree char *program = self ? g_strconcat(self, suffix, NULL) : NULL;

    arguments[0] = program;
    if (program && execv(program, arguments) < 0)
        error_set_errno(&error, "run %s", program);
    return report(error);
}

static int run_gateway(void)
{
    return run_sibling("-gateway");
}

static int run_backup(void)
{
    return run_sibling("-backup");
}

static int run_check_config(void)
{
    g_autoptr(GError) error = NULL;

    return log_init("control", &error) && core_check(&error) ? 0 : report(error);
}

static int run_routes(void)
{
    for (const Route *const *table = ROUTE_TABLES; *table; table++)
        for (const Route *route = *table; route->method; route++)
            printf("%s %s %s%s\n", route->method, route->path, ACCESS_NAMES[route->access],
                   guard_takes_tokens(route) ? " token" : "");
    return 0;
}

static int run_version(void)
{
    printf("sandboxd %s%s%s\n", VERSION, *COMMIT ? " " : "", COMMIT);
    return 0;
}

static const struct {
    const char *name;
    int (*run)(void);
    const char *summary;
} COMMANDS[] = {
    {"serve", run_serve, "run the control plane and its API"},
    {"gateway", run_gateway, "carry previews and sandboxes' outward traffic"},
    {"check-config", run_check_config, "check the settings in the environment, and change nothing"},
    {"backup", run_backup, "write the database, keys and volumes to standard output"},
    {"restore", run_backup, "fill an empty data directory from such a backup on standard input"},
    {"copy-database", run_backup, "copy the database alone to the file given"},
    {"routes", run_routes, "list the API's routes and who may call each"},
    {"version", run_version, "print the version"},
};

int main(int argc, char **argv)
{
    bool help = argc == 2 && (str_equal(argv[1], "--help") || str_equal(argv[1], "-h"));
    FILE *out = help ? stdout : stderr;

    arguments = argv;
    for (size_t i = 0; argc >= 2 && i < G_N_ELEMENTS(COMMANDS); i++)
        if (str_equal(argv[1], COMMANDS[i].name) && (argc == 2 || COMMANDS[i].run == run_backup))
            return COMMANDS[i].run();

    fputs("Usage: sandboxd COMMAND\n\nSettings come from the environment; .env.example lists them.\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(out, "  %-15s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    return help ? 0 : 2;
}
