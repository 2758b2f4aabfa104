#include "runtime/instances.h"

#include "runtime/firewall.h"

static GHashTable *by_id;
static GHashTable *taken_ips;
static uint32_t last_allocated;

static void set_ip(Instance *instance, uint32_t ip)
{
    if (instance->ip) {
        g_hash_table_remove(taken_ips, GUINT_TO_POINTER(instance->ip));
        firewall_close(instance->ip);
    }
    if (ip)
        g_hash_table_add(taken_ips, GUINT_TO_POINTER(ip));
    instance->ip = ip;
    ip_format(ip, instance->ip_text);
}

static void instance_free(void *data)
{
    Instance *instance = data;

    set_ip(instance, 0);
    g_free(instance->container_id);
    g_free(instance);
}

static GHashTable *table(void)
{
    if (!by_id) {
        by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, instance_free);
        taken_ips = g_hash_table_new(NULL, NULL);
        last_allocated = g_random_int();
    }
    return by_id;
}

Instance *instance_find(const char *id)
{
    return g_hash_table_lookup(table(), id);
}

GPtrArray *instances_list(void)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, table());
    for (void *instance; g_hash_table_iter_next(&iterator, NULL, &instance);)
        g_ptr_array_add(list, instance);
    return list;
}

static Instance *find_or_add(const char *id)
{
    Instance *instance = instance_find(id);

    if (!instance) {
        instance = g_new0(Instance, 1);
        g_strlcpy(instance->id.text, id, sizeof instance->id.text);
        g_hash_table_insert(by_id, instance->id.text, instance);
    }
    return instance;
}

static void drop_if_unused(Instance *instance)
{
    if (!instance->attached && !instance->container_id)
        g_hash_table_remove(by_id, instance->id.text);
}

/* True if the instance has a usable address afterwards: the one it had, or else this one. */
static bool keep_or_take(Instance *instance, const char *address)
{
    uint32_t ip = 0;

    if (subnet_is_usable(docker.subnet, instance->ip))
        return true;
    if (!ip_parse(address, &ip) || !subnet_is_usable(docker.subnet, ip) ||
        g_hash_table_contains(taken_ips, GUINT_TO_POINTER(ip)))
        return false;
    set_ip(instance, ip);
    return true;
}

const char *instance_attach(const char *id, const char *preferred, EgressMode egress, GError **error)
{
    Instance *instance = find_or_add(id);

    if (!keep_or_take(instance, preferred)) {
        /* Going round lets an address's old connections expire before its next owner comes. */
        uint32_t ip = subnet_allocate(docker.subnet, taken_ips, last_allocated);

        if (!ip) {
            drop_if_unused(instance);
            return FAIL_NULL(error, ERROR_CAPACITY, "the sandboxes' network has no free address");
        }
        set_ip(instance, last_allocated = ip);
    }
    instance->attached = true;
    firewall_open(instance->ip, egress);
    return instance->ip_text;
}

void instance_detach(const char *id)
{
    Instance *instance = instance_find(id);

    if (!instance || !instance->attached)
        return;
    instance->attached = false;
    firewall_close(instance->ip);
    drop_if_unused(instance);
}

bool instance_set_egress(const char *id, EgressMode egress, GError **error)
{
    const Instance *instance = instance_find(id);

    if (!instance || !instance->attached)
        return FAIL(error, ERROR_CONFLICT, "the sandbox has no address");
    firewall_open(instance->ip, egress);
    return true;
}

Instance *instance_set_container(const char *id, const char *container_id, const char *address)
{
    Instance *instance = find_or_add(id);

    str_set(&instance->container_id, container_id);
    if (!instance->attached)
        keep_or_take(instance, address);
    return instance;
}

void instance_forget_container(const char *id)
{
    Instance *instance = instance_find(id);

    if (!instance)
        return;
    g_clear_pointer(&instance->container_id, g_free);
    instance->running = false;
    drop_if_unused(instance);
}

InstanceState instance_state_parse(const char *status)
{
    if (str_equal(status, "running"))
        return INSTANCE_RUNNING;
    return str_equal(status, "paused") ? INSTANCE_PAUSED : INSTANCE_STOPPED;
}
