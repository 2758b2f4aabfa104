#include "core/attempts.h"

#include "core/fork.h"
#include "core/lifecycle.h"
#include "core/tasks.h"
#include "core/usage.h"
#include "store/attempts.h"
#include "store/heritage.h"

#define MAX_ATTEMPTS 8

typedef struct {
    Sandbox *source;
    Id set;
    cJSON *fields;
    GPtrArray *forks;
    GError *error;
    Waiters caller;
} Setup;

/* The task of one of `prompts`. Its values are borrowed, since images are large. */
static cJSON *task_fields(const cJSON *fields, const cJSON *prompt)
{
    cJSON *task = cJSON_CreateObject();
    cJSON *item = NULL;

    if (cJSON_IsObject(prompt)) {
        cJSON_ArrayForEach (item, prompt)
            cJSON_AddItemReferenceToObject(task, item->string, item);
    } else {
        cJSON_AddItemReferenceToObject(task, "prompt", (cJSON *)prompt);
    }
    /* The first of two fields with one name counts. */
    cJSON_ArrayForEach (item, fields)
        if (!str_equal(item->string, "prompts"))
            cJSON_AddItemReferenceToObject(task, item->string, item);
    return task;
}

static bool check_prompts(Sandbox *source, const cJSON *fields, GError **error)
{
    const cJSON *prompts = NULL;
    const cJSON *prompt = NULL;
    int index = 0;

    if (!json_read_array(fields, "prompts", MAX_ATTEMPTS, &prompts, error))
        return false;
    cJSON_ArrayForEach (prompt, prompts) {
        g_autoptr(cJSON) task = task_fields(fields, prompt);

        if (!task_check(source, task, error)) {
            g_prefix_error(error, "prompts[%d]: ", index);
            return false;
        }
        index++;
    }
    return index || FAIL(error, ERROR_INVALID, "'prompts' must list 1 to %d prompts", MAX_ATTEMPTS);
}

static void on_set_up(void *data, const GError *unused)
{
    Setup *setup = data;

    waiters_finish(&setup->caller, setup->error);
    g_clear_error(&setup->error);
    g_ptr_array_unref(setup->forks);
    cJSON_Delete(setup->fields);
    sandbox_unref(setup->source);
    g_free(setup);
}

static void give_up(Setup *setup)
{
    Batch *batch = batch_new();

    for (size_t i = 0; i < setup->forks->len; i++)
        sandbox_delete(setup->forks->pdata[i], false, NULL, batch_done, batch_add(batch));
    batch_wait(batch, on_set_up, setup);
}

static bool submit(Sandbox *fork, const cJSON *all_fields, const cJSON *prompt, GError **error)
{
    g_autoptr(cJSON) fields = task_fields(all_fields, prompt);
    const char *thread_id = json_string(fields, "thread_id");

    if (!sandbox_exists(fork))
        return FAIL(error, ERROR_NOT_FOUND, "a fork was deleted");
    if (!str_empty(thread_id)) {
        g_autoptr(cJSON) copy =
            store_find_thread_copy(fork->record.tenant, fork->record.id, thread_id, error);

        if (!copy)
            return false;
        cJSON_ReplaceItemInObjectCaseSensitive(fields, "thread_id", json_copy(json_item(copy, "id")));
    }

    g_autoptr(cJSON) task = task_submit(fork, fields, error);
    return task && store_set_attempt_task(fork->record.id, json_string(task, "id"), error);
}

static void on_forks_running(void *data, const GError *error)
{
    Setup *setup = data;
    const cJSON *prompts = json_item(setup->fields, "prompts");

    setup->error = error ? g_error_copy(error) : NULL;
    for (int i = 0; !setup->error && i < (int)setup->forks->len; i++)
        submit(setup->forks->pdata[i], setup->fields, cJSON_GetArrayItem(prompts, i), &setup->error);
    if (setup->error)
        give_up(setup);
    else
        on_set_up(setup, NULL);
}

static bool add_fork(Setup *setup, int64_t created_at, GError **error)
{
    Sandbox *fork = sandbox_fork(setup->source, NULL, FORK_THREADS, NULL, error);
    g_autoptr(cJSON) row = cJSON_CreateObject();

    if (!fork)
        return false;
    json_add_string(row, "sandbox_id", fork->record.id);
    json_add_string(row, "tenant_id", fork->record.tenant);
    json_add_string(row, "source_id", setup->source->record.id);
    json_add_string(row, "set_id", setup->set.text);
    json_add_int(row, "position", setup->forks->len);
    json_add_int(row, "created_at", created_at);
    g_ptr_array_add(setup->forks, sandbox_ref(fork));
    return store_add_attempt(row, error);
}

Call *attempts_start(Sandbox *source, const cJSON *fields, Id *set, DoneFn *done, void *data, GError **error)
{
    if (!check_prompts(source, fields, error))
        return NULL;

    Setup *setup = g_new(Setup, 1);
    int64_t created_at = now_ms();

    *set = id_new();
    *setup = (Setup){.source = sandbox_ref(source),
                     .set = *set,
                     .fields = json_copy(fields),
                     .forks = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_unref)};
    for (const cJSON *prompt = json_item(fields, "prompts")->child; prompt && !setup->error;
         prompt = prompt->next)
        add_fork(setup, created_at, &setup->error);
    if (setup->error) {
        give_up(setup);
    } else {
        Batch *batch = batch_new();

        for (size_t i = 0; i < setup->forks->len; i++)
            sandbox_wake(setup->forks->pdata[i], batch_done, batch_add(batch));
        batch_wait(batch, on_forks_running, setup);
    }
    return waiters_add(&setup->caller, done, data);
}

