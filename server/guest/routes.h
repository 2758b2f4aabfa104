/* Each module's routes. A new table is declared here and listed in routes.c. */
#pragma once

#include "guest/http.h"

extern const Route *const GUEST_ROUTES[];

extern const Route AGENT_ROUTES[];
extern const Route ATTACHED_ROUTES[];
extern const Route COMMAND_ROUTES[];
extern const Route DESKTOP_ROUTES[];
extern const Route DETECT_ROUTES[];
extern const Route EXEC_ROUTES[];
extern const Route FILE_ROUTES[];
extern const Route GIT_ROUTES[];
extern const Route PROCESS_ROUTES[];
extern const Route RELEASE_ROUTES[];
extern const Route SETUP_ROUTES[];
extern const Route STATUS_ROUTES[];
extern const Route TERMINAL_ROUTES[];
extern const Route TUNNEL_ROUTES[];
