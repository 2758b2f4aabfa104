#include "core/secrets.h"

#include "core/egress.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/link.h"
#include "core/trust.h"
#include "lib/host_pattern.h"
#include "lib/wire.h"
#include "store/secrets.h"

#include <string.h>

#define MAX_SECRETS 50
#define MAX_NAME_BYTES 128
/* A shorter one would be masked wherever it occurs by chance. */
#define MIN_VALUE_BYTES 8
#define MAX_VALUE_BYTES (8 * KIB)
/* Every gateway is sent all of a sandbox's secrets whenever it changes. */
#define MAX_STORED_BYTES (48 * KIB)
#define MAX_BOUND_BYTES (192 * KIB)
#define PLACEHOLDER_CHARACTERS 32

typedef struct {
    int pending;
    Waiters caller;
} Publishing;

static GSList *extensions;

void secrets_extend(void (*list)(const Sandbox *sandbox, cJSON *bindings))
{
    extensions = g_slist_append(extensions, list);
}

bool secret_check_value(const char *value, GError **error)
{
    size_t length = strlen(value);

    if (length >= MIN_VALUE_BYTES && length <= MAX_VALUE_BYTES &&
        g_regex_match_simple("^[!-~][ -~]*[!-~]\\z", value, 0, 0))
        return true;
    return FAIL(error, ERROR_INVALID,
                "a secret that is bound to hosts must be %d to %zu printable ASCII characters on one line",
                MIN_VALUE_BYTES, MAX_VALUE_BYTES);
}

char *secret_placeholder(const Sandbox *sandbox, const char *name)
{
    g_autofree char *subject = g_strconcat(sandbox->record.nonce, " ", name, NULL);
    g_autofree char *token = key_derive_token(&secrets_key, "secret placeholder", subject);

    return g_strdup_printf(SECRET_PLACEHOLDER_PREFIX "%.*s", PLACEHOLDER_CHARACTERS, token);
}

void secrets_add_proxy_env(cJSON *env)
{
    egress_add_proxy_env(env);
    trust_add_env(env);
}

void secrets_bind(cJSON *bindings, const Sandbox *sandbox, const Binding *binding)
{
    g_autofree char *placeholder = secret_placeholder(sandbox, binding->name);
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "placeholder", placeholder);
    json_add_string(json, "value", binding->value);
    json_add(json, "hosts", json_copy(binding->hosts));
    json_add_string(json, "path", binding->path);
    json_add_bool(json, "in_env", binding->in_env);
    json_add_bool(json, "allow_http", binding->allow_http);
    json_add_bool(json, "allow_url", binding->allow_url);
    json_set(bindings, binding->name, json);
}

/* The hosts are part of it, so a value opens for no others than it was stored with. */
static char *seal_context(const char *tenant, const cJSON *row)
{
    g_autofree char *hosts = json_print(json_item(row, "hosts"));

    return g_strdup_printf("secret/%s/%s/%s", tenant, json_string(row, "name"), hosts);
}

static void bind_stored(cJSON *bindings, const Sandbox *sandbox, const char *sandbox_id)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) rows = store_list_secrets(sandbox->record.tenant, sandbox_id, &error);
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows) {
        g_autofree char *context = seal_context(sandbox->record.tenant, row);
        g_autofree char *value =
            key_open(&secrets_key, context, json_string(row, "sealed_value"), error ? NULL : &error);

        if (value)
            secrets_bind(bindings, sandbox,
                         &(Binding){.name = json_string(row, "name"),
                                    .value = value,
                                    .hosts = json_item(row, "hosts"),
                                    .in_env = true,
                                    .allow_http = json_bool(row, "allow_http"),
                                    .allow_url = json_bool(row, "allow_url")});
    }
    if (error)
        log_error("secrets not delivered", "sandbox", sandbox->record.id, "error", error->message);
}

static size_t printed_size(const cJSON *json)
{
    g_autofree char *text = json_print(json);

    return strlen(text);
}

