#include "api/routes.h"

extern const Route AGENT_ROUTES[];
extern const Route APP_ROUTES[];
extern const Route AGENT_SET_ROUTES[];
extern const Route AUTH_ROUTES[];
extern const Route COMMAND_ROUTES[];
extern const Route COMMENT_ROUTES[];
extern const Route DESKTOP_ROUTES[];
extern const Route EGRESS_ROUTES[];
extern const Route ENVIRONMENT_ROUTES[];
extern const Route EVENT_ROUTES[];
extern const Route FILE_ROUTES[];
extern const Route FORK_ROUTES[];
extern const Route GIT_ROUTES[];
extern const Route INSTANCE_ROUTES[];
extern const Route PASS_ROUTES[];
extern const Route PREVIEW_ROUTES[];
extern const Route PUBLISH_ROUTES[];
extern const Route PUSH_ROUTES[];
extern const Route SANDBOX_ROUTES[];
extern const Route SCREENSHOT_ROUTES[];
extern const Route SNAPSHOT_ROUTES[];
extern const Route STATS_ROUTES[];
extern const Route TASK_ROUTES[];
extern const Route TENANT_ROUTES[];
extern const Route THREAD_ROUTES[];
extern const Route UNVERSIONED_ROUTES[];
extern const Route USAGE_ROUTES[];
extern const Route USER_ROUTES[];
extern const Route WEBHOOK_ROUTES[];

const Route *const ROUTE_TABLES[] = {
    INSTANCE_ROUTES, SANDBOX_ROUTES,   UNVERSIONED_ROUTES, EVENT_ROUTES,    FILE_ROUTES,
    COMMAND_ROUTES,  TENANT_ROUTES,    AGENT_ROUTES,       TASK_ROUTES,     THREAD_ROUTES,
    EGRESS_ROUTES,   AUTH_ROUTES,      PASS_ROUTES,        USER_ROUTES,     PREVIEW_ROUTES,
    USAGE_ROUTES,    APP_ROUTES,       SCREENSHOT_ROUTES,  GIT_ROUTES,      WEBHOOK_ROUTES,
    COMMENT_ROUTES,  AGENT_SET_ROUTES, PUBLISH_ROUTES,     SNAPSHOT_ROUTES, FORK_ROUTES,
    PUSH_ROUTES,     STATS_ROUTES,     ENVIRONMENT_ROUTES, DESKTOP_ROUTES,  NULL,
};
