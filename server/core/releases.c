#include "core/releases.h"

#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/link.h"
#include "lib/wire.h"

#define RELEASES_KEPT 3
#define RETIRE_RETRY_S 2
#define RETIRE_TRIES 30

typedef struct {
    Sandbox *sandbox;
    int tries;
} Retirement;

Sandbox *release_find(const cJSON *app, const char *id)
{
    Sandbox *sandbox = id ? sandbox_find(app_tenant(app), id, NULL) : NULL;

    return sandbox && sandbox->record.is_release && str_equal(sandbox->record.app_id, app_id(app)) ? sandbox
                                                                                                   : NULL;
}

Sandbox *release_live(const cJSON *app)
{
    return release_find(app, json_string(app, "release_id"));
}

/* The app's row, if this is its live release. */
static cJSON *app_served_by(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    g_autoptr(cJSON) app = record->is_release ? store_find_app(record->tenant, record->app_id, NULL) : NULL;

    return release_live(app) == sandbox ? g_steal_pointer(&app) : NULL;
}

char *release_url(const cJSON *app)
{
    g_autofree char *host = hosts_app_name(&config.hosts, app_id(app));

    return hosts_url(&config.hosts, host);
}

cJSON *releases_list(const cJSON *app, GError **error)
{
    cJSON *list = store_list_releases(app, error);
    g_autofree char *url = release_url(app);
    cJSON *release = NULL;

    cJSON_ArrayForEach (release, list) {
        const Sandbox *sandbox = release_find(app, json_string(release, "id"));
        int64_t created_at = json_int(release, "created_at");

        if (str_equal(json_string(release, "status"), "ready") && (!sandbox || sandbox == release_live(app)))
            json_set(release, "status", cJSON_CreateString(sandbox ? "live" : "removed"));
        json_add_string(release, "url", sandbox && sandbox == release_live(app) ? url : NULL);
        json_set(release, "created_at", NULL);
        json_add_time(release, "created_at", created_at);
    }
    return list;
}

static void expose(Sandbox *sandbox, int64_t port)
{
    cJSON_Delete(sandbox->record.ports);
    sandbox->record.ports = cJSON_CreateArray();
    if (port)
        json_add_int(sandbox->record.ports, NULL, port);
    sandbox_save(sandbox);
}

static void retire_step(void *data, const GError *unused);

static void on_stopped(void *data, const GError *error)
{
    call_after(error ? RETIRE_RETRY_S : 0, retire_step, data);
}

static void retire_step(void *data, const GError *unused)
{
    Retirement *retirement = data;
    Sandbox *sandbox = retirement->sandbox;
    g_autoptr(cJSON) app = app_served_by(sandbox);

    if (!app && sandbox_exists(sandbox)) {
        bool patient = retirement->tries++ < RETIRE_TRIES;

        if (sandbox->holds[HOLD_COMMAND]) {
            call_after(RETIRE_RETRY_S, retire_step, retirement);
            return;
        }
        if (sandbox->record.state != SANDBOX_STOPPED || transition_busy(sandbox)) {
            sandbox_stop(sandbox, patient ? SLEEP_IF_IDLE : SLEEP_ON_REQUEST, "it is not the live release",
                         on_stopped, retirement);
            return;
        }
        if (sandbox->record.ports->child)
            expose(sandbox, 0);
    }
    sandbox_unref(sandbox);
    g_free(retirement);
}

void release_retire(Sandbox *sandbox)
{
    Retirement *retirement = g_new(Retirement, 1);

    *retirement = (Retirement){.sandbox = sandbox_ref(sandbox)};
    call_after(RETIRE_RETRY_S, retire_step, retirement);
}

static void prune(const cJSON *app, const Sandbox *live, const Sandbox *previous)
{
    g_autoptr(GPtrArray) all = sandbox_search(app_tenant(app), &(SandboxFilter){.app_id = app_id(app)}, NULL);
    int kept = previous ? 2 : 1;

    for (size_t i = 0; all && i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];

        if (sandbox->record.is_release && sandbox != live && sandbox != previous && ++kept > RELEASES_KEPT)
            sandbox_delete(sandbox, false, NULL, NULL, NULL);
    }
}