static void drop_excess(cJSON *bindings, const Sandbox *sandbox)
{
    size_t bytes = 0;

    for (cJSON *binding = bindings->child, *next; binding; binding = next) {
        next = binding->next;
        bytes += printed_size(binding);
        if (bytes <= MAX_BOUND_BYTES)
            continue;
        log_warn("too many secrets to bind", "sandbox", sandbox->record.id, "left_out", binding->string);
        cJSON_Delete(cJSON_DetachItemViaPointer(bindings, binding));
    }
}

static cJSON *bindings_of(const Sandbox *sandbox)
{
    cJSON *bindings = cJSON_CreateObject();

    if (!sandbox->record.tenant)
        return bindings;
    bind_stored(bindings, sandbox, NULL);
    for (GSList *item = extensions; item; item = item->next)
        ((void (*)(const Sandbox *, cJSON *))item->data)(sandbox, bindings);
    bind_stored(bindings, sandbox, sandbox->record.id);
    drop_excess(bindings, sandbox);
    return bindings;
}

static void add_to_link(const Sandbox *sandbox, cJSON *message)
{
    json_add(message, "secrets", bindings_of(sandbox));
}

static void add_to_guest(const Sandbox *sandbox, cJSON *guest_config)
{
    g_autoptr(cJSON) bindings = bindings_of(sandbox);
    cJSON *env = json_item(guest_config, "env");
    const cJSON *binding = NULL;

    cJSON_ArrayForEach (binding, bindings) {
        if (json_bool(binding, "in_env")) {
            json_set(env, binding->string, json_copy(json_item(binding, "placeholder")));
            secrets_add_proxy_env(env);
        }
    }
}

static void on_part_done(void *data, const GError *unused)
{
    Publishing *publishing = data;

    /* A gateway or guest that missed it gets it when it is next spoken to. */
    if (--publishing->pending)
        return;
    waiters_finish(&publishing->caller, NULL);
    g_free(publishing);
}

static Call *publish(Sandbox *const *sandboxes, unsigned count, DoneFn *done, void *data)
{
    Publishing *publishing = g_new(Publishing, 1);

    *publishing = (Publishing){.pending = (int)count + 1};
    for (unsigned i = 0; i < count; i++) {
        link_publish_sandbox(sandboxes[i]);
        sandbox_reconfigure(sandboxes[i], on_part_done, publishing);
    }
    link_barrier(on_part_done, publishing);
    return waiters_add(&publishing->caller, done, data);
}

Call *secrets_publish(Sandbox *sandbox, DoneFn *done, void *data)
{
    return publish(&sandbox, 1, done, data);
}

Call *secrets_publish_tenant(const char *tenant, DoneFn *done, void *data)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) all = sandbox_search(tenant, &(SandboxFilter){0}, &error);

    return all ? publish((Sandbox **)all->pdata, all->len, done, data) : call_later(error, done, data);
}

static const char *id_of(const Sandbox *sandbox)
{
    return sandbox ? sandbox->record.id : NULL;
}

static cJSON *describe(const cJSON *row)
{
    cJSON *json = json_copy(row);

    json_set(json, "sandbox_id", NULL);
    json_set(json, "sealed_value", NULL);
    json_set(json, "updated_at", NULL);
    json_add_time(json, "updated_at", json_int(row, "updated_at"));
    return json;
}

