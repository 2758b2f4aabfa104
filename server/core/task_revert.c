#include "core/task_revert.h"

#include "core/task_run.h"
#include "store/tasks.h"

#define TIMEOUT_S 300

static const char REVERTED_NOTE[] = "(The user has reverted file changes from earlier turns of this "
                                    "conversation. Read files again before you rely on them.)";
static const char RESTORED_NOTE[] = "(The user has undone a revert, so file changes from earlier turns are "
                                    "back. Read files again before you rely on them.)";

typedef struct {
    Call call;
    Hold *hold;
    char *own;
    char *revert_id; /* the one being made, or undone */
    bool undo;
    GuestReplyFn *done; /* NULL after a cancel */
    void *data;
} Revert;

static void drop_callback(Call *call)
{
    ((Revert *)call)->done = NULL;
}

static void on_guest_reply(void *data, const cJSON *reply, const GError *failure)
{
    Revert *revert = data;
    const char *key = json_item(reply, "conflicts") ? "conflicts" : "files_changed";
    g_autoptr(cJSON) clean = cJSON_CreateObject();
    g_autoptr(GError) error = failure ? g_error_copy(failure) : NULL;

    if (error_is(error, ERROR_NOT_FOUND) || error_is(error, ERROR_INTERNAL))
        error->code = ERROR_REVERT_FAILED;
    if (reply && !error && !json_item(reply, "conflicts"))
        store_mark_reverted(revert->own, revert->revert_id, revert->undo,
                            revert->undo ? RESTORED_NOTE : REVERTED_NOTE, &error);
    json_add(clean, key, task_clean_paths(json_item(reply, key)));
    json_add_string(clean, "install_error", json_string(reply, "install_error"));
    hold_release(revert->hold);
    if (revert->done)
        revert->done(revert->data, clean, error);
    g_free(revert->own);
    g_free(revert->revert_id);
    g_free(revert);
}

static void on_nothing_sent(void *data, const GError *error)
{
    on_guest_reply(data, NULL, error);
}

/* NULL without an error if there is nothing to do. */
static cJSON *scope_of(const cJSON *task, bool undo, GError **error)
{
    const char *reverted_by = json_string(task, "reverted_by");

    if (!json_item(task, "result"))
        return FAIL_NULL(error, ERROR_TASK_IN_PROGRESS,
                         "the task is still running; wait for it or cancel it");
    if (!json_item(task, "checkpoint_id"))
        return FAIL_NULL(error, ERROR_REVERT_FAILED, "the task has no checkpoint");
    if (undo != (reverted_by != NULL))
        return NULL;
    if (!undo)
        return store_revert_scope(json_int(task, "number"), error);

    cJSON *scope = cJSON_CreateObject();
    json_add_string(scope, "own", reverted_by);
    return scope;
}

Call *task_revert(Sandbox *sandbox, const cJSON *task, bool undo, bool force, GuestReplyFn *done, void *data)
{
    GError *error = NULL;
    g_autoptr(cJSON) scope = scope_of(task, undo, &error);
    Id id = id_new();
    g_autofree char *path = g_strconcat("/reverts/", id.text, NULL);
    Revert *revert = g_new(Revert, 1);

    *revert = (Revert){
        .call.cancel = drop_callback,
        .hold = sandbox_hold(sandbox, HOLD_COMMAND),
        .own = g_strdup(json_string(scope, "own")),
        .revert_id = g_strdup(undo ? json_string(task, "reverted_by") : id.text),
        .undo = undo,
        .done = done,
        .data = data,
    };
    if (scope) {
        json_add_bool(scope, "force", force);
        guest_call(sandbox, "PUT", path, scope, TIMEOUT_S, on_guest_reply, revert);
    } else {
        call_later(error, on_nothing_sent, revert);
    }
    return &revert->call;
}
