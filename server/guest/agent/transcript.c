#include "guest/agent/transcript.h"

#include "guest/agent/tool_call.h"

#include <string.h>

/* Chunks are often single words. The first goes out at once; those that follow it closely are joined. */
#define JOIN_CHUNKS_S 0.05
#define MAX_TEXT_BYTES (64 * KIB)
#define MAX_OPEN_TOOLS 256
#define MAX_PLAN_ENTRIES 100

static const struct {
    const char *ours;
    const char *theirs;
} TOKEN_FIELDS[] = {
    {"input", "inputTokens"},           {"output", "outputTokens"},           {"reasoning", "thoughtTokens"},
    {"cache_read", "cachedReadTokens"}, {"cache_write", "cachedWriteTokens"}, {"total", "totalTokens"},
};

struct Transcript {
    Journal *journal;
    const char *app_dir;
    GString *unsent; /* chunks, of the type below */
    const char *unsent_type;
    ev_timer join;
    GString *message;
    char *last_message;
    GHashTable *open_tools; /* by id */
    int64_t tokens[G_N_ELEMENTS(TOKEN_FIELDS)];
    int64_t context_used;
};

static void send_chunks(Transcript *transcript)
{
    if (transcript->unsent->len == 0)
        return;

    cJSON *data = cJSON_CreateObject();
    set_clipped(data, "text", transcript->unsent->str, MAX_TEXT_BYTES);
    g_string_truncate(transcript->unsent, 0);
    journal_add_detail(transcript->journal, transcript->unsent_type, data);
    ev_timer_again(EV_DEFAULT, &transcript->join);
}

static void on_join_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    ev_timer_stop(loop, timer);
    send_chunks(timer->data);
}

static void add_chunk(Transcript *transcript, const char *type, const char *text)
{
    if (!str_equal(type, transcript->unsent_type) || transcript->unsent->len + strlen(text) > MAX_TEXT_BYTES)
        send_chunks(transcript);
    transcript->unsent_type = type;
    g_string_append(transcript->unsent, text);
    if (!ev_is_active(&transcript->join))
        send_chunks(transcript);
}

void transcript_end_message(Transcript *transcript)
{
    send_chunks(transcript);
    if (*g_strstrip(transcript->message->str)) {
        cJSON *data = cJSON_CreateObject();

        json_add_string(data, "role", "agent");
        set_clipped(data, "text", transcript->message->str, MAX_TEXT_BYTES);
        str_set(&transcript->last_message, json_string(data, "text"));
        journal_add_detail(transcript->journal, "message", data);
    }
    g_string_truncate(transcript->message, 0);
}

/* Output and diffs are sent once, with the call's last event, since agents repeat them in each update. */
static cJSON *tool_outline(const cJSON *tool)
{
    cJSON *outline = cJSON_CreateObject();
    const cJSON *field = NULL;

    cJSON_ArrayForEach (field, tool)
        if (!str_equal(field->string, "output") && !str_equal(field->string, "diffs"))
            json_add(outline, field->string, json_copy(field));
    return outline;
}

static void update_tool(Transcript *transcript, const cJSON *update, bool is_new)
{
    const char *id = json_string(update, "toolCallId");
    cJSON *tool = id ? g_hash_table_lookup(transcript->open_tools, id) : NULL;

    if (!tool) {
        if (!id || !is_new || g_hash_table_size(transcript->open_tools) >= MAX_OPEN_TOOLS)
            return;
        transcript_end_message(transcript);
        tool = cJSON_CreateObject();
        g_hash_table_insert(transcript->open_tools, g_strdup(id), tool);
    }

    g_autoptr(cJSON) before = tool_outline(tool);
    tool_call_merge(tool, update, transcript->app_dir);
    g_autoptr(cJSON) after = tool_outline(tool);
    if (tool_call_is_finished(tool)) {
        journal_add_detail(transcript->journal, "tool", json_copy(tool));
        g_hash_table_remove(transcript->open_tools, id);
    } else if (!cJSON_Compare(before, after, true)) {
        journal_add_detail(transcript->journal, "tool", g_steal_pointer(&after));
    }
}