bool release_go_live(const cJSON *app, Sandbox *next, GError **error)
{
    Sandbox *previous = release_live(app) == next ? NULL : release_live(app);

    if (!store_set_live_release(app, next ? next->record.id : NULL, error))
        return false;
    /* The new one first, so that the names are never without an owner. */
    if (next) {
        next->record.always_on = (previous ?: next)->record.always_on;
        expose(next, next->record.web_port);
        prune(app, next, previous);
    }
    if (previous) {
        previous->record.always_on = false;
        sandbox_save(previous);
        release_retire(previous);
    }
    return true;
}

static char *volume_of(const char *app)
{
    return g_strconcat("data-", app, NULL);
}

char *release_data_volume(const SandboxRecord *record)
{
    return record->is_release ? volume_of(record->app_id) : NULL;
}

Call *step_create_release_data(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;
    g_autofree char *name = record->state != SANDBOX_PAUSED ? release_data_volume(record) : NULL;
    g_autoptr(cJSON) app = name ? store_find_app(record->tenant, record->app_id, error) : NULL;

    return app ? runtime->volume_create(name, NULL, json_int(app, "data_mb"), transition_next, transition)
               : NULL;
}

static void on_data_erased(void *batch, int64_t bytes, const GError *error)
{
    batch_done(batch, error);
}

static Call *erase_data(const char *tenant, const char *app, DoneFn *done, void *data)
{
    g_autofree char *name = volume_of(app);
    Batch *batch = batch_new();

    runtime->volume_delete(name, on_data_erased, batch_add(batch));
    return batch_wait(batch, done, data);
}

static void add_to_link(const Sandbox *sandbox, cJSON *message)
{
    g_autoptr(cJSON) app = app_served_by(sandbox);

    if (!app)
        return;

    g_autofree char *own = hosts_app_name(&config.hosts, app_id(app));
    g_autoptr(cJSON) domains = store_list_domains(app, NULL);
    cJSON *site = cJSON_AddObjectToObject(message, "site");
    cJSON *hosts = cJSON_AddArrayToObject(site, "hosts");
    const cJSON *domain = NULL;

    json_add(site, "port", json_copy(sandbox->record.ports->child));
    json_add_string(hosts, NULL, own);
    cJSON_ArrayForEach (domain, domains)
        if (json_bool(domain, "verified"))
            json_add_string(hosts, NULL, json_string(domain, "name"));
}

static void add_to_guest(const Sandbox *sandbox, cJSON *guest_config)
{
    if (!sandbox->record.is_release)
        return;

    g_autoptr(cJSON) app = app_served_by(sandbox);
    json_add_bool(guest_config, "release", true);
    json_add_bool(guest_config, "standby", !app);
    /* Beside the databases, so that an app that serves this folder does not serve those. */
    json_set(json_item(guest_config, "env"), "DATA_DIR", cJSON_CreateString(DATA_MOUNT "/files"));
}

/* Finishes what a restart cut short. */
static void recover(void *data, const GError *unused)
{
    g_autoptr(cJSON) failed = data;
    g_autoptr(GPtrArray) all = sandbox_all();
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, failed)
        if (sandbox_lookup(json_string(row, "id")))
            sandbox_delete(sandbox_lookup(json_string(row, "id")), false, NULL, NULL, NULL);
    for (size_t i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];
        g_autoptr(cJSON) app = app_served_by(sandbox);

        if (app && !sandbox->record.ports->child)
            expose(sandbox, sandbox->record.web_port);
        else if (sandbox->record.is_release)
            release_retire(sandbox);
    }
}

static bool releases_start(GError **error)
{
    static const LinkExtension LINK = {.sandbox = add_to_link};
    cJSON *failed = store_fail_unfinished_releases(error);

    link_extend(&LINK);
    guest_extend_config(add_to_guest);
    app_add_eraser(erase_data);
    return failed && call_later(NULL, recover, failed);
}

const Module RELEASES_MODULE = {.start = releases_start};
