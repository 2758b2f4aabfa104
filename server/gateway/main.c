/* A program of its own, so that the process which reads hostile input loads no database, firewall or HTTP
 * client. */
#include "gateway/gateway.h"
#include "lib/daemon.h"

#include <stdio.h>

int main(void)
{
    g_autoptr(GError) error = NULL;

    if (daemon_prepare("gateway", &error))
        return gateway_main();
    fprintf(stderr, "sandboxd: %s\n", error->message);
    return 1;
}
