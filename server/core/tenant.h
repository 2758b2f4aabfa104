/* Every tenant, in memory, written through to the store. */
#pragma once

#include "core/core.h"

#define OPERATOR_TENANT "default"

typedef enum {
    TENANT_ACTIVE,
    TENANT_SUSPENDED,
    TENANT_DELETING,
} TenantStatus;

extern const char *const TENANT_STATUSES[];

typedef struct {
    char *id;
    char *name;
    TenantStatus status;
    cJSON *policy; /* only what was set for this tenant; read it through core/policy.h */
    int64_t created_at;
} Tenant;

extern const Module TENANT_MODULE;

/* Borrowed until the loop runs again. tenant_lookup gives NULL for none; tenant_find an error. */
const Tenant *tenant_lookup(const char *id);
const Tenant *tenant_find(const char *id, GError **error);
/* Borrowed tenants, in the order of their ids. */
GPtrArray *tenant_all(void);

bool tenant_id_is_valid(const char *id);
/* ERROR_SUSPENDED for a tenant that is suspended, being deleted or gone. */
bool tenant_require_active(const char *id, GError **error);

/* `fields` has `id`, `name`, `status` and `policy`, each optional. An update takes all but `id`. */
const Tenant *tenant_create(const cJSON *fields, GError **error);
bool tenant_update(const char *id, const cJSON *fields, GError **error);
bool tenant_ensure(const char *id, GError **error);

/* Called when a tenant is made, when its status or any value of its policy may have changed, and when it is
 * gone (tenant_lookup then gives NULL). Gateways are told by themselves. It lasts as long as the process. */
typedef void TenantObserver(const char *id);
void tenant_observe(TenantObserver *observer);
void tenant_notify(const char *id);

/* Erases the tenant's sandboxes, then runs the erasers, then deletes its row, which cascades. Once begun it
 * is tried until it succeeds, across restarts too. A cancel only drops the callback. */
Call *tenant_delete(const char *id, DoneFn *done, void *data);

/* For what a module keeps of a tenant outside the database. It may run more than once for a tenant, and
 * returns NULL if there is nothing to wait for. Register it in a module's `check` or `start`. */
typedef Call *TenantEraser(const char *id, DoneFn *done, void *data);
void tenant_add_eraser(TenantEraser *eraser);

/* For tenant_close.c, which stops and erases what a tenant has. */
extern const Module TENANT_CLOSE_MODULE;
bool tenant_mark_deleting(const char *id, GError **error);
bool tenant_forget(const char *id, GError **error);