cJSON *transcript_describe_tool(Transcript *transcript, const cJSON *update)
{
    const char *id = json_string(update, "toolCallId");
    const cJSON *known = id ? g_hash_table_lookup(transcript->open_tools, id) : NULL;
    cJSON *tool = known ? json_copy(known) : cJSON_CreateObject();

    tool_call_merge(tool, update, transcript->app_dir);
    return tool;
}

static void add_plan(Transcript *transcript, const cJSON *update)
{
    cJSON *data = cJSON_CreateObject();
    cJSON *entries = cJSON_AddArrayToObject(data, "entries");
    const cJSON *given = NULL;
    int count = 0;

    cJSON_ArrayForEach (given, json_item(update, "entries")) {
        if (count++ == MAX_PLAN_ENTRIES)
            break;
        cJSON *entry = cJSON_CreateObject();
        set_clipped(entry, "text", json_string(given, "content"), KIB);
        set_clipped(entry, "status", json_string(given, "status"), 32);
        json_add(entries, NULL, entry);
    }
    send_chunks(transcript);
    journal_add_detail(transcript->journal, "plan", data);
}

static void add_usage(Transcript *transcript, const cJSON *update)
{
    if (json_int(update, "used") == transcript->context_used)
        return;

    cJSON *data = cJSON_CreateObject();
    transcript->context_used = json_int(update, "used");
    json_add_int(data, "context_used", transcript->context_used);
    json_add_int(data, "context_size", json_int(update, "size"));
    journal_add_detail(transcript->journal, "usage", data);
}

void transcript_update(Transcript *transcript, const cJSON *update)
{
    const char *kind = json_string(update, "sessionUpdate");
    const char *text = json_string(json_item(update, "content"), "text");

    if (str_equal(kind, "agent_message_chunk") && text) {
        if (transcript->message->len <= MAX_TEXT_BYTES)
            g_string_append(transcript->message, text);
        add_chunk(transcript, "text", text);
    } else if (str_equal(kind, "agent_thought_chunk") && text) {
        add_chunk(transcript, "thought", text);
    } else if (str_equal(kind, "tool_call") || str_equal(kind, "tool_call_update")) {
        update_tool(transcript, update, str_equal(kind, "tool_call"));
    } else if (str_equal(kind, "plan")) {
        add_plan(transcript, update);
    } else if (str_equal(kind, "usage_update")) {
        add_usage(transcript, update);
    }
}

void transcript_end_turn(Transcript *transcript, const cJSON *usage)
{
    GHashTableIter iter;
    void *tool = NULL;

    transcript_end_message(transcript);
    g_hash_table_iter_init(&iter, transcript->open_tools);
    while (g_hash_table_iter_next(&iter, NULL, &tool)) {
        json_set(tool, "status", cJSON_CreateString("failed"));
        journal_add_detail(transcript->journal, "tool", json_copy(tool));
        g_hash_table_iter_remove(&iter);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TOKEN_FIELDS); i++)
        transcript->tokens[i] += CLAMP(json_int(usage, TOKEN_FIELDS[i].theirs), 0, INT32_MAX);
}

const char *transcript_last_message(const Transcript *transcript)
{
    return transcript->last_message;
}

cJSON *transcript_tokens(const Transcript *transcript)
{
    cJSON *tokens = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(TOKEN_FIELDS); i++)
        json_add_int(tokens, TOKEN_FIELDS[i].ours, transcript->tokens[i]);
    return tokens;
}

Transcript *transcript_new(Journal *journal, const char *app_dir)
{
    Transcript *transcript = g_new(Transcript, 1);

    *transcript = (Transcript){
        .journal = journal,
        .app_dir = app_dir,
        .unsent = g_string_new(NULL),
        .message = g_string_new(NULL),
        .open_tools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete),
    };
    ev_timer_init(&transcript->join, on_join_timer, 0, JOIN_CHUNKS_S);
    transcript->join.data = transcript;
    return transcript;
}

void transcript_free(Transcript *transcript)
{
    ev_timer_stop(EV_DEFAULT, &transcript->join);
    g_string_free(transcript->unsent, true);
    g_string_free(transcript->message, true);
    g_hash_table_unref(transcript->open_tools);
    g_free(transcript->last_message);
    g_free(transcript);
}
