#include "core/comments.h"

#include "core/tasks.h"
#include "lib/id.h"
#include "store/comments.h"

#include <string.h>

#define MAX_OPEN 200
#define SENT_KEPT 200
#define MAX_PATH_BYTES 1024
#define MAX_TEXT_BYTES (8 * KIB)

static bool read_body(const cJSON *fields, cJSON *comment, GError **error)
{
    const char *body = NULL;

    if (!json_require_string(fields, "body", MAX_TEXT_BYTES, &body, error))
        return false;
    json_set(comment, "body", cJSON_CreateString(body));
    return body[strspn(body, " \t\r\n")] || FAIL(error, ERROR_INVALID, "'body' is blank");
}

static bool read_place(const cJSON *fields, cJSON *comment, GError **error)
{
    const char *path = NULL;
    const char *quote = NULL;
    int64_t line = 0;
    int64_t end_line = 0;

    if (!json_require_string(fields, "path", MAX_PATH_BYTES, &path, error) ||
        !json_read_string(fields, "quote", MAX_TEXT_BYTES, &quote, error) ||
        !json_read_int(fields, "line", 1, INT32_MAX, &line, error) ||
        !json_read_int(fields, "end_line", line, INT32_MAX, &end_line, error))
        return false;
    if (g_regex_match_simple("^/|(^|/)\\.\\.(/|\\z)|[\\x01-\\x1f]", path, 0, 0))
        return FAIL(error, ERROR_INVALID, "'path' must be relative to the app directory and lie inside it");
    if (end_line && !line)
        return FAIL(error, ERROR_INVALID, "'end_line' needs 'line'");
    json_add_string(comment, "path", path);
    if (line)
        json_add_int(comment, "line", line);
    if (end_line > line)
        json_add_int(comment, "end_line", end_line);
    json_add_string(comment, "quote", str_empty(quote) ? NULL : quote);
    return true;
}

static bool save(const Sandbox *sandbox, const cJSON *comment, GError **error)
{
    return store_save_comment(sandbox->record.tenant, sandbox->record.id, comment, error);
}

cJSON *comment_create(const Sandbox *sandbox, const char *author, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) open = comment_list(sandbox, false, error);
    g_autoptr(cJSON) comment = cJSON_CreateObject();

    json_add_string(comment, "id", id_new().text);
    json_add_string(comment, "author", author);
    json_add_int(comment, "created_at", now_ms());
    if (!open ||
        !json_check_keys(fields, (const char *[]){"path", "line", "end_line", "quote", "body", NULL},
                         error) ||
        !read_place(fields, comment, error) || !read_body(fields, comment, error))
        return NULL;
    if (cJSON_GetArraySize(open) >= MAX_OPEN)
        return FAIL_NULL(error, ERROR_QUOTA, "%d comments are open already; send or delete some", MAX_OPEN);
    return save(sandbox, comment, error) ? g_steal_pointer(&comment) : NULL;
}

cJSON *comment_find(const Sandbox *sandbox, const char *id, GError **error)
{
    return store_find_comment(sandbox->record.tenant, sandbox->record.id, id, error);
}

cJSON *comment_list(const Sandbox *sandbox, bool sent, GError **error)
{
    return store_list_comments(sandbox->record.tenant, sandbox->record.id, sent, error);
}

bool comment_update(const Sandbox *sandbox, cJSON *comment, const cJSON *fields, GError **error)
{
    if (json_item(comment, "task_id"))
        return FAIL(error, ERROR_CONFLICT, "the comment has been sent");
    return json_check_keys(fields, (const char *[]){"body", NULL}, error) &&
           read_body(fields, comment, error) && save(sandbox, comment, error);
}

bool comment_delete(const Sandbox *sandbox, const cJSON *comment, GError **error)
{
    return store_delete_comment(sandbox->record.tenant, json_string(comment, "id"), error);
}

