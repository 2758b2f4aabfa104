/* sbx forward: each connection is a process of its own, with a WebSocket of its own. */
#include "cli/command.h"
#include "cli/socket.h"
#include "cli/target.h"
#include "lib/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define LISTENER_WAIT_S 5
#define MAX_CONNECTIONS 256

typedef struct {
    int out;
    bool out_ended;
} Link;

static void on_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Link *link = data;

    if (!is_text && !write_all(link->out, bytes, length))
        _exit(EXIT_SUCCESS);
    if (is_text && !link->out_ended && shutdown(link->out, SHUT_WR) != 0)
        close(link->out);
    link->out_ended |= is_text;
}

/* With `until_both_end`, input still passes after the port has sent its last. */
static void relay(const char *path, int in, int out, bool until_both_end)
{
    g_autoptr(GError) error = NULL;
    Link link = {.out = out};
    g_autoptr(Socket) socket = socket_open(path, on_message, &link, &error);
    char bytes[64 * KIB];

    die_on(error);
    while (!socket->closed && (!link.out_ended || (until_both_end && (in >= 0 || socket_is_full(socket))))) {
        struct pollfd input = {.fd = socket_is_full(socket) ? -1 : in, .events = POLLIN};

        socket_wait(socket, &input, 1);
        if (!input.revents)
            continue;

        ssize_t length = read(in, bytes, sizeof bytes);
        if (length > 0) {
            socket_send(socket, false, bytes, (size_t)length);
        } else if (length == 0 || (errno != EINTR && errno != EAGAIN)) {
            socket_send(socket, true, EOF_MESSAGE, strlen(EOF_MESSAGE));
            in = -1;
        }
    }
    if (!link.out_ended && !socket->close_reason)
        die("the connection to %s was lost", api_url());
}

static int listen_on(int *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        die_errno("listen on 127.0.0.1:%d", *port);
    *port = ntohs(address.sin_port);
    return fd;
}

G_NORETURN static void serve(int listener, const char *path)
{
    for (int children = 0;;) {
        autoclose int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        pid_t pid = fd < 0 ? -1 : fork();

        if (pid == 0) {
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            close(listener);
            relay(path, fd, fd, true);
            _exit(EXIT_SUCCESS);
        }
        if (pid < 0 && errno != ECONNABORTED && errno != EINTR)
            die_errno("take a connection");
        fd_clear(&fd);
        for (children += pid > 0; waitpid(-1, NULL, children < MAX_CONNECTIONS ? WNOHANG : 0) > 0;)
            children--;
    }
}

static int forward(const Args *args)
{
    const char *ports = args->words[1];
    const char *colon = strchr(ports, ':');
    g_autofree char *first = g_strndup(ports, strcspn(ports, ":"));
    int remote = parse_number(args, colon ? colon + 1 : ports, "the sandbox's port", 1, UINT16_MAX);
    int local = parse_number(args, first, "the local port", 0, UINT16_MAX);
    g_autofree char *id = target_resolve(args->words[0]);
    g_autofree char *path =
        g_strdup_printf(SANDBOXES "/%s/ports/%d/socket?wait_s=%d", id, remote, LISTENER_WAIT_S);

    if (option(args, "stdio")) {
        relay(path, STDIN_FILENO, STDOUT_FILENO, false);
        return EXIT_SUCCESS;
    }
    cJSON_Delete(target_get(id));

    int listener = listen_on(&local);
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", local);
    g_autoptr(cJSON) result = cJSON_CreateObject();

    json_add_string(result, "address", address);
    json_add_int(result, "port", local);
    ui_result(result, address);
    note("Connections there go to port %d of %s, until Ctrl-C.", remote, id);
    serve(listener, path);
}

const Command FORWARD_COMMAND = {
    "forward",
    "SANDBOX [LOCAL_PORT:]PORT",
    2,
    2,
    "Pass TCP connections from this machine to a port of a sandbox",
    "sbx forward 7K2Q 5432\nsbx forward 7K2Q 0:3000\nssh -o ProxyCommand='sbx forward --stdio %h 2222' "
    "sandbox@7K2Q",
    forward,
    .options = {{"stdio", 0, NULL, "pass one connection, on stdin and stdout"}},
};
