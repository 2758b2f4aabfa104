#include "guest/routes.h"

const Route *const GUEST_ROUTES[] = {
    EXEC_ROUTES, /* the most often called come first */
    FILE_ROUTES,    DETECT_ROUTES, TUNNEL_ROUTES, STATUS_ROUTES, COMMAND_ROUTES, TERMINAL_ROUTES,
    PROCESS_ROUTES, SETUP_ROUTES,  AGENT_ROUTES,  GIT_ROUTES,    NULL,
};
