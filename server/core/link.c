#include "core/link.h"

#include "core/gateways.h"
#include "core/lifecycle.h"
#include "core/reconcile.h"
#include "core/tenant.h"
#include "lib/ticket.h"
#include "store/gateways.h"

#define ANSWER_TIMEOUT_S 10
#define GATEWAY_MEMORY_MS (INT64_C(30) * 86400 * 1000)

static GSList *extensions;

/* Calls one member of every extension that has it. */
#define EXTEND(member, ...)                                                                                  \
    for (GSList *item = extensions; item; item = item->next)                                                 \
        if (((const LinkExtension *)item->data)->member)                                                     \
    ((const LinkExtension *)item->data)->member(__VA_ARGS__)

void link_extend(const LinkExtension *extension)
{
    extensions = g_slist_append(extensions, (void *)extension);
}

static bool is_published(const Sandbox *sandbox)
{
    return sandbox && sandbox->record.tenant && sandbox_exists(sandbox);
}

static cJSON *message_about(const char *type, const char *id)
{
    cJSON *message = message_new(type);

    json_add_string(message, "id", id);
    return message;
}

/* A gateway that has lost its link may go on using an address that has changed hands. */
static void add_guest_access(const Sandbox *sandbox, cJSON *message)
{
    const char *address = sandbox->record.address;
    g_autofree char *token = sandbox_guest_token(sandbox);

    if (!runtime->address) {
        json_add_string(message, "guest_token", token);
    } else if (address) {
        g_autofree char *ticket = ticket_for_tunnel(token, address);
        g_autofree char *proof = ticket_proof(token, address);

        json_add_string(message, "guest_token", ticket);
        json_add_string(message, "guest_proof", proof);
    }
}

static cJSON *sandbox_message(const Sandbox *sandbox)
{
    g_autofree char *placeholder = sandbox_placeholder(sandbox);
    cJSON *message = message_about("sandbox", sandbox->record.id);

    json_add_string(message, "tenant", sandbox->record.tenant);
    json_add_string(message, "address", sandbox->record.address);
    json_add_bool(message, "awake", sandbox_is_awake(sandbox));
    json_add(message, "ports", sandbox_exposed_ports(sandbox));
    json_add_bool(message, "private", sandbox->record.private);
    add_guest_access(sandbox, message);
    json_add_string(message, "placeholder", placeholder);
    EXTEND(sandbox, sandbox, message);
    return message;
}

static cJSON *tenant_message(const char *tenant)
{
    cJSON *message = message_about("tenant", tenant);

    EXTEND(tenant, tenant, message);
    return message;
}

static cJSON *ranges_to_json(GStrv ranges)
{
    return cJSON_CreateStringArray((const char *const *)ranges, (int)g_strv_length(ranges));
}

static cJSON *config_message(void)
{
    cJSON *message = message_new("config");

    json_add(message, "hosts", hosts_to_json(&config.hosts));
    json_add_string(message, "api_address", config.api_bind);
    json_add_string(message, "egress_address", engine_egress_address());
    json_add_number(message, "wake_timeout_s", config.wake_timeout_s);
    json_add_bool(message, "console", config.console);
    json_add(message, "private_allow", ranges_to_json(config.reach.opened));
    json_add(message, "closed_ranges", ranges_to_json(config.reach.closed));
    json_add(message, "trusted_proxies", ranges_to_json(config.trusted_proxies));
    EXTEND(config, message);
    return message;
}

static void send_table(Gateway *gateway)
{
    g_autoptr(GPtrArray) tenants = tenant_all();
    g_autoptr(GPtrArray) all = sandbox_all();

    gateways_send(gateway, config_message());
    for (size_t i = 0; i < tenants->len; i++)
        gateways_send(gateway, tenant_message(((const Tenant *)tenants->pdata[i])->id));
    for (size_t i = 0; i < all->len; i++)
        if (is_published(all->pdata[i]))
            gateways_send(gateway, sandbox_message(all->pdata[i]));
    gateways_send(gateway, message_new("synced"));
}

void link_publish_all(void)
{
    send_table(NULL);
}

void link_publish_tenant(const char *tenant)
{
    gateways_send(NULL, tenant_message(tenant));
}

