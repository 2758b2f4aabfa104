/* `sandboxd gateway`: the process that carries tenants' traffic, in and out. */
#pragma once

/* Runs until SIGTERM or SIGINT has drained it, and returns the exit status. */
int gateway_main(void);