cJSON *comment_to_json(const cJSON *comment)
{
    cJSON *json = json_copy(comment);

    json_set(json, "created_at", NULL);
    json_add_time(json, "created_at", json_int(comment, "created_at"));
    return json;
}

static cJSON *choose(const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const cJSON *ids = NULL;
    const cJSON *id = NULL;

    if (!json_read_strings(fields, "comment_ids", MAX_OPEN, &ids, error))
        return NULL;
    if (!ids)
        return comment_list(sandbox, false, error);

    g_autoptr(cJSON) chosen = cJSON_CreateObject();
    cJSON_ArrayForEach (id, ids) {
        g_autoptr(cJSON) comment = comment_find(sandbox, id->valuestring, error);

        if (!comment)
            return NULL;
        if (json_item(comment, "task_id"))
            return FAIL_NULL(error, ERROR_CONFLICT, "comment %s has been sent", id->valuestring);
        json_set(chosen, json_string(comment, "id"), json_copy(comment));
    }
    return g_steal_pointer(&chosen);
}

static void append_comment(GString *prompt, const cJSON *comment)
{
    g_string_append_printf(prompt, "\n\n## %s", json_string(comment, "path"));
    if (json_item(comment, "line"))
        g_string_append_printf(prompt, ":%d", (int)json_int(comment, "line"));
    if (json_item(comment, "end_line"))
        g_string_append_printf(prompt, "-%d", (int)json_int(comment, "end_line"));
    if (json_item(comment, "quote")) {
        g_autoptr(GString) quote = g_string_new(json_string(comment, "quote"));
        g_string_replace(quote, "\n", "\n> ", 0);
        g_string_append_printf(prompt, "\n> %s", quote->str);
    }
    g_string_append_printf(prompt, "\n\n%s", json_string(comment, "body"));
}

static bool mark_sent(const Sandbox *sandbox, cJSON *comments, const char *task_id, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    cJSON *comment = NULL;

    cJSON_ArrayForEach (comment, comments) {
        json_add_string(comment, "task_id", task_id);
        if (!txn || !save(sandbox, comment, error))
            return false;
    }
    return store_trim_comments(sandbox->record.tenant, sandbox->record.id, SENT_KEPT, error) &&
           txn_commit(txn, error);
}

cJSON *comments_send(Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const char *opening = "";
    const cJSON *comment = NULL;
    g_autoptr(cJSON) comments = choose(sandbox, fields, error);

    if (!comments || !json_read_string(fields, "prompt", TASK_MAX_PROMPT_BYTES, &opening, error))
        return NULL;
    if (!comments->child)
        return FAIL_NULL(error, ERROR_CONFLICT, "there is no open comment to send");

    g_autoptr(GString) prompt = g_string_new(opening);
    g_string_append_printf(prompt,
                           "%sAddress each of these review comments, then say what you did about it. Quoted "
                           "lines are the code as the reviewer saw it; it may have moved since.",
                           *opening ? "\n\n" : "");
    cJSON_ArrayForEach (comment, comments)
        append_comment(prompt, comment);
    if (prompt->len > TASK_MAX_PROMPT_BYTES)
        return FAIL_NULL(error, ERROR_TOO_LARGE,
                         "the comments make a prompt of over %zu KiB; choose fewer with 'comment_ids'",
                         TASK_MAX_PROMPT_BYTES / KIB);

    g_autoptr(cJSON) task_fields = json_copy(fields);
    json_set(task_fields, "comment_ids", NULL);
    json_set(task_fields, "prompt", cJSON_CreateString(prompt->str));

    /* The task may be running by now, so a failure to mark them cannot undo it. */
    g_autoptr(GError) unmarked = NULL;
    cJSON *task = task_submit(sandbox, task_fields, error);
    if (task && !mark_sent(sandbox, comments, json_string(task, "id"), &unmarked))
        log_error("sent comments stay open", "sandbox", sandbox->record.id, "error", unmarked->message);
    return task;
}
