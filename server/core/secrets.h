/* Secrets bound to hosts. A sandbox holds a placeholder, and the gateway puts the value in its place in that
 * sandbox's requests to those hosts. A binding opens no host that the sandbox's egress mode keeps closed. */
#pragma once

#include "core/sandbox.h"

#define MAX_SECRET_HOSTS 50

extern const Module SECRETS_MODULE;

/* Everything in it is borrowed. */
typedef struct {
    const char *name;   /* the placeholder derives from it */
    const char *value;  /* one that secret_check_value accepts */
    const cJSON *hosts; /* from host_patterns_read, or host_normalize */
    const char *path;   /* if not NULL, only for requests at or below this path, such as /owner/repo.git */
    bool in_env;        /* the sandbox gets the placeholder as the variable `name` */
    bool allow_http;    /* it may travel without TLS */
    bool allow_url;     /* it may go in the path and query, and not only in headers */
} Binding;

/* Lets a module bind secrets of its own: `list` calls secrets_bind for each one that the sandbox has now. It
 * runs whenever the sandbox is published or configured. Of two with one name, the later counts; the order is
 * the tenant's, the modules', the sandbox's own. Past 192 KiB in all, the last are left out. */
void secrets_extend(void (*list)(const Sandbox *sandbox, cJSON *bindings));
void secrets_bind(cJSON *bindings, const Sandbox *sandbox, const Binding *binding);
/* Call it when what `list` gives has changed. Done when the gateways and a running guest have it. A changed
 * set of variables restarts the app; a new value, or a binding without `in_env`, does not. `done` may be
 * NULL, and a cancel only drops the callback. */
Call *secrets_publish(Sandbox *sandbox, DoneFn *done, void *data);

bool secret_check_value(const char *value, GError **error);
char *secret_placeholder(const Sandbox *sandbox, const char *name);
/* Adds the variables that a command needs to use a placeholder: the proxy's address and its certificate
 * authority. A sandbox with any `in_env` binding has them already. */
void secrets_add_proxy_env(cJSON *env);

/* The secrets of the API. A NULL sandbox means those for all of the tenant's. Values never come back. */
cJSON *secrets_list(const char *tenant, const Sandbox *sandbox, GError **error);
cJSON *secret_save(const char *tenant, const Sandbox *sandbox, const char *name, const cJSON *fields,
                   GError **error);
bool secret_delete(const char *tenant, const Sandbox *sandbox, const char *name, GError **error);
/* Replaces the secrets that `to` has as its own by those of `from`. Call secrets_publish afterwards. */
bool secrets_copy(const Sandbox *from, const Sandbox *to, GError **error);
/* secrets_publish for each of the tenant's sandboxes. */
Call *secrets_publish_tenant(const char *tenant, DoneFn *done, void *data);
