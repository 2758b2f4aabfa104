#include "gateway/sites.h"

#include "lib/host_pattern.h"

static GHashTable *owners; /* of `const Sandbox`, by host name */
static GHashTable *listed; /* what each sandbox last listed */

void sites_review(const Sandbox *sandbox)
{
    const cJSON *hosts = sandbox->removed ? NULL : json_item(json_item(sandbox->message, "site"), "hosts");
    const cJSON *host = NULL;

    if (!owners) {
        owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        listed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cJSON_Delete);
    }

    const cJSON *before = g_hash_table_lookup(listed, sandbox);
    cJSON_ArrayForEach (host, before)
        if (g_hash_table_lookup(owners, host->valuestring) == sandbox)
            g_hash_table_remove(owners, host->valuestring);
    g_hash_table_remove(listed, sandbox);
    cJSON_ArrayForEach (host, hosts)
        g_hash_table_insert(owners, g_strdup(host->valuestring), (void *)sandbox);
    if (hosts)
        g_hash_table_insert(listed, (void *)sandbox, json_copy(hosts));
}

bool sites_find(const char *host, Id *id, int *port)
{
    g_autofree char *given = g_strndup(host, strcspn(host, ":"));
    g_autofree char *name = host_normalize(given);
    const Sandbox *sandbox = owners && name ? g_hash_table_lookup(owners, name) : NULL;

    if (!sandbox)
        return false;
    *id = sandbox->id;
    *port = (int)json_int(json_item(sandbox->message, "site"), "port");
    return true;
}
