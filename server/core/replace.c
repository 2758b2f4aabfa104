#include "core/replace.h"

#include "core/events.h"
#include "core/fork.h"
#include "core/home_copy.h"
#include "core/lifecycle.h"
#include "core/quota.h"
#include "core/repositories.h"
#include "core/secrets.h"
#include "core/snapshots.h"
#include "core/tasks.h"
#include "core/threads.h"
#include "store/attempts.h"
#include "store/heritage.h"
#include "store/secrets.h"

#define UNDO_SNAPSHOTS_KEPT 3

typedef struct {
    Sandbox *old;
    Sandbox *next;
    GPtrArray *leaving; /* the old one and the rivals */
    char *snapshot_id;  /* NULL for an attempt */
    bool uses_up_snapshot;
    char *undo_name;
    Id undo;
    GError *error;
    Waiters caller;
} Replacement;

static GSList *replacements;

static bool require_at_rest(const Sandbox *sandbox, const char *what, GError **error)
{
    g_autoptr(cJSON) task = task_active(sandbox, NULL);

    if (!sandbox_exists(sandbox))
        return FAIL(error, ERROR_NOT_FOUND, "the %s was deleted", what);
    return !task ||
           FAIL(error, ERROR_TASK_IN_PROGRESS, "a task is running in the %s; cancel it or wait for it", what);
}

static bool check_replaceable(const Sandbox *old, GError **error)
{
    for (const GSList *item = replacements; item; item = item->next)
        if (((const Replacement *)item->data)->old == old)
            return FAIL(error, ERROR_CONFLICT, "the sandbox is being replaced already");
    return home_check_source(old, error) && require_at_rest(old, "sandbox", error);
}

/* What fails to be erased is tried again by itself, and changes nothing of the outcome. */
static void on_tidied(void *data, const GError *unused)
{
    Replacement *replacement = data;

    replacements = g_slist_remove(replacements, replacement);
    waiters_finish(&replacement->caller, replacement->error);
    g_clear_error(&replacement->error);
    g_ptr_array_unref(replacement->leaving);
    sandbox_unref(replacement->next);
    g_free(replacement->snapshot_id);
    g_free(replacement->undo_name);
    g_free(replacement);
}

static void give_up(Replacement *replacement, const GError *error)
{
    SnapshotFilter undo = {.tenant = replacement->old->record.tenant, .id = replacement->undo.text};
    Batch *batch = batch_new();

    replacement->error = g_error_copy(error);
    snapshots_delete(&undo, NULL, batch_done, batch_add(batch));
    if (replacement->snapshot_id && sandbox_lookup(replacement->next->record.id))
        sandbox_delete(replacement->next, false, NULL, batch_done, batch_add(batch));
    batch_wait(batch, on_tidied, replacement);
}

/* The old one's settings may have changed since the new one was made. */
static void carry_settings(SandboxRecord *to, const SandboxRecord *from)
{
    to->private = from->private;
    to->always_on = from->always_on;
    to->keepalive_until = from->keepalive_until;
    to->cpus = from->cpus;
    to->memory_mb = from->memory_mb;
    to->disk_mb = from->disk_mb;
    to->egress = from->egress;
    to->expose_web_port = from->expose_web_port;
    cJSON_Delete(to->egress_allow);
    to->egress_allow = json_copy(from->egress_allow);
    cJSON_Delete(to->ports);
    to->ports = json_copy(from->ports);
    str_set(&to->sealed_env, from->sealed_env);
    str_set(&to->app_id, from->app_id);
    str_set(&to->forked_from, from->forked_from);
    str_set(&to->replaces, NULL);
}

/* Either may have pushed since the new one was made. An attempt also takes the old one's present list, while
 * a snapshot's may be of another project. */
static cJSON *joint_repositories(const Replacement *replacement)
{
    const cJSON *old = replacement->old->record.repositories;
    const cJSON *next = replacement->next->record.repositories;
    cJSON *list = json_copy(replacement->snapshot_id ? next : old);

    repositories_merge_pushes(list, replacement->snapshot_id ? old : next);
    return list;
}

