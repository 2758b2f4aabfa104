#include "gateway/table.h"

#include "gateway/link.h"
#include "lib/wire.h"

#define DEFAULT_WAKE_TIMEOUT_S 120

Table table;

void table_init(void)
{
    table.wake_timeout_s = DEFAULT_WAKE_TIMEOUT_S;
    table.sandboxes = g_hash_table_new(g_str_hash, g_str_equal);
    table.addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    table.tenants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
}

static void set_ranges(GStrv *owned, const cJSON *list)
{
    g_autoptr(GStrvBuilder) ranges = g_strv_builder_new();
    const cJSON *range = NULL;

    cJSON_ArrayForEach (range, list)
        if (cJSON_IsString(range))
            g_strv_builder_add(ranges, range->valuestring);
    g_strfreev(*owned);
    *owned = g_strv_builder_end(ranges);
}

bool table_configure(const cJSON *message)
{
    const char *api_address = json_string(message, "api_address");

    if (!api_address || !address_parse(api_address, &table.api_address, NULL) ||
        !hosts_from_json(json_item(message, "hosts"), &table.hosts))
        return false;
    link_locate(&table.api_address);
    set_ranges(&table.reach.opened, json_item(message, "private_allow"));
    set_ranges(&table.reach.closed, json_item(message, "closed_ranges"));
    set_ranges(&table.trusted_proxies, json_item(message, "trusted_proxies"));
    g_free(table.console_url);
    table.console_url = hosts_url(&table.hosts, table.hosts.console);
    table.console = !cJSON_IsFalse(json_item(message, "console"));
    str_set(&table.egress_address, json_string(message, "egress_address"));
    if (json_number(message, "wake_timeout_s") > 0)
        table.wake_timeout_s = json_number(message, "wake_timeout_s");
    cJSON_Delete(table.access);
    table.access = json_copy(json_item(message, "access"));
    g_clear_pointer(&table.authority, authority_free);
    table.authority = authority_load(json_string(message, "authority") ?: "", NULL);
    cJSON_Delete(table.prices);
    table.prices = json_copy(json_item(message, "prices"));
    table.configured = true;
    table.copy++;
    return true;
}

Sandbox *table_find(const char *id)
{
    return id ? g_hash_table_lookup(table.sandboxes, id) : NULL;
}

Sandbox *table_find_by_address(const char *ip)
{
    return ip ? g_hash_table_lookup(table.addresses, ip) : NULL;
}

static void port_free(void *data)
{
    relay_pool_clear(&((Port *)data)->pool);
    g_free(data);
}

Sandbox *table_add(const Id *id)
{
    Sandbox *sandbox = g_rc_box_new0(Sandbox);

    sandbox->id = *id;
    sandbox->exposed = g_array_new(false, false, sizeof(int));
    g_hash_table_insert(table.sandboxes, sandbox->id.text, sandbox);
    return sandbox;
}

static void set_address(Sandbox *sandbox, const char *ip)
{
    if (str_equal(sandbox->address, ip))
        return;
    if (table_find_by_address(sandbox->address) == sandbox)
        g_hash_table_remove(table.addresses, sandbox->address);
    str_set(&sandbox->address, ip);
    if (ip)
        g_hash_table_insert(table.addresses, g_strdup(ip), sandbox);
    sandbox_entry_close_idle(sandbox);
}

void table_update(Sandbox *sandbox, const cJSON *message)
{
    const char *ip = json_string(message, "address");
    const cJSON *port = NULL;

    sandbox->known = true;
    cJSON_Delete(sandbox->message);
    sandbox->message = json_copy(message);
    sandbox->copy = table.copy;
    set_address(sandbox, ip && address_from_ip(ip, 0, &(Address){0}) ? ip : NULL);
    sandbox->tenant = g_intern_string(json_string(message, "tenant"));
    str_set(&sandbox->guest_token, json_string(message, "guest_token"));
    str_set(&sandbox->placeholder, json_string(message, "placeholder"));
    sandbox->awake = json_bool(message, "awake") && sandbox->address;
    sandbox->is_private = json_bool(message, "private");
    cJSON_Delete(sandbox->access);
    sandbox->access = json_copy(json_item(message, "access"));
    g_array_set_size(sandbox->exposed, 0);
    cJSON_ArrayForEach (port, json_item(message, "ports"))
        if (port->valueint != GUEST_PORT)
            g_array_append_val(sandbox->exposed, port->valueint);
}

