#include "gateway/refusals.h"

#include "gateway/link.h"

#define INTERVAL_S 1.0
#define MAX_PER_MESSAGE 20

static GHashTable *unsent; /* messages by sandbox id */
static Call *next_sending;

static gboolean send_one(void *id, void *message, void *unused)
{
    link_send(message);
    return true;
}

static void on_sending_due(void *data, const GError *error)
{
    next_sending = g_hash_table_foreach_remove(unsent, send_one, NULL)
                       ? call_after(INTERVAL_S, on_sending_due, NULL)
                       : NULL;
}

static cJSON *unsent_list(const Sandbox *sandbox)
{
    if (!unsent)
        unsent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);

    cJSON *message = g_hash_table_lookup(unsent, sandbox->id.text);
    if (!message) {
        message = link_message("refused");
        json_add_string(message, "id", sandbox->id.text);
        cJSON_AddArrayToObject(message, "refusals");
        g_hash_table_insert(unsent, g_strdup(sandbox->id.text), message);
    }
    return json_item(message, "refusals");
}

void refusals_note(const Sandbox *sandbox, const char *host, int port, const char *reason)
{
    cJSON *list = unsent_list(sandbox);
    cJSON *refusal = NULL;

    if (!next_sending)
        next_sending = call_later(NULL, on_sending_due, NULL);
    cJSON_ArrayForEach (refusal, list) {
        if (str_equal(json_string(refusal, "host"), host) && json_int(refusal, "port") == port &&
            str_equal(json_string(refusal, "reason"), reason)) {
            json_set(refusal, "count", cJSON_CreateNumber(json_number(refusal, "count") + 1));
            return;
        }
    }
    if (cJSON_GetArraySize(list) >= MAX_PER_MESSAGE)
        return;
    refusal = cJSON_CreateObject();
    json_add_string(refusal, "host", host);
    json_add_int(refusal, "port", port);
    json_add_string(refusal, "reason", reason);
    json_add_int(refusal, "count", 1);
    json_add(list, NULL, refusal);
}
