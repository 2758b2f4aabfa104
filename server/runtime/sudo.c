/* The `sudo` of the root profile. Set-uid programs gain nothing under no-new-privileges, which the launcher's
 * filter needs; the sandbox's user has the capability to change ids instead. It is linked statically, so it
 * reads the image's accounts from their files. */
#include <err.h>
#include <getopt.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_GROUPS 256
#define NOT_FOUND_STATUS 127

typedef struct {
    const char *user;
    bool keep_environment;
    bool set_home;
    bool login;
    bool shell;
    bool needs_no_command;
} Options;

static Options read_options(int argc, char **argv)
{
    static const struct option LONG[] = {
        {"user", required_argument, NULL, 'u'}, {"preserve-env", optional_argument, NULL, 'E'},
        {"set-home", no_argument, NULL, 'H'},   {"login", no_argument, NULL, 'i'},
        {"shell", no_argument, NULL, 's'},      {"non-interactive", no_argument, NULL, 'n'},
        {"validate", no_argument, NULL, 'v'},   {0},
    };
    Options options = {.user = "root"};

    for (int option; (option = getopt_long(argc, argv, "+u:p:EHisnSAkKv", LONG, NULL)) != -1;) {
        if (option == '?')
            errx(EXIT_FAILURE, "usage: sudo [-EHins] [-u USER] [NAME=VALUE...] [COMMAND...]");
        options.user = option == 'u' ? optarg : options.user;
        options.keep_environment |= option == 'E';
        options.set_home |= option == 'H';
        options.login |= option == 'i';
        options.shell |= option == 'i' || option == 's';
        options.needs_no_command |= strchr("kKv", option) != NULL;
    }
    return options;
}

/* By name, or by "#uid". The result lasts until the next call. */
static const struct passwd *find_user(const char *name)
{
    static const struct passwd ROOT = {.pw_name = "root", .pw_dir = "/root", .pw_shell = "/bin/sh"};
    FILE *file = fopen("/etc/passwd", "re");
    const struct passwd *user = NULL;

    while (file && (user = fgetpwent(file)))
        if (*name == '#' ? user->pw_uid == strtoul(name + 1, NULL, 10) : strcmp(user->pw_name, name) == 0)
            break;
    if (file)
        (void)fclose(file);
    return user || strcmp(name, ROOT.pw_name) != 0 ? user : &ROOT;
}

static void become(const struct passwd *user)
{
    FILE *file = fopen("/etc/group", "re");
    gid_t groups[MAX_GROUPS] = {user->pw_gid};
    size_t count = 1;

    for (const struct group *group; file && (group = fgetgrent(file));)
        for (char **member = group->gr_mem; *member; member++)
            if (count < MAX_GROUPS && strcmp(*member, user->pw_name) == 0)
                groups[count++] = group->gr_gid;
    if (file)
        (void)fclose(file);
    /* By way of root, since leaving root is what drops the capabilities. */
    if (user->pw_uid != getuid() && (setuid(0) < 0 || setgroups(count, groups) < 0 ||
                                     setgid(user->pw_gid) < 0 || setuid(user->pw_uid) < 0))
        err(EXIT_FAILURE, "cannot become %s", user->pw_name);
}

static void note_caller(void)
{
    char number[16];

    (void)snprintf(number, sizeof number, "%u", getgid());
    setenv("SUDO_GID", number, true);
    (void)snprintf(number, sizeof number, "#%u", getuid());
    setenv("SUDO_UID", number + 1, true);

    const struct passwd *caller = find_user(number);
    setenv("SUDO_USER", caller ? caller->pw_name : number + 1, true);
}

/* The rest stays, as the proxy and the certificate authorities of the sandbox's egress are in it. */
static void set_environment(const Options *options, const struct passwd *user)
{
    setenv("USER", user->pw_name, true);
    setenv("LOGNAME", user->pw_name, true);
    if (options->keep_environment && !options->set_home && !options->login)
        return;
    setenv("HOME", user->pw_dir, true);
    unsetenv("NPM_CONFIG_PREFIX");
    unsetenv("PNPM_HOME");
}

static void run_shell(const Options *options, const struct passwd *user, int count, char **words)
{
    char **command = calloc((size_t)count + 6, sizeof *command);
    char **end = command;

    if (!command)
        abort();
    *end++ = !options->login && getenv("SHELL") ? getenv("SHELL") : user->pw_shell;
    if (options->login) {
        *end++ = "-l";
        (void)!chdir(user->pw_dir);
    }
    if (count) {
        *end++ = "-c";
        *end++ = "\"$@\"";
        *end++ = "sudo";
        memcpy(end, words, (size_t)count * sizeof *words);
    }
    execv(*command, command);
    err(NOT_FOUND_STATUS, "%s", *command);
}

int main(int argc, char **argv)
{
    Options options = read_options(argc, argv);

    note_caller();

    const struct passwd *user = find_user(options.user);
    if (!user)
        errx(EXIT_FAILURE, "unknown user %s", options.user);
    become(user);
    set_environment(&options, user);
    for (; optind < argc && strchr(argv[optind], '=') && *argv[optind] != '/'; optind++)
        putenv(argv[optind]);
    if (options.shell)
        run_shell(&options, user, argc - optind, argv + optind);
    if (optind == argc && options.needs_no_command)
        return EXIT_SUCCESS;
    if (optind == argc)
        errx(EXIT_FAILURE, "a command is required");
    execvp(argv[optind], argv + optind);
    err(NOT_FOUND_STATUS, "%s", argv[optind]);
}