cJSON *secrets_list(const char *tenant, const Sandbox *sandbox, GError **error)
{
    g_autoptr(cJSON) rows = store_list_secrets(tenant, id_of(sandbox), error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        json_add(list, NULL, describe(row));
    return list;
}

static bool check_name(const char *name, GError **error)
{
    g_autoptr(cJSON) ours = cJSON_CreateObject();

    if (strlen(name) > MAX_NAME_BYTES || !g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", name, 0, 0))
        return FAIL(error, ERROR_INVALID,
                    "a secret's name is that of a variable, such as GITHUB_TOKEN, of up to %d characters",
                    MAX_NAME_BYTES);
    secrets_add_proxy_env(ours);
    return !json_item(ours, name) || FAIL(error, ERROR_INVALID, "sandboxd sets %s itself", name);
}

static cJSON *read_row(const char *tenant, const char *name, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) row = cJSON_CreateObject();
    cJSON *hosts = cJSON_AddArrayToObject(row, "hosts");
    const char *given = NULL;
    bool allow_http = false;
    bool allow_url = false;

    /* The value is needed every time: whoever could change the hosts alone could send it to one of theirs. */
    if (!check_name(name, error) ||
        !json_check_keys(fields, (const char *[]){"value", "hosts", "allow_http", "allow_url", NULL},
                         error) ||
        !json_require_string(fields, "value", MAX_VALUE_BYTES, &given, error) ||
        !host_patterns_read(fields, "hosts", MAX_SECRET_HOSTS, hosts, error) ||
        !json_read_bool(fields, "allow_http", &allow_http, error) ||
        !json_read_bool(fields, "allow_url", &allow_url, error))
        return NULL;
    if (!hosts->child)
        return FAIL_NULL(error, ERROR_INVALID, "'hosts' must name at least one host that may get the value");

    g_autofree char *value = g_strstrip(g_strdup(given));
    if (!secret_check_value(value, error))
        return NULL;
    json_add_string(row, "name", name);

    g_autofree char *context = seal_context(tenant, row);
    g_autofree char *sealed = key_seal(&secrets_key, context, value);
    json_add_string(row, "sealed_value", sealed);
    json_add_bool(row, "allow_http", allow_http);
    json_add_bool(row, "allow_url", allow_url);
    json_add_int(row, "updated_at", now_ms());
    return g_steal_pointer(&row);
}

cJSON *secret_save(const char *tenant, const Sandbox *sandbox, const char *name, const cJSON *fields,
                   GError **error)
{
    g_autoptr(cJSON) row = read_row(tenant, name, fields, error);
    g_autoptr(Txn) txn = row ? txn_begin(error) : NULL;

    if (!txn || !store_save_secret(tenant, id_of(sandbox), row, error))
        return NULL;

    g_autoptr(cJSON) all = store_list_secrets(tenant, id_of(sandbox), error);
    if (cJSON_GetArraySize(all) > MAX_SECRETS || (all && printed_size(all) > MAX_STORED_BYTES))
        return FAIL_NULL(error, ERROR_INVALID,
                         "a %s can have at most %d secrets, of %zu KiB together once encrypted",
                         sandbox ? "sandbox" : "tenant", MAX_SECRETS, MAX_STORED_BYTES / KIB);
    return all && txn_commit(txn, error) ? describe(row) : NULL;
}

bool secret_delete(const char *tenant, const Sandbox *sandbox, const char *name, GError **error)
{
    return store_delete_secret(tenant, id_of(sandbox), name, error);
}

bool secrets_copy(const Sandbox *from, const Sandbox *to, GError **error)
{
    g_autoptr(cJSON) rows = store_list_secrets(from->record.tenant, from->record.id, error);
    const cJSON *row = NULL;

    if (!rows || !store_delete_sandbox_secrets(to->record.tenant, to->record.id, error))
        return false;
    cJSON_ArrayForEach (row, rows)
        if (!store_save_secret(to->record.tenant, to->record.id, row, error))
            return false;
    return true;
}

/* A deleted sandbox's row may wait for a successor, which must not inherit its secrets. */
static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    g_autoptr(GError) error = NULL;

    if (change == SANDBOX_CHANGED && !sandbox_exists(sandbox) &&
        !store_delete_sandbox_secrets(sandbox->record.tenant, sandbox->record.id, &error))
        log_error("secrets not deleted", "sandbox", sandbox->record.id, "error", error->message);
}

static bool secrets_start(GError **error)
{
    static const LinkExtension LINK = {.sandbox = add_to_link};

    link_extend(&LINK);
    guest_extend_config(add_to_guest);
    sandbox_observe(on_sandbox);
    return true;
}

const Module SECRETS_MODULE = {.start = secrets_start};
