/* Who did what, kept for each tenant and written to the server's log. No entry may hold a secret. */
#pragma once

#include "core/auth.h"

typedef struct {
    const char *tenant;
    const Principal *actor; /* NULL for someone who was not let in */
    const char *action;     /* a route: "DELETE /v1/sandboxes/{id}" */
    const char *path;
    int status;
    const char *detail;
    const char *created_id;
    const char *client_ip;
    const char *request_id;
} AuditEntry;

void audit_record(const AuditEntry *entry);

/* {entries, next_cursor}, newest first. A NULL tenant means all. The first page's cursor is INT64_MAX. */
cJSON *audit_page(const char *tenant, int64_t cursor, int64_t limit, GError **error);

/* A caller in the API's form. */
cJSON *audit_describe_actor(const Principal *principal);
