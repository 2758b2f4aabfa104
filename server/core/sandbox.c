#include "core/sandbox.h"

#include "core/events.h"

/* After a crash, a sandbox in use looks at most this much older than it is. */
#define ACTIVITY_SAVE_MS 30000

struct Hold {
    Sandbox *sandbox;
    HoldKind kind;
};

static GHashTable *by_id;
static GHashTable *unsaved; /* the ids of those whose rows are behind */
static GSList *observers;

static void sandbox_clear(void *data)
{
    Sandbox *sandbox = data;

    g_clear_pointer(&sandbox->guest_watch, call_cancel);
    g_clear_pointer(&sandbox->recheck, call_cancel);
    cJSON_Delete(sandbox->guest_status);
    sandbox_record_clear(&sandbox->record);
}

Sandbox *sandbox_ref(Sandbox *sandbox)
{
    return g_rc_box_acquire(sandbox);
}

void sandbox_unref(Sandbox *sandbox)
{
    g_rc_box_release_full(sandbox, sandbox_clear);
}

Sandbox *sandbox_lookup(const char *id)
{
    return id ? g_hash_table_lookup(by_id, id) : NULL;
}

Sandbox *sandbox_find(const char *tenant, const char *id, GError **error)
{
    Id parsed;
    Sandbox *sandbox = id_parse(id, strlen(id), &parsed) ? sandbox_lookup(parsed.text) : NULL;

    g_assert(tenant);
    if (!sandbox || !sandbox_exists(sandbox) || !str_equal(sandbox->record.tenant, tenant))
        return FAIL_NULL(error, ERROR_NOT_FOUND, "sandbox '%.64s' not found", id);
    return sandbox;
}

static GPtrArray *list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_unref);
}

GPtrArray *sandbox_search(const char *tenant, const SandboxFilter *filter, GError **error)
{
    g_autoptr(cJSON) rows = store_find_sandboxes(tenant, filter, error);
    const cJSON *row = NULL;

    if (!rows)
        return NULL;

    GPtrArray *list = list_new();
    cJSON_ArrayForEach (row, rows)
        g_ptr_array_add(list, sandbox_ref(sandbox_lookup(json_string(row, "id"))));
    return list;
}

GPtrArray *sandbox_all(void)
{
    GPtrArray *list = list_new();
    GHashTableIter entries;
    void *sandbox = NULL;

    g_hash_table_iter_init(&entries, by_id);
    while (g_hash_table_iter_next(&entries, NULL, &sandbox))
        g_ptr_array_add(list, sandbox_ref(sandbox));
    return list;
}

int sandbox_count_live(void)
{
    GHashTableIter entries;
    Sandbox *sandbox = NULL;
    int count = 0;

    g_hash_table_iter_init(&entries, by_id);
    while (g_hash_table_iter_next(&entries, NULL, (void **)&sandbox))
        count += sandbox->record.state == SANDBOX_RUNNING || sandbox->record.state == SANDBOX_PAUSED;
    return count;
}

bool sandbox_exists(const Sandbox *sandbox)
{
    return sandbox->record.state < SANDBOX_DELETING;
}

bool sandbox_is_awake(const Sandbox *sandbox)
{
    return sandbox->record.state == SANDBOX_RUNNING && !sandbox->draining;
}

Limits sandbox_limits(const SandboxRecord *record)
{
    return (Limits){.cpus = record->cpus, .memory_mb = record->memory_mb, .disk_mb = record->disk_mb};
}

cJSON *sandbox_exposed_ports(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    cJSON *ports = json_copy(record->ports);
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, ports)
        if (port->valueint == record->web_port)
            return ports;
    if (record->expose_web_port && record->web_port)
        json_add_int(ports, NULL, record->web_port);
    return ports;
}

int sandbox_main_port(const Sandbox *sandbox)
{
    g_autoptr(cJSON) ports = sandbox_exposed_ports(sandbox);
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, ports)
        if (port->valueint == sandbox->record.web_port)
            return port->valueint;
    return ports->child ? ports->child->valueint : 0;
}

char *sandbox_guest_token(const Sandbox *sandbox)
{
    return key_derive_token(&secrets_key, "guest", sandbox->record.nonce);
}

char *sandbox_placeholder(const Sandbox *sandbox)
{
    g_autofree char *token = key_derive_token(&secrets_key, "placeholder", sandbox->record.nonce);

    return g_strconcat("placeholder-", token, NULL);
}

