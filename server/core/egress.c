#include "core/egress.h"

#include "core/events.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/link.h"
#include "core/policy.h"
#include "core/reconcile.h"
#include "core/spec.h"
#include "core/transition.h"
#include "lib/host_pattern.h"
#include "store/refusals.h"

#include <string.h>

#define CAP "max_egress_mode"
#define MAX_ALLOWED_HOSTS 500
#define TIGHTEN_RETRY_S 5
#define PATIENT_ROUNDS 6

static Call *tightening;

EgressMode egress_cap(const char *tenant)
{
    return tenant ? (EgressMode)str_index(EGRESS_MODES, cJSON_GetStringValue(policy_get(tenant, CAP)))
                  : EGRESS_PUBLIC;
}

bool egress_apply(SandboxRecord *record, const cJSON *egress, GError **error)
{
    int cap = (int)egress_cap(record->tenant);
    int mode = MAX((int)record->egress, cap);
    bool keeps = record->egress_allow && !cJSON_IsArray(json_item(egress, "allow"));
    g_autoptr(cJSON) hosts = keeps ? json_copy(record->egress_allow) : cJSON_CreateArray();

    if (!json_check_keys(egress, (const char *[]){"mode", "allow", "add", NULL}, error) ||
        !json_read_choice(egress, "mode", EGRESS_MODES, &mode, error) ||
        !host_patterns_read(egress, "allow", MAX_ALLOWED_HOSTS, hosts, error) ||
        !host_patterns_read(egress, "add", MAX_ALLOWED_HOSTS, hosts, error))
        return false;
    if (mode < cap)
        return FAIL(error, ERROR_FORBIDDEN, "the operator allows this tenant no mode more open than '%s'",
                    EGRESS_MODES[cap]);
    record->egress = mode;
    cJSON_Delete(record->egress_allow);
    record->egress_allow = hosts->child ? g_steal_pointer(&hosts) : NULL;
    return true;
}

cJSON *egress_to_json(const SandboxRecord *record)
{
    cJSON *egress = cJSON_CreateObject();

    json_add_string(egress, "mode", EGRESS_MODES[record->egress]);
    json_add(egress, "allow", json_copy(record->egress_allow) ?: cJSON_CreateArray());
    return egress;
}

void egress_add_proxy_env(cJSON *env)
{
    const char *address = engine_egress_address() ?: "";
    g_autofree char *url = g_strconcat("http://", address, NULL);
    g_autofree char *direct =
        g_strdup_printf("localhost,127.0.0.1,::1,0.0.0.0,%.*s", (int)strcspn(address, ":"), address);
    /* curl reads only http_proxy in lower case, and other programs only the upper. */
    const char *const variables[][2] = {
        {"HTTP_PROXY", url},  {"http_proxy", url},  {"HTTPS_PROXY", url},        {"https_proxy", url},
        {"NO_PROXY", direct}, {"no_proxy", direct}, {"NODE_USE_ENV_PROXY", "1"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (!json_item(env, variables[i][0]))
            json_add_string(env, variables[i][0], variables[i][1]);
}

static void add_to_guest(const Sandbox *sandbox, cJSON *guest_config)
{
    if (sandbox->record.egress != EGRESS_PUBLIC)
        egress_add_proxy_env(json_item(guest_config, "env"));
}

static void add_to_link(const Sandbox *sandbox, cJSON *message)
{
    json_add(message, "egress", egress_to_json(&sandbox->record));
}

static bool is_too_open(const Sandbox *sandbox)
{
    return sandbox_exists(sandbox) && sandbox->record.egress < (int64_t)egress_cap(sandbox->record.tenant);
}

/* Looks again until none is left, since an update fails while the engine is away. `data` counts the rounds.
 */
static void on_tighten_due(void *data, const GError *unused)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    int round = GPOINTER_TO_INT(data);

    tightening = NULL;
    cJSON_AddObjectToObject(fields, "egress");
    for (unsigned i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];

        if (!is_too_open(sandbox))
            continue;
        /* A guest that is slow to answer could keep the update waiting behind others for ever. */
        if (round >= PATIENT_ROUNDS && sandbox->record.state == SANDBOX_RUNNING && transition_busy(sandbox))
            sandbox_stop(sandbox, SLEEP_BY_FORCE, "its egress mode could not be changed", NULL, NULL);
        sandbox_update(sandbox, fields, NULL, NULL);
        tightening = tightening ?: call_after(TIGHTEN_RETRY_S, on_tighten_due, GINT_TO_POINTER(round + 1));
    }
}

