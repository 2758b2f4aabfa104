/* The instances that this process knows: those attached, and those with a container. Each holds an address.
 */
#pragma once

#include "runtime/setup.h"

typedef struct {
    Id id;
    uint32_t ip; /* 0 if it has none */
    char ip_text[INET_ADDRSTRLEN];
    bool attached;
    /* The last that we heard. They save calls; the engine has the truth. */
    char *container_id;
    bool running;
    int64_t tolerated_bytes; /* the disk watcher's */
    struct {
        int64_t usec;
        double sampled_at;
        double exempt_until;
    } cpu; /* the CPU watcher's */
} Instance;

/* NULL if unknown. Valid until the next call that changes the table. */
Instance *instance_find(const char *id);
/* Of Instance, borrowed. */
GPtrArray *instances_list(void);

const char *instance_attach(const char *id, const char *preferred, EgressMode egress, GError **error);
void instance_detach(const char *id);
bool instance_set_egress(const char *id, EgressMode egress, GError **error);

/* Records a container, and keeps others off the address that it was made with, which may be NULL. */
Instance *instance_set_container(const char *id, const char *container_id, const char *address);
void instance_forget_container(const char *id);

/* From the engine's word for a container's state. */
InstanceState instance_state_parse(const char *status);
