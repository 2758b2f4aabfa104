#include "guest/reaper.h"

#include "lib/latency.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define REPORT_FD 3
#define COMMAND_OOM_SCORE "900"

typedef struct {
    pid_t pid;
    int error_number;
    bool bad_cwd;
} Launch;

/* The command inherits the higher score. The reaper then takes its own back. */
static int spawn_expendable(pid_t *pid, const ChildSpec *spec, const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes)
{
    autoclose int fd = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
    char score[16];
    ssize_t length = fd < 0 ? -1 : read(fd, score, sizeof score);
    bool raised = length > 0 && pwrite(fd, COMMAND_OOM_SCORE, strlen(COMMAND_OOM_SCORE), 0) > 0;

    environ = (char **)spec->env; /* for the search of PATH */
    int result = posix_spawnp(pid, spec->argv[0], actions, attributes, (char *const *)spec->argv, environ);
    if (raised)
        (void)!pwrite(fd, score, (size_t)length, 0);
    return result;
}

/* Runs in a fork of a process with threads, so it takes no lock and allocates nothing. */
G_NORETURN static void reaper_main(const ChildSpec *spec, const int stdio[3], int report_fd,
                                   const posix_spawn_file_actions_t *actions,
                                   const posix_spawnattr_t *attributes)
{
    Launch launch = {0};
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "sandboxd-reaper");
    latency_prefer_low();
    for (int fd = 0; fd < REPORT_FD; fd++)
        dup2(stdio[fd], fd);
    dup3(report_fd, REPORT_FD, O_CLOEXEC);
    closefrom(REPORT_FD + 1);

    launch.bad_cwd = chdir(spec->cwd) != 0;
    launch.error_number = launch.bad_cwd ? errno : spawn_expendable(&launch.pid, spec, actions, attributes);
    for (int fd = 0; fd < REPORT_FD; fd++)
        close(fd);
    (void)!write(REPORT_FD, &launch, sizeof launch);

    int status = 0;
    for (pid_t pid; (pid = wait(&status)) > 0;)
        if (pid == launch.pid)
            (void)!write(REPORT_FD, &status, sizeof status);
    _exit(0);
}

static pid_t reaper_fork(const ChildSpec *spec, const int stdio[3], const char *terminal, int report_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    /* A session's leader gains the first terminal that it opens as its controlling one. */
    if (terminal)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, terminal, O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    pid_t pid = fork();
    if (pid == 0)
        reaper_main(spec, stdio, report_fd, &actions, &attributes);

    pid_t result = pid > 0 ? pid : -errno;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

static bool fail_launch(const ChildSpec *spec, const Launch *launch, GError **error)
{
    const char *program = spec->argv[0];
    const char *reason = g_strerror(launch->error_number);

    if (launch->bad_cwd)
        return FAIL(error, ERROR_INVALID, "cannot enter 'cwd' %.200s: %s", spec->cwd, reason);
    switch (launch->error_number) {
    case ENOENT:
    case ENOTDIR:
        return FAIL(error, ERROR_NOT_FOUND, "%.200s: command not found", program);
    case E2BIG:
    case ENAMETOOLONG:
        return FAIL(error, ERROR_INVALID, "'cmd' and 'env' are too long for the kernel: %s", reason);
    case EAGAIN:
        return FAIL(error, ERROR_UNAVAILABLE, "cannot start %.200s: the sandbox is at its limit of processes",
                    program);
    case ENOMEM:
    case EMFILE:
    case ENFILE:
        return FAIL(error, ERROR_UNAVAILABLE, "cannot start %.200s: %s", program, reason);
    default:
        return FAIL(error, ERROR_FORBIDDEN, "%.200s: %s", program, reason);
    }
}

bool reaper_start(const ChildSpec *spec, const int stdio[3], const char *terminal, Reaper *out,
                  GError **error)
{
    Launch launch = {0};
    int report[2];

    if (pipe2(report, O_CLOEXEC) != 0)
        return fail_launch(spec, &(Launch){.error_number = errno}, error);

    autoclose int report_fd = report[0];
    pid_t pid = reaper_fork(spec, stdio, terminal, report[1]);
    close(report[1]);
    if (pid < 0)
        launch.error_number = -pid;
    else if (TEMP_FAILURE_RETRY(read(report_fd, &launch, sizeof launch)) != sizeof launch)
        launch.error_number = ENOMEM; /* it was killed */
    if (launch.error_number)
        return fail_launch(spec, &launch, error);

    *out = (Reaper){.pid = pid, .command_pid = launch.pid, .report_fd = fd_steal(&report_fd)};
    return true;
}
