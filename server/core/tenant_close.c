/* What follows from a tenant's status: a suspended one's sandboxes stop, and a deleted one's are erased with
 * all else that it has. */
#include "core/tenant.h"

#include "core/lifecycle.h"

#define RETRY_S 10

typedef struct {
    char *id;
    GSList *next_eraser;
    int pending;
    GError *error;
    Waiters waiters;
} Deletion;

static GSList *erasers;
static GHashTable *deletions; /* by tenant */
static Call *retry;

static void close_all(void *data, const GError *unused);

static void retry_later(void)
{
    if (!retry)
        retry = call_after(RETRY_S, close_all, NULL);
}

void tenant_add_eraser(TenantEraser *eraser)
{
    erasers = g_slist_append(erasers, eraser);
}

static void finish(Deletion *deletion)
{
    if (deletion->error || !tenant_forget(deletion->id, &deletion->error)) {
        log_warn("tenant not deleted yet", "tenant", deletion->id, "error", deletion->error->message);
        retry_later();
    }
    g_hash_table_remove(deletions, deletion->id);
    waiters_finish(&deletion->waiters, deletion->error);
    g_clear_error(&deletion->error);
    g_free(deletion->id);
    g_free(deletion);
}

static void on_part_erased(void *data, const GError *error)
{
    Deletion *deletion = data;

    if (error && !deletion->error)
        deletion->error = g_error_copy(error);
    if (--deletion->pending)
        return;
    while (!deletion->error && deletion->next_eraser) {
        TenantEraser *eraser = deletion->next_eraser->data;

        deletion->next_eraser = deletion->next_eraser->next;
        deletion->pending = eraser(deletion->id, on_part_erased, deletion) != NULL;
        if (deletion->pending)
            return;
    }
    finish(deletion);
}

static void erase(const char *id)
{
    if (g_hash_table_contains(deletions, id))
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) sandboxes = sandbox_search(id, &(SandboxFilter){.with_deleted = true}, &error);
    Deletion *deletion = g_new(Deletion, 1);

    *deletion = (Deletion){.id = g_strdup(id), .next_eraser = erasers, .pending = 1};
    g_hash_table_insert(deletions, deletion->id, deletion);
    for (size_t i = 0; sandboxes && i < sandboxes->len; i++, deletion->pending++)
        sandbox_delete(sandboxes->pdata[i], false, NULL, on_part_erased, deletion);
    call_later(g_steal_pointer(&error), on_part_erased, deletion);
}

static void on_stopped(void *data, const GError *error)
{
    if (error && !error_is(error, ERROR_NOT_FOUND))
        retry_later();
}

static void stop_sandboxes(const char *id)
{
    g_autoptr(GPtrArray) sandboxes = sandbox_search(id, &(SandboxFilter){0}, NULL);

    if (!sandboxes)
        retry_later();
    for (size_t i = 0; sandboxes && i < sandboxes->len; i++) {
        Sandbox *sandbox = sandboxes->pdata[i];

        if (sandbox->record.state != SANDBOX_STOPPED || transition_busy(sandbox))
            sandbox_stop(sandbox, SLEEP_BY_FORCE, "its tenant is suspended", on_stopped, NULL);
    }
}

static void on_tenant(const char *id)
{
    const Tenant *tenant = tenant_lookup(id);

    if (tenant && tenant->status == TENANT_SUSPENDED)
        stop_sandboxes(id);
    else if (tenant && tenant->status == TENANT_DELETING)
        erase(id);
}

static void close_all(void *data, const GError *unused)
{
    g_autoptr(GPtrArray) tenants = tenant_all();

    retry = NULL;
    for (size_t i = 0; i < tenants->len; i++)
        on_tenant(((const Tenant *)tenants->pdata[i])->id);
}

Call *tenant_delete(const char *id, DoneFn *done, void *data)
{
    GError *error = NULL;

    if (!tenant_mark_deleting(id, &error))
        return call_later(error, done, data);
    return waiters_add(&((Deletion *)g_hash_table_lookup(deletions, id))->waiters, done, data);
}

static bool close_start(GError **error)
{
    deletions = g_hash_table_new(g_str_hash, g_str_equal);
    tenant_observe(on_tenant);
    retry_later();
    return true;
}

const Module TENANT_CLOSE_MODULE = {.start = close_start};