static void tighten_soon(void)
{
    g_clear_pointer(&tightening, call_cancel);
    tightening = call_later(NULL, on_tighten_due, NULL);
}

static void on_tenant(const char *tenant)
{
    tighten_soon();
}

static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    if (change == SANDBOX_CHANGED && !tightening && is_too_open(sandbox))
        tighten_soon();
}

static bool is_allowed_since(const Sandbox *sandbox, const cJSON *row)
{
    const SandboxRecord *record = &sandbox->record;

    return str_equal(json_string(row, "reason"), "not_allowed") &&
           (record->egress == EGRESS_PUBLIC ||
            (record->egress == EGRESS_ALLOWLIST &&
             host_matches(record->egress_allow, json_string(row, "host"))));
}

cJSON *egress_refusals(const Sandbox *sandbox, GError **error)
{
    g_autoptr(cJSON) rows = store_list_refusals(sandbox->record.tenant, sandbox->record.id, error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows) {
        if (is_allowed_since(sandbox, row))
            continue;

        cJSON *json = cJSON_CreateObject();
        json_add_string(json, "host", json_string(row, "host"));
        json_add_int(json, "port", json_int(row, "port"));
        json_add_string(json, "reason", json_string(row, "reason"));
        json_add_int(json, "count", json_int(row, "count"));
        json_add_time(json, "first_at", json_int(row, "first_at"));
        json_add_time(json, "last_at", json_int(row, "last_at"));
        json_add(list, NULL, json);
    }
    return list;
}

bool egress_clear_refusals(const Sandbox *sandbox, GError **error)
{
    return store_clear_refusals(sandbox->record.tenant, sandbox->record.id, error);
}

static bool note_refusals(const Sandbox *sandbox, const cJSON *refusals, cJSON *fresh, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    const cJSON *refusal = NULL;

    cJSON_ArrayForEach (refusal, refusals) {
        bool is_new = false;

        if (!txn || !store_note_refusal(sandbox->record.tenant, sandbox->record.id, refusal, &is_new, error))
            return false;
        if (is_new)
            json_add(fresh, NULL, json_copy(refusal));
    }
    return txn && txn_commit(txn, error);
}

static void on_link_message(const char *type, const cJSON *message)
{
    const Sandbox *sandbox = sandbox_lookup(json_string(message, "id"));

    if (!str_equal(type, "refused") || !sandbox || !sandbox->record.tenant)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) payload = cJSON_CreateObject();
    cJSON *fresh = cJSON_AddArrayToObject(payload, "refusals");

    if (!note_refusals(sandbox, json_item(message, "refusals"), fresh, &error))
        log_error("refusals not stored", "sandbox", sandbox->record.id, "error", error->message);
    else if (fresh->child)
        events_emit(&(Event){.tenant = sandbox->record.tenant,
                             .type = "egress.refused",
                             .severity = "warning",
                             .message = "the sandbox was refused a host",
                             .sandbox_id = sandbox->record.id,
                             .payload = payload});
}

static bool check_cap(const cJSON *value, GError **error)
{
    return str_index(EGRESS_MODES, cJSON_GetStringValue(value)) >= 0 ||
           FAIL(error, ERROR_INVALID, "'" CAP "' must be public, allowlist or none");
}

static bool egress_check(GError **error)
{
    policy_define((Setting){CAP, SETTING_STRING, 0, 16, check_cap}, cJSON_CreateString("public"),
                  cJSON_CreateString("public"));
    return true;
}

static bool egress_start(GError **error)
{
    static const LinkExtension LINK = {.sandbox = add_to_link, .message = on_link_message};

    link_extend(&LINK);
    guest_extend_config(add_to_guest);
    tenant_observe(on_tenant);
    sandbox_observe(on_sandbox);
    tighten_soon();
    return true;
}

const Module EGRESS_MODULE = {egress_check, egress_start};