void link_publish_sandbox(const Sandbox *sandbox)
{
    if (sandbox->record.tenant)
        gateways_send(NULL, is_published(sandbox) ? sandbox_message(sandbox)
                                                  : message_about("remove", sandbox->record.id));
}

Call *link_barrier(DoneFn *done, void *data)
{
    return gateways_ask(message_new("ping"), ANSWER_TIMEOUT_S, done, data);
}

Call *link_drain(const Sandbox *sandbox, double wait_s, DoneFn *done, void *data)
{
    cJSON *message = message_about("drain", sandbox->record.id);

    json_add_number(message, "wait_s", wait_s);
    return gateways_ask(message, wait_s + ANSWER_TIMEOUT_S, done, data);
}

/* Any visitor may see the message, so the cause stays in the log and the sandbox's error_message. */
static void send_wake_failed(const char *id, ErrorCode code)
{
    static const struct {
        ErrorCode code;
        const char *reason;
        const char *message;
    } FAILURES[] = {
        {ERROR_NOT_FOUND, "not_found", "There is no such sandbox."},
        {ERROR_CAPACITY, "low_memory", "The host has too little free memory to wake this app."},
        {ERROR_UNAVAILABLE, "unavailable", "The container engine is unavailable."},
        {ERROR_SUSPENDED, "suspended", "This app's account is suspended."},
        {ERROR_QUOTA, "quota_exceeded", "This app's account has as many apps awake as it may."},
        {ERROR_INTERNAL, "start_failed", "The sandbox could not be started."},
    };
    cJSON *message = message_about("wake_failed", id);
    size_t i = 0;

    while (i < G_N_ELEMENTS(FAILURES) - 1 && FAILURES[i].code != code)
        i++;
    json_add_string(message, "reason", FAILURES[i].reason);
    json_add_string(message, "message", FAILURES[i].message);
    gateways_send(NULL, message);
}

static void on_woken(void *data, const GError *error)
{
    g_autoptr(Sandbox) sandbox = data;

    /* Success was published when the state changed. */
    if (error && !sandbox_is_awake(sandbox))
        send_wake_failed(sandbox->record.id, error_code(error));
}

static void on_wake(Gateway *gateway, const cJSON *message)
{
    Sandbox *sandbox = sandbox_lookup(json_string(message, "id"));

    if (!is_published(sandbox))
        send_wake_failed(json_string(message, "id"), ERROR_NOT_FOUND);
    else if (json_bool(message, "lookup") || sandbox_is_awake(sandbox))
        gateways_send(gateway, sandbox_message(sandbox));
    else
        sandbox_wake(sandbox, on_woken, sandbox_ref(sandbox));
}

static void on_report(Gateway *gateway, const cJSON *report)
{
    const cJSON *id = NULL;

    cJSON_ArrayForEach (id, json_item(report, "active")) {
        Sandbox *sandbox = sandbox_lookup(cJSON_GetStringValue(id));

        if (is_published(sandbox) && sandbox->record.state == SANDBOX_RUNNING)
            sandbox_touch(sandbox);
    }

    cJSON *ack = message_new("ack");
    json_add_int(ack, "seq", json_int(report, "seq"));
    gateways_send(gateway, ack);
}

static void on_message(Gateway *gateway, const char *type, const cJSON *message)
{
    Sandbox *sandbox = sandbox_lookup(json_string(message, "id"));

    if (str_equal(type, "wake")) {
        on_wake(gateway, message);
    } else if (str_equal(type, "report")) {
        on_report(gateway, message);
    } else if (!str_equal(type, "unreachable")) {
        EXTEND(message, type, message);
    } else if (is_published(sandbox)) {
        reconcile_soon(sandbox);
    }
}

static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    if (change == SANDBOX_CHANGED)
        link_publish_sandbox(sandbox);
}

static void on_tenant(const char *id)
{
    /* Only a full copy of the table drops a tenant from it. */
    if (tenant_lookup(id))
        link_publish_tenant(id);
    else
        link_publish_all();
}

static bool link_start(GError **error)
{
    static const GatewayHandler HANDLER = {.on_joined = send_table, .on_message = on_message};

    sandbox_observe(on_sandbox);
    tenant_observe(on_tenant);
    return store_forget_gateways(now_ms() - GATEWAY_MEMORY_MS, error) && gateways_listen(&HANDLER, error);
}

const Module LINK_MODULE = {gateways_check, link_start};
