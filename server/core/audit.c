#include "core/audit.h"

#include "store/audit.h"

#define ENTRIES_KEPT_PER_TENANT 100000
#define MAX_TEXT_BYTES 512

cJSON *audit_describe_actor(const Principal *principal)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "kind", PASS_KINDS[principal->kind]);
    json_add_string(json, "tenant", principal->home_tenant);
    json_add_string(json, "scope", SCOPE_NAMES[principal->role]);
    json_add_string(json, "id", principal->pass_id);
    json_add_string(json, "name", principal->pass_name);
    json_add_string(json, "user_id", principal->user_id);
    json_add_string(json, "username", principal->username);
    json_add_string(json, "sandbox_id", principal->sandbox_id);
    return json;
}

static void add_clipped(cJSON *json, const char *key, const char *text)
{
    if (text)
        json_add_text(json, key, text, strnlen(text, MAX_TEXT_BYTES));
}

void audit_record(const AuditEntry *entry)
{
    const Principal *actor = entry->actor;
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_autoptr(GError) error = NULL;

    json_add_time(json, "created_at", now_ms());
    json_add_string(json, "tenant", entry->tenant);
    json_add(json, "actor", actor ? audit_describe_actor(actor) : NULL);
    json_add_string(json, "action", entry->action);
    add_clipped(json, "path", entry->path);
    json_add_int(json, "status", entry->status);
    add_clipped(json, "detail", entry->detail);
    add_clipped(json, "created_id", entry->created_id);
    json_add_string(json, "client_ip", entry->client_ip);
    json_add_string(json, "request_id", entry->request_id);
    log_info("audit", "tenant", entry->tenant, "action", entry->action, "path", json_string(json, "path"),
             "status", LOG_INT(entry->status), "caller", actor ? PASS_KINDS[actor->kind] : NULL, "caller_id",
             actor ? actor->pass_id : NULL, "username", actor ? actor->username : NULL, "detail",
             json_string(json, "detail"), "client_ip", entry->client_ip, "request_id", entry->request_id);
    if (tenant_lookup(entry->tenant) &&
        !store_add_audit_entry(entry->tenant, json, ENTRIES_KEPT_PER_TENANT, &error))
        log_error("audit entry not stored", "request_id", entry->request_id, "error", error->message);
}

cJSON *audit_page(const char *tenant, int64_t cursor, int64_t limit, GError **error)
{
    g_autoptr(cJSON) rows = store_list_audit(tenant, cursor, limit + 1, error);
    cJSON *row = NULL;

    if (!rows)
        return NULL;

    cJSON *page = cJSON_CreateObject();
    cJSON *entries = cJSON_AddArrayToObject(page, "entries");
    for (row = rows->child; row && limit; row = row->next, limit--) {
        cursor = json_int(row, "cursor");
        json_add(entries, NULL, cJSON_DetachItemFromObjectCaseSensitive(row, "entry"));
    }
    if (row)
        json_add_string(page, "next_cursor", LOG_INT(cursor));
    return page;
}