static Sandbox *fork_of(const cJSON *row)
{
    return sandbox_find(json_string(row, "tenant_id"), json_string(row, "sandbox_id"), NULL);
}

/* NULL for one that has not begun, or is gone. */
static cJSON *attempt_to_json(const cJSON *row)
{
    static const char *const SHOWN[] = {"sandbox_id", "prompt", "agent", "status", "files_changed"};
    const Sandbox *fork = fork_of(row);
    const char *task_id = json_string(row, "task_id");
    g_autoptr(cJSON) stored = fork && task_id ? task_find(fork, task_id, NULL) : NULL;

    if (!stored)
        return NULL;

    int port = sandbox_main_port(fork);
    g_autofree char *preview = port ? hosts_preview_url(&config.hosts, fork->record.id, port) : g_strdup("");
    g_autofree char *diff = g_strdup_printf("/v1/sandboxes/%s/tasks/%s/diff", fork->record.id, task_id);
    g_autofree char *events = g_strdup_printf("/v1/sandboxes/%s/tasks/%s/events", fork->record.id, task_id);
    g_autoptr(cJSON) tokens = usage_of_task(fork->record.tenant, task_id, NULL);
    cJSON *task = task_to_json(stored);
    cJSON *json = cJSON_CreateObject();

    json_add_int(json, "index", json_int(row, "position"));
    json_add_string(json, "task_id", task_id);
    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++)
        json_add(json, SHOWN[i], json_copy(json_item(task, SHOWN[i])));
    json_add_string(json, "preview_url", preview);
    json_add_string(json, "diff_url", diff);
    json_add_string(json, "events_url", events);
    json_add_string(json, "verdict", json_string(json_item(task, "verification"), "status"));
    json_add_number(json, "cost", json_number(json_item(task, "tokens") ?: tokens, "cost"));
    json_add(json, "task", task);
    return json;
}

static cJSON *set_new(const cJSON *row)
{
    cJSON *set = cJSON_CreateObject();

    json_add_string(set, "id", json_string(row, "set_id"));
    json_add_string(set, "sandbox_id", json_string(row, "source_id"));
    json_add_string(set, "status", "finished");
    json_add_number(set, "cost", 0);
    json_add_time(set, "created_at", json_int(row, "created_at"));
    cJSON_AddArrayToObject(set, "attempts");
    return set;
}

static cJSON *describe_sets(const Sandbox *source, const char *set_id, GError **error)
{
    g_autoptr(cJSON) rows = store_list_attempts(source->record.tenant, source->record.id, set_id, error);
    cJSON *sets = rows ? cJSON_CreateArray() : NULL;
    cJSON *set = NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows) {
        cJSON *attempt = attempt_to_json(row);

        if (!attempt)
            continue;
        if (!str_equal(json_string(set, "id"), json_string(row, "set_id"))) {
            set = set_new(row);
            json_add(sets, NULL, set);
        }
        if (str_equal(json_string(attempt, "status"), "running"))
            json_set(set, "status", cJSON_CreateString("running"));
        json_set(set, "cost", cJSON_CreateNumber(json_number(set, "cost") + json_number(attempt, "cost")));
        json_add(json_item(set, "attempts"), NULL, attempt);
    }
    return sets;
}

cJSON *attempts_list(const Sandbox *source, GError **error)
{
    return describe_sets(source, NULL, error);
}

cJSON *attempts_find(const Sandbox *source, const char *set, GError **error)
{
    g_autoptr(cJSON) sets = describe_sets(source, set, error);

    if (sets && !sets->child)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "attempt set not found");
    return cJSON_DetachItemFromArray(sets, 0);
}

Call *attempts_keep(Sandbox *source, const char *set, const char *sandbox_id, Replaced *out, DoneFn *done,
                    void *data, GError **error)
{
    g_autoptr(cJSON) rows = store_list_attempts(source->record.tenant, source->record.id, set, error);
    g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_unref);
    Sandbox *kept = NULL;
    const cJSON *row = NULL;

    if (!rows)
        return NULL;
    cJSON_ArrayForEach (row, rows) {
        Sandbox *fork = fork_of(row);

        if (fork && g_ascii_strcasecmp(fork->record.id, sandbox_id) == 0)
            kept = fork;
        else if (fork)
            g_ptr_array_add(rivals, sandbox_ref(fork));
    }
    if (!kept)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "the set has no attempt in the sandbox '%.64s'", sandbox_id);

    return replace_with_attempt(source, kept, rivals, out, done, data, error);
}

/* Takes the rows and the error. */
static Call *erase_forks(cJSON *rows, GError *error, DoneFn *done, void *data)
{
    Batch *batch = batch_new();
    const cJSON *row = NULL;

    call_later(error, batch_done, batch_add(batch));
    cJSON_ArrayForEach (row, rows)
        if (fork_of(row))
            sandbox_delete(fork_of(row), false, NULL, batch_done, batch_add(batch));
    cJSON_Delete(rows);
    return batch_wait(batch, done, data);
}

Call *attempts_discard(const Sandbox *source, const char *set, DoneFn *done, void *data)
{
    GError *error = NULL;
    cJSON *rows = store_list_attempts(source->record.tenant, source->record.id, set, &error);

    return erase_forks(rows, error, done, data);
}

Call *step_discard_attempts(Transition *transition, GError **error)
{
    return attempts_discard(transition->sandbox, NULL, transition_next, transition);
}

static void discard_unbegun(void *rows, const GError *unused)
{
    erase_forks(rows, NULL, NULL, NULL);
}

static bool attempts_module_start(GError **error)
{
    cJSON *rows = store_unbegun_attempts(error);

    return rows && call_later(NULL, discard_unbegun, rows);
}

const Module ATTEMPTS_MODULE = {.start = attempts_module_start};