void table_drop_address(Sandbox *sandbox)
{
    sandbox->awake = false;
    set_address(sandbox, NULL);
}

void table_remove(Sandbox *sandbox)
{
    if (sandbox->removed)
        return;
    sandbox->removed = true;
    table_drop_address(sandbox);
    g_hash_table_remove(table.sandboxes, sandbox->id.text);
    sandbox_entry_unref(sandbox);
}

void table_set_tenant(const cJSON *message)
{
    const char *id = json_string(message, "id");

    if (!id)
        return;

    cJSON *tenant = json_copy(message);
    json_set(tenant, "copy", cJSON_CreateNumber(table.copy));
    g_hash_table_insert(table.tenants, g_strdup(id), tenant);
}

static gboolean tenant_is_old(void *id, void *tenant, void *unused)
{
    return json_int(tenant, "copy") != table.copy;
}

void table_drop_old_tenants(void)
{
    g_hash_table_foreach_remove(table.tenants, tenant_is_old, NULL);
}

cJSON *table_tenant(const char *id)
{
    return id ? g_hash_table_lookup(table.tenants, id) : NULL;
}

const cJSON *table_provider(const Sandbox *sandbox, const char *agent)
{
    return json_item(json_item(table_tenant(sandbox->tenant), "providers"), agent);
}

bool table_allows_address(const Address *address)
{
    return reach_allows_url(address, &table.reach);
}

Sandbox *sandbox_entry_ref(Sandbox *sandbox)
{
    return g_rc_box_acquire(sandbox);
}

static void sandbox_entry_clear(void *data)
{
    Sandbox *sandbox = data;

    g_free(sandbox->guest_token);
    g_free(sandbox->placeholder);
    cJSON_Delete(sandbox->access);
    cJSON_Delete(sandbox->message);
    g_array_unref(sandbox->exposed);
    g_clear_pointer(&sandbox->ports, g_hash_table_unref);
}

void sandbox_entry_unref(Sandbox *sandbox)
{
    g_rc_box_release_full(sandbox, sandbox_entry_clear);
}

bool sandbox_entry_exposes(const Sandbox *sandbox, int port)
{
    for (guint i = 0; i < sandbox->exposed->len; i++)
        if (g_array_index(sandbox->exposed, int, i) == port)
            return true;
    return false;
}

const char *sandbox_entry_proof(const Sandbox *sandbox)
{
    return json_string(sandbox->message, "guest_proof");
}

char *sandbox_entry_tunnel_request(const Sandbox *sandbox, const char *to)
{
    return g_strdup_printf("GET /tunnel/%s HTTP/1.1\r\nHost: guest\r\nAuthorization: Bearer %s\r\n"
                           "Connection: Upgrade\r\nUpgrade: tcp\r\n\r\n",
                           to, sandbox->guest_token ?: "");
}

Port *sandbox_entry_port(Sandbox *sandbox, int number)
{
    if (!sandbox->ports)
        sandbox->ports = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, port_free);

    Port *port = g_hash_table_lookup(sandbox->ports, &number);
    if (!port) {
        port = g_new0(Port, 1);
        port->number = number;
        port->loopback = true;
        g_snprintf(port->host, sizeof port->host, "localhost:%d", number);
        g_hash_table_insert(sandbox->ports, &port->number, port);
    }
    return port;
}

static void close_idle(void *number, void *port, void *unused)
{
    relay_pool_clear(&((Port *)port)->pool);
    ((Port *)port)->loopback = true;
}

void sandbox_entry_close_idle(Sandbox *sandbox)
{
    if (sandbox->ports)
        g_hash_table_foreach(sandbox->ports, close_idle, NULL);
}
