/* sbx: a client of the /v1 API. docs/cli.md describes it. */
#include "cli/command.h"

#include <fcntl.h>
#include <signal.h>

int main(int argc, char **argv)
{
    /* A closed stdin must not become the connection to the server. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILURE;
    (void)signal(SIGPIPE, SIG_IGN);
    return command_dispatch(argc, argv);
}
