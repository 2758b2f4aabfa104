/* The control plane's end of the gateway link; docs/gateway-link.md has the messages. Sandboxes are published
 * whenever they change. */
#pragma once

#include "core/sandbox.h"

extern const Module LINK_MODULE;

/* Where a module adds to what gateways are told, and reads what they report. Any function may be NULL. */
typedef struct {
    void (*config)(cJSON *message);
    void (*sandbox)(const Sandbox *sandbox, cJSON *message);
    void (*tenant)(const char *tenant, cJSON *message);
    /* A message of a type that the link itself does not know. */
    void (*message)(const char *type, const cJSON *message);
} LinkExtension;

/* `extension` lasts as long as the process. */
void link_extend(const LinkExtension *extension);

void link_publish_sandbox(const Sandbox *sandbox);
void link_publish_tenant(const char *tenant);
void link_publish_all(void);

/* Done when every gateway has what was published so far. */
Call *link_barrier(DoneFn *done, void *data);
/* Done when every gateway has let go of the sandbox; ERROR_CONFLICT if one still has traffic for it. */
Call *link_drain(const Sandbox *sandbox, double wait_s, DoneFn *done, void *data);