static bool store_leaving(const GPtrArray *leaving, GError **error)
{
    for (size_t i = 0; i < leaving->len; i++) {
        const Sandbox *sandbox = leaving->pdata[i];
        SandboxRecord record = sandbox->record;

        record.state = SANDBOX_DELETING;
        record.keep_workspace = false;
        if (sandbox_exists(sandbox) && !store_save_sandbox(&record, error))
            return false;
    }
    return true;
}

/* All in one transaction, so that a crash finds one sandbox or the other in place. */
static bool commit(const Replacement *replacement, GError **error)
{
    const SandboxRecord *old = &replacement->old->record;
    g_auto(SandboxRecord) record = sandbox_record_copy(&replacement->next->record);

    carry_settings(&record, old);
    cJSON_Delete(record.repositories);
    record.repositories = joint_repositories(replacement);
    if (!require_at_rest(replacement->old, "sandbox", error) ||
        !require_at_rest(replacement->next, "replacement", error))
        return false;

    g_autoptr(Txn) txn = txn_begin(error);
    if (!txn || !store_forget_attempt(record.id, error) ||
        !store_hand_down(old->tenant, old->id, record.id, error) ||
        !store_delete_sandbox_secrets(old->tenant, record.id, error) ||
        !fork_inherit(replacement->old, replacement->next, error) ||
        !store_leaving(replacement->leaving, error) || !store_save_sandbox(&record, error) ||
        !txn_commit(txn, error))
        return false;
    sandbox_record_clear(&replacement->next->record);
    replacement->next->record = sandbox_record_steal(&record);
    sandbox_save(replacement->next);
    return true;
}

static void announce(const Replacement *replacement)
{
    g_autoptr(cJSON) payload = cJSON_CreateObject();
    bool restored = replacement->snapshot_id != NULL;

    json_add_string(payload, "previous_sandbox_id", replacement->old->record.id);
    json_add_string(payload, "undo_snapshot_id", replacement->undo.text);
    events_emit(&(Event){.tenant = replacement->next->record.tenant,
                         .type = restored ? "snapshot.restored" : "attempt.kept",
                         .message = restored ? "the snapshot was restored" : "the attempt was kept",
                         .sandbox_id = replacement->next->record.id,
                         .snapshot_id = replacement->snapshot_id,
                         .payload = payload});
}

static void on_undo_captured(void *data, const GError *error)
{
    Replacement *replacement = data;
    Sandbox *next = replacement->next;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;
    g_autoptr(cJSON) copies = failure ? NULL : thread_list(next, false, &failure);
    const cJSON *copy = NULL;

    if (failure || !commit(replacement, &failure)) {
        give_up(replacement, failure);
        return;
    }
    /* Their agents hold sessions that now belong to the original threads. */
    cJSON_ArrayForEach (copy, copies)
        if (json_item(copy, "forked_from"))
            tasks_end_thread(next, json_string(copy, "id"));
    announce(replacement);

    SnapshotFilter older = {.tenant = next->record.tenant,
                            .sandbox_id = next->record.id,
                            .kind = "undo",
                            .spared = UNDO_SNAPSHOTS_KEPT};
    Batch *batch = batch_new();

    for (size_t i = 0; i < replacement->leaving->len; i++)
        if (sandbox_exists(replacement->leaving->pdata[i]))
            sandbox_delete(replacement->leaving->pdata[i], false, NULL, batch_done, batch_add(batch));
    sandbox_reapply(next, batch_done, batch_add(batch));
    secrets_publish(next, batch_done, batch_add(batch));
    if (replacement->uses_up_snapshot)
        snapshots_delete(&(SnapshotFilter){.tenant = next->record.tenant, .id = replacement->snapshot_id},
                         NULL, batch_done, batch_add(batch));
    snapshots_delete(&older, NULL, batch_done, batch_add(batch));
    batch_wait(batch, on_tidied, replacement);
}

static void on_next_ready(void *data, const GError *error)
{
    Replacement *replacement = data;

    if (error)
        give_up(replacement, error);
    else
        snapshot_capture(replacement->old, replacement->undo.text, replacement->undo_name, true,
                         on_undo_captured, replacement);
}

