#include "core/core.h"

#include "core/agent_sets.h"
#include "core/agents.h"
#include "core/app_config.h"
#include "core/attempts.h"
#include "core/auth.h"
#include "core/data_dir.h"
#include "core/disk_use.h"
#include "core/domains.h"
#include "core/egress.h"
#include "core/environment.h"
#include "core/environment_change.h"
#include "core/git_remote.h"
#include "core/guest.h"
#include "core/idle.h"
#include "core/layers.h"
#include "core/link.h"
#include "core/logins.h"
#include "core/metrics.h"
#include "core/mounts.h"
#include "core/origins.h"
#include "core/passes.h"
#include "core/password.h"
#include "core/policy.h"
#include "core/pool.h"
#include "core/pressure.h"
#include "core/preview_lock.h"
#include "core/prices.h"
#include "core/providers.h"
#include "core/push.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/reload.h"
#include "core/retention.h"
#include "core/sandbox.h"
#include "core/secrets.h"
#include "core/settings.h"
#include "core/snapshots.h"
#include "core/spec.h"
#include "core/tasks.h"
#include "core/trial.h"
#include "core/trust.h"
#include "core/usage.h"
#include "core/users.h"
#include "core/vendors.h"
#include "core/verification.h"
#include "core/webhooks.h"
#include "store/store.h"

const Runtime *runtime = &DOCKER_RUNTIME;

/* In the order that they start. The link and the runtime come last, as they begin to call the others. */
static const Module *const MODULES[] = {
    &DATA_DIR_MODULE,     &RELOAD_MODULE,
    &TRIAL_MODULE,        &SETTINGS_MODULE,
    &TENANT_MODULE,       &POLICY_MODULE,
    &AUTH_MODULE,         &PASSWORD_MODULE,
    &USERS_MODULE,        &PASSES_MODULE,
    &ORIGINS_MODULE,      &SPEC_MODULE,
    &QUOTA_MODULE,        &SANDBOX_MODULE,
    &GUEST_MODULE,        &IDLE_MODULE,
    &PRESSURE_MODULE,     &POOL_MODULE,
    &TENANT_CLOSE_MODULE, &VENDORS_MODULE,
    &AGENTS_MODULE,       &PROVIDERS_MODULE,
    &TASKS_MODULE,        &EGRESS_MODULE,
    &TRUST_MODULE,        &SECRETS_MODULE,
    &PREVIEW_LOCK_MODULE, &PRICES_MODULE,
    &USAGE_MODULE,        &TASK_USAGE_MODULE,
    &APP_CONFIG_MODULE,   &APP_DELETE_MODULE,
    &VERIFICATION_MODULE, &GIT_REMOTE_MODULE,
    &WEBHOOKS_MODULE,     &AGENT_SETS_MODULE,
    &LOGINS_MODULE,       &RELEASES_MODULE,
    &DOMAINS_MODULE,      &SNAPSHOTS_MODULE,
    &REPLACE_MODULE,      &ATTEMPTS_MODULE,
    &DISK_USE_MODULE,     &MOUNTS_MODULE,
    &PUSH_MODULE,         &METRICS_MODULE,
    &RETENTION_MODULE,    &LAYERS_MODULE,
    &ENVIRONMENT_MODULE,  &ENVIRONMENT_CHANGE_MODULE,
    &LINK_MODULE,         &RECONCILE_MODULE,
};

bool core_check(GError **error)
{
    runtime = runtime_choose(error);
    if (!runtime || !config_load(error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(MODULES); i++)
        if (MODULES[i]->check && !MODULES[i]->check(error))
            return false;
    return true;
}

bool core_start(GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(MODULES); i++)
        if (MODULES[i]->start && !MODULES[i]->start(error))
            return false;
    return true;
}

typedef struct {
    Call call;
    Call *flush;
    Call *barrier;
    DoneFn *done;
    void *data;
} Settle;

static void settle_free(Call *call)
{
    Settle *settle = (Settle *)call;

    g_clear_pointer(&settle->flush, call_cancel);
    g_clear_pointer(&settle->barrier, call_cancel);
    g_free(settle);
}

static void settle_check(Settle *settle, const GError *error)
{
    if (!error && (settle->flush || settle->barrier))
        return;
    settle->done(settle->data, error);
    settle_free(&settle->call);
}

static void on_flushed(void *data, const GError *error)
{
    ((Settle *)data)->flush = NULL;
    settle_check(data, error);
}

static void on_barrier(void *data, const GError *error)
{
    ((Settle *)data)->barrier = NULL;
    settle_check(data, error);
}

Call *core_settle(DoneFn *done, void *data)
{
    Settle *settle = g_new(Settle, 1);

    *settle = (Settle){.call.cancel = settle_free, .done = done, .data = data};
    settle->flush = sandbox_sync(on_flushed, settle);
    settle->barrier = link_barrier(on_barrier, settle);
    return &settle->call;
}
