#include "core/agent_sets.h"

#include "core/agent_set_content.h"
#include "core/agents.h"
#include "databases.md.h"
#include "previews.md.h"
#include "publishing.md.h"
#include "store/agent_sets.h"

#include <string.h>

#define MAX_SETS 50
#define MAX_CONTENT_BYTES (512 * KIB)

EMBED(DATABASES_SKILL, "server/core/skills/databases.md");
EMBED(PREVIEWS_SKILL, "server/core/skills/previews.md");
EMBED(PUBLISHING_SKILL, "server/core/skills/publishing.md");

static char *seal_context(const char *tenant, const char *name)
{
    return g_strdup_printf("agent-set/%s/%s", tenant, name);
}

static cJSON *open_content(const char *tenant, const cJSON *row, GError **error)
{
    g_autofree char *context = seal_context(tenant, json_string(row, "name"));
    g_autofree char *text = key_open(&secrets_key, context, json_string(row, "sealed_content"), error);

    return text ? json_parse(text, strlen(text), error) : NULL;
}

bool agent_set_put(const char *tenant, const char *name, const cJSON *fields, GError **error)
{
    /* With the fields that a GET adds, so that its reply can be sent back. */
    static const char *const FIELDS[] = {"instructions", "skills",     "mcp_servers", "global",
                                         "name",         "updated_at", NULL};
    g_autoptr(cJSON) sets = store_list_agent_sets(tenant, error);
    g_autoptr(cJSON) row = store_find_agent_set(tenant, name, NULL);
    g_autoptr(cJSON) previous = row ? open_content(tenant, row, NULL) : NULL;
    bool global = json_bool(row, "global");

    if (!sets || !agent_set_check_name(name, error) || !json_check_keys(fields, FIELDS, error) ||
        !json_read_bool(fields, "global", &global, error))
        return false;
    if (!row && cJSON_GetArraySize(sets) >= MAX_SETS)
        return FAIL(error, ERROR_QUOTA, "a tenant may have %d agent sets", MAX_SETS);

    g_autoptr(cJSON) content = agent_set_content_read(fields, previous, error);
    if (!content)
        return false;

    g_autofree char *text = json_print(content);
    if (strlen(text) > MAX_CONTENT_BYTES)
        return FAIL(error, ERROR_TOO_LARGE, "a set may have %zu KiB; put large skills in a git repository",
                    MAX_CONTENT_BYTES / KIB);

    g_autofree char *context = seal_context(tenant, name);
    g_autofree char *sealed = key_seal(&secrets_key, context, text);
    return store_save_agent_set(tenant, name, global, sealed, error);
}

static cJSON *add_outline(cJSON *json, const cJSON *row)
{
    json_add_string(json, "name", json_string(row, "name"));
    json_add_bool(json, "global", json_bool(row, "global"));
    json_add_time(json, "updated_at", json_int(row, "updated_at"));
    return json;
}

cJSON *agent_set_get(const char *tenant, const char *name, GError **error)
{
    g_autoptr(cJSON) row = store_find_agent_set(tenant, name, error);
    cJSON *content = row ? open_content(tenant, row, error) : NULL;
    if (!content)
        return NULL;

    agent_set_content_hide_secrets(content);
    return add_outline(content, row);
}

cJSON *agent_set_list(const char *tenant, GError **error)
{
    g_autoptr(cJSON) rows = store_list_agent_sets(tenant, error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        json_add(list, NULL, add_outline(cJSON_CreateObject(), row));
    return list;
}

bool agent_set_delete(const char *tenant, const char *name, GError **error)
{
    return store_delete_agent_set(tenant, name, error);
}

bool agent_set_choose(const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const char *name = NULL;

    return json_check_keys(fields, (const char *[]){"name", NULL}, error) &&
           json_read_string(fields, "name", 64, &name, error) &&
           store_choose_agent_set(sandbox->record.tenant, sandbox->record.id, name, error);
}

static void add_built_in(cJSON *skills, const char *name, const char *content)
{
    json_add_string(cJSON_AddObjectToObject(skills, name), "content", content);
}

static void add_set(cJSON *combined, const cJSON *row, const cJSON *content)
{
    cJSON *entry = NULL;

    if (json_bool(row, "global"))
        json_add_string(combined, "global", json_string(row, "name"));
    if (json_bool(row, "chosen"))
        json_add_string(combined, "name", json_string(row, "name"));
    cJSON_ArrayForEach (entry, json_item(content, "skills")) {
        /* So saving a set has its repositories fetched again. */
        if (json_item(entry, "git"))
            json_add_int(entry, "revision", json_int(row, "updated_at"));
        json_set(json_item(combined, "skills"), entry->string, json_copy(entry));
    }
    cJSON_ArrayForEach (entry, json_item(content, "mcp_servers"))
        json_set(json_item(combined, "mcp_servers"), entry->string, json_copy(entry));
}

/* {name?, global?, skills, mcp_servers}, where a later set's entry replaces an earlier one of its name. */
static cJSON *combine(const Sandbox *sandbox, GString *instructions, GError **error)
{
    g_autoptr(cJSON) rows = store_agent_sets_of(sandbox->record.tenant, sandbox->record.id, error);
    g_autoptr(cJSON) combined = cJSON_CreateObject();
    cJSON *skills = cJSON_AddObjectToObject(combined, "skills");
    const cJSON *row = NULL;

    cJSON_AddObjectToObject(combined, "mcp_servers");
    add_built_in(skills, "databases", DATABASES_SKILL);
    add_built_in(skills, "previews", PREVIEWS_SKILL);
    add_built_in(skills, "publishing", PUBLISHING_SKILL);
    cJSON_ArrayForEach (row, rows) {
        g_autoptr(cJSON) content = open_content(sandbox->record.tenant, row, error);

        if (!content)
            return NULL;
        add_set(combined, row, content);
        if (!str_empty(json_string(content, "instructions")))
            g_string_append_printf(instructions, "\n# The user's standing instructions (%s)\n\n%s\n",
                                   json_string(row, "name"), json_string(content, "instructions"));
    }
    return rows ? g_steal_pointer(&combined) : NULL;
}

static void keep_only_names(cJSON *combined, const char *key)
{
    cJSON *names = cJSON_CreateArray();
    const cJSON *entry = NULL;

    cJSON_ArrayForEach (entry, json_item(combined, key))
        json_add_string(names, NULL, entry->string);
    json_set(combined, key, names);
}

cJSON *agent_sets_in_force(const Sandbox *sandbox, GError **error)
{
    g_autoptr(GString) instructions = g_string_new(NULL);
    cJSON *combined = combine(sandbox, instructions, error);

    if (combined) {
        keep_only_names(combined, "skills");
        keep_only_names(combined, "mcp_servers");
    }
    return combined;
}

static bool add_to_launch(const AgentUse *use, cJSON *additions, GString *instructions, GError **error)
{
    g_autoptr(cJSON) combined = combine(use->sandbox, instructions, error);
    const cJSON *server = NULL;
    if (!combined)
        return false;

    cJSON *servers = cJSON_AddArrayToObject(additions, "mcp_servers");
    cJSON_ArrayForEach (server, json_item(combined, "mcp_servers"))
        json_add(servers, NULL, mcp_server_to_acp(server));
    json_add(additions, "skills", json_copy(json_item(combined, "skills")));
    return true;
}

static bool agent_sets_check(GError **error)
{
    agents_extend_launch(add_to_launch);
    return true;
}

const Module AGENT_SETS_MODULE = {.check = agent_sets_check};