static Replacement *replacement_new(Sandbox *old, Sandbox *next, GPtrArray *rivals, Replaced *out)
{
    Replacement *replacement = g_new(Replacement, 1);

    *replacement = (Replacement){
        .old = old, .next = sandbox_ref(next), .leaving = g_ptr_array_ref(rivals), .undo = id_new()};
    g_ptr_array_add(rivals, sandbox_ref(old));
    replacements = g_slist_prepend(replacements, replacement);
    g_strlcpy(out->sandbox.text, next->record.id, sizeof out->sandbox.text);
    out->undo_snapshot = replacement->undo;
    return replacement;
}

static bool is_latest_undo(const SandboxRecord *record, const cJSON *snapshot)
{
    SnapshotFilter own = {.tenant = record->tenant, .sandbox_id = record->id, .kind = "undo"};
    g_autoptr(cJSON) latest = store_list_snapshots(&own, 0, NULL, 1, NULL);

    return latest && str_equal(json_string(latest->child, "id"), json_string(snapshot, "id"));
}

Call *replace_with_snapshot(Sandbox *old, const cJSON *snapshot, Replaced *out, DoneFn *done, void *data,
                            GError **error)
{
    g_auto(SandboxRecord) record = snapshot_record(snapshot);
    const SandboxRecord *current = &old->record;

    /* A tenant that is over its quota can still undo, but only by trading the latest undo snapshot for the
     * next. */
    bool trades = is_latest_undo(current, snapshot) && !quota_check_snapshots(current->tenant, 0, 1, NULL);
    if (!check_replaceable(old, error) || !(trades || quota_check_snapshots(current->tenant, 0, 1, error)))
        return NULL;
    carry_settings(&record, current);
    str_set(&record.replaces, current->id);
    str_set(&record.external_user_id, current->external_user_id);
    str_set(&record.external_project_id, current->external_project_id);
    str_set(&record.external_workspace_id, current->external_workspace_id);
    /* The list may have been changed since. */
    if (str_equal(json_string(snapshot, "sandbox_id"), current->id) && current->repositories) {
        cJSON_Delete(record.repositories);
        record.repositories = json_copy(current->repositories);
    }

    Sandbox *next = snapshot_launch(snapshot, &record, error);
    if (!next)
        return NULL;

    g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_unref);
    Replacement *replacement = replacement_new(old, next, rivals, out);
    GError *failure = NULL;

    replacement->snapshot_id = g_strdup(json_string(snapshot, "id"));
    replacement->uses_up_snapshot = trades;
    replacement->undo_name = str_equal(json_string(snapshot, "kind"), "undo")
                                 ? g_strdup("Before an undo")
                                 : g_strdup_printf("Before restoring \"%s\"", json_string(snapshot, "name"));
    if (fork_inherit(old, next, &failure))
        sandbox_wake(next, on_next_ready, replacement);
    else
        call_later(failure, on_next_ready, replacement);
    return waiters_add(&replacement->caller, done, data);
}

Call *replace_with_attempt(Sandbox *old, Sandbox *attempt, GPtrArray *rivals, Replaced *out, DoneFn *done,
                           void *data, GError **error)
{
    if (!check_replaceable(old, error) || !require_at_rest(attempt, "attempt", error))
        return NULL;

    Replacement *replacement = replacement_new(old, attempt, rivals, out);
    replacement->undo_name = g_strdup("Before keeping an attempt");
    call_later(NULL, on_next_ready, replacement);
    return waiters_add(&replacement->caller, done, data);
}

static void discard_unfinished(void *data, const GError *unused)
{
    g_autoptr(GPtrArray) all = data;

    for (size_t i = 0; i < all->len; i++)
        if (((const Sandbox *)all->pdata[i])->record.replaces)
            sandbox_delete(all->pdata[i], false, NULL, NULL, NULL);
}

static bool replace_start(GError **error)
{
    call_later(NULL, discard_unfinished, sandbox_all());
    return true;
}

const Module REPLACE_MODULE = {.start = replace_start};
