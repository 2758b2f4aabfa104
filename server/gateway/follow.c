#include "gateway/follow.h"

#include "gateway/activity.h"
#include "gateway/budget.h"
#include "gateway/edge.h"
#include "gateway/egress.h"
#include "gateway/ledger.h"
#include "gateway/link.h"
#include "gateway/preview.h"
#include "gateway/sites.h"
#include "lib/log.h"

static void (*on_configured)(void);

static void forget(Sandbox *sandbox)
{
    sandbox_entry_ref(sandbox);
    table_remove(sandbox);
    sites_review(sandbox);
    preview_review(sandbox);
    egress_review(sandbox);
    sandbox_entry_unref(sandbox);
}

static void on_settings(const cJSON *message)
{
    if (table_configure(message))
        on_configured();
    else
        log_error("the control plane sent settings that cannot be used");
}

static void on_sandbox(const cJSON *message)
{
    const char *text = json_string(message, "id");
    Id id;

    if (!text || !id_parse(text, strlen(text), &id))
        return;

    Sandbox *sandbox = table_find(id.text);
    if (!sandbox)
        sandbox = table_add(&id);

    /* An address that was given away while the link was down must not get its old owner's requests. They
     * are held until the copy tells what became of that one. */
    Sandbox *old_owner = table_find_by_address(json_string(message, "address"));
    if (old_owner && old_owner != sandbox) {
        table_drop_address(old_owner);
        preview_review(old_owner);
    }

    bool looked_up = !sandbox->known;
    table_update(sandbox, message);
    if (looked_up || sandbox->awake)
        activity_answered(sandbox);
    sites_review(sandbox);
    preview_review(sandbox);
    egress_review(sandbox);
}

static void on_remove(const cJSON *message)
{
    Sandbox *sandbox = table_find(json_string(message, "id"));

    if (sandbox)
        forget(sandbox);
}

static void on_synced(const cJSON *message)
{
    g_autoptr(GList) all = g_hash_table_get_values(table.sandboxes);

    for (GList *link = all; link; link = link->next) {
        Sandbox *sandbox = link->data;

        if (sandbox->known && sandbox->copy != table.copy)
            forget(sandbox);
    }
    table_drop_old_tenants();
    table.synced = true;
    edge_release();
    egress_release();
    ledger_repeat();
}

static void on_wake_failed(const cJSON *message)
{
    Sandbox *sandbox = table_find(json_string(message, "id"));

    if (!sandbox)
        return;
    activity_answered(sandbox);
    preview_fail_wake(sandbox, json_string(message, "reason"), json_string(message, "message"));
}

static void on_drain(const cJSON *message)
{
    activity_drain(table_find(json_string(message, "id")), message);
}

static void on_ping(const cJSON *message)
{
    g_autoptr(cJSON) pong = link_message("pong");

    json_add(pong, "ref", json_copy(json_item(message, "ref")));
    link_send(pong);
}

static void on_ack(const cJSON *message)
{
    activity_acknowledge(json_int(message, "seq"));
}

static void on_message(const cJSON *message)
{
    static const struct {
        const char *type;
        void (*apply)(const cJSON *message);
    } TYPES[] = {
        {"config", on_settings},
        {"sandbox", on_sandbox},
        {"remove", on_remove},
        {"tenant", table_set_tenant},
        {"synced", on_synced},
        {"wake_failed", on_wake_failed},
        {"drain", on_drain},
        {"ping", on_ping},
        {"ack", on_ack},
        {"usage_ack", ledger_acknowledge},
        {"gateways", budget_note_gateways},
        {"claims", budget_note_claims},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (str_equal(json_string(message, "type"), TYPES[i].type))
            TYPES[i].apply(message);
}

void follow_start(const char *data_dir, void (*on_config)(void))
{
    on_configured = on_config;
    table_init();
    ledger_open(data_dir);
    link_start(data_dir, activity_repeat, on_message);
}
