#include "core/retention.h"

#include "core/tenant.h"
#include "lib/env.h"
#include "store/retention.h"

#define SWEEP_EVERY_S 3600
#define BETWEEN_BATCHES_S 0.01
#define BATCH_ROWS 200
#define MAX_DAYS 36500
#define DAY_MS (86400 * 1000.0)

static double event_days = 90;
static double audit_days = 365;
/* The ids of the tenants that this sweep has yet to finish. */
static GQueue waiting;

static void on_sweep_due(void *data, const GError *unused);

static int64_t cutoff_ms(double days)
{
    return days ? now_ms() - (int64_t)(days * DAY_MS) : 0;
}

static bool more_to_expire(const char *tenant)
{
    g_autoptr(GError) error = NULL;
    int events = store_expire_events(tenant, cutoff_ms(event_days), BATCH_ROWS, &error);
    int entries = error ? 0 : store_expire_audit(tenant, cutoff_ms(audit_days), BATCH_ROWS, &error);

    if (error)
        log_warn("old history stays", "tenant", tenant, "error", error->message);
    return !error && MAX(events, entries) == BATCH_ROWS;
}

static void on_batch_due(void *data, const GError *unused)
{
    if (waiting.length && !more_to_expire(g_queue_peek_head(&waiting)))
        g_free(g_queue_pop_head(&waiting));
    if (waiting.length)
        call_after(BETWEEN_BATCHES_S, on_batch_due, NULL);
    else
        call_after(SWEEP_EVERY_S, on_sweep_due, NULL);
}

static void on_sweep_due(void *data, const GError *unused)
{
    g_autoptr(GPtrArray) tenants = tenant_all();

    for (size_t i = 0; i < tenants->len; i++)
        g_queue_push_tail(&waiting, g_strdup(((const Tenant *)tenants->pdata[i])->id));
    on_batch_due(NULL, NULL);
}

static bool retention_check(GError **error)
{
    return env_read_number("SANDBOXD_EVENT_RETENTION_DAYS", 0, MAX_DAYS, &event_days, error) &&
           env_read_number("SANDBOXD_AUDIT_RETENTION_DAYS", 0, MAX_DAYS, &audit_days, error);
}

static bool retention_start(GError **error)
{
    call_later(NULL, on_sweep_due, NULL);
    return true;
}

const Module RETENTION_MODULE = {retention_check, retention_start};