static bool write_through(const Sandbox *sandbox)
{
    g_autoptr(GError) error = NULL;

    /* A reference may outlive the row, and its id may be in use again. */
    if (sandbox_lookup(sandbox->record.id) == sandbox && !store_save_sandbox(&sandbox->record, &error))
        log_error("sandbox not stored", "sandbox", sandbox->record.id, "error", error->message);
    return !error;
}

Call *sandbox_sync(DoneFn *done, void *data)
{
    GError *error = NULL;
    GHashTableIter ids;

    g_hash_table_iter_init(&ids, unsaved);
    for (void *id; g_hash_table_iter_next(&ids, &id, NULL); g_hash_table_iter_remove(&ids))
        if (sandbox_lookup(id) && !store_save_sandbox(&sandbox_lookup(id)->record, &error))
            return call_later(error, done, data);
    return store_sync(done, data);
}

void sandbox_touch(Sandbox *sandbox)
{
    int64_t previous = sandbox->record.last_active_at;

    sandbox->record.last_active_at = now_ms();
    if (previous / ACTIVITY_SAVE_MS != sandbox->record.last_active_at / ACTIVITY_SAVE_MS)
        write_through(sandbox);
}

Hold *sandbox_hold(Sandbox *sandbox, HoldKind kind)
{
    Hold *hold = g_new(Hold, 1);

    *hold = (Hold){.sandbox = sandbox_ref(sandbox), .kind = kind};
    sandbox->holds[kind]++;
    return hold;
}

void hold_release(Hold *hold)
{
    hold->sandbox->holds[hold->kind]--;
    sandbox_touch(hold->sandbox);
    sandbox_unref(hold->sandbox);
    g_free(hold);
}

void sandbox_observe(SandboxObserver *observer)
{
    observers = g_slist_append(observers, observer);
}

void sandbox_notify(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    g_autoptr(Sandbox) held = sandbox_ref(sandbox);

    for (GSList *observer = observers; observer; observer = observer->next)
        ((SandboxObserver *)observer->data)(held, change, reason);
}

void sandbox_announce(const Sandbox *sandbox, const char *type, const char *severity, const char *message)
{
    log_info(type, "sandbox", sandbox->record.id, "tenant", sandbox->record.tenant, "detail", message);
    events_emit(&(Event){.tenant = sandbox->record.tenant,
                         .type = type,
                         .severity = severity,
                         .message = message,
                         .sandbox_id = sandbox->record.id});
}

static void add_to_table(SandboxRecord *record)
{
    Sandbox *sandbox = g_rc_box_new0(Sandbox);

    sandbox->record = sandbox_record_steal(record);
    sandbox->applied_limits = sandbox_limits(&sandbox->record);
    sandbox->applied_egress = (EgressMode)sandbox->record.egress;
    g_hash_table_insert(by_id, g_strdup(sandbox->record.id), sandbox);
}

Sandbox *sandbox_put(SandboxRecord *record, GError **error)
{
    const char *id = record->id;
    Sandbox *sandbox = sandbox_lookup(id);

    record->updated_at = now_ms();
    if (!store_save_sandbox(record, error))
        return NULL;
    if (sandbox) {
        sandbox_record_clear(&sandbox->record);
        sandbox->record = sandbox_record_steal(record);
    } else {
        add_to_table(record);
        sandbox = sandbox_lookup(id);
    }
    sandbox_notify(sandbox, SANDBOX_CHANGED, NULL);
    return sandbox;
}

void sandbox_save(Sandbox *sandbox)
{
    sandbox->record.updated_at = now_ms();
    /* Observers first: the gateway need not wait for the database. */
    sandbox_notify(sandbox, SANDBOX_CHANGED, NULL);
    if (!write_through(sandbox))
        g_hash_table_add(unsaved, g_strdup(sandbox->record.id));
}

bool sandbox_forget(Sandbox *sandbox, GError **error)
{
    g_autoptr(Sandbox) held = sandbox_ref(sandbox);

    if (!store_delete_sandbox(held->record.id, error))
        return false;
    g_hash_table_remove(by_id, held->record.id);
    sandbox_notify(held, SANDBOX_FORGOTTEN, NULL);
    return true;
}

static bool sandbox_start(GError **error)
{
    by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sandbox_unref);
    unsaved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return store_load_sandboxes(add_to_table, error);
}

const Module SANDBOX_MODULE = {.start = sandbox_start};
