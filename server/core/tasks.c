#include "core/tasks.h"

#include "core/link.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/task_run.h"
#include "core/threads.h"
#include "store/tasks.h"

#include <string.h>

#define DEFAULT_TIMEOUT_S 600
#define MAX_TIMEOUT_S 86400
#define MAX_IMAGES 8
#define MAX_IMAGE_BYTES (5 * MIB)
#define MAX_IMAGES_BYTES (15 * MIB)
#define MAX_UNFINISHED_PER_TENANT 200
/* They wait in the database, outside the quota on history. */
#define MAX_IMAGE_BYTES_PER_TENANT (100 * MIB)

GSList *task_extensions;

void tasks_extend(const TaskExtension *extension)
{
    task_extensions = g_slist_append(task_extensions, (void *)extension);
}

static bool check_image(const cJSON *image, size_t *total_bytes, GError **error)
{
    static const char *const TYPES[] = {"image/png", "image/jpeg", "image/gif", "image/webp", NULL};
    static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *data = json_string(image, "data") ?: "";
    size_t length = strlen(data);
    size_t digits = strspn(data, BASE64);

    if (str_index(TYPES, json_string(image, "media_type")) < 0)
        return FAIL(error, ERROR_INVALID, "an image's 'media_type' must be image/png, /jpeg, /gif or /webp");
    if (digits == 0 || length % 4 || length - digits > 2 || strspn(data + digits, "=") != length - digits)
        return FAIL(error, ERROR_INVALID,
                    "an image's 'data' must be padded base64, with no prefix or line breaks");
    *total_bytes += digits * 3 / 4;
    if (digits * 3 / 4 > MAX_IMAGE_BYTES || *total_bytes > MAX_IMAGES_BYTES)
        return FAIL(error, ERROR_TOO_LARGE, "an image may have %zu MiB, and all together %zu MiB",
                    MAX_IMAGE_BYTES / MIB, MAX_IMAGES_BYTES / MIB);
    return json_check_keys(image, (const char *[]){"media_type", "data", NULL}, error);
}

static bool read_images(const cJSON *fields, const cJSON **images, size_t *total_bytes, GError **error)
{
    const cJSON *image = NULL;

    if (!json_read_array(fields, "images", MAX_IMAGES, images, error))
        return false;
    cJSON_ArrayForEach (image, *images)
        if (!check_image(image, total_bytes, error))
            return false;
    return true;
}

/* The thread's choices are the defaults, and are fixed for the task from here on. */
static cJSON *read_options(const Sandbox *sandbox, const cJSON *fields, const cJSON *thread, GError **error)
{
    g_autoptr(cJSON) options = cJSON_CreateObject();
    int64_t timeout_s = 0;
    bool checks = true;

    json_add_string(options, "model", json_string(thread, "model"));
    json_add_string(options, "permissions", json_string(thread, "permissions"));
    if (!thread_read_choices(fields, options, error) ||
        !json_read_int(fields, "timeout_s", 0, MAX_TIMEOUT_S, &timeout_s, error) ||
        !json_read_bool(fields, "checks", &checks, error))
        return NULL;
    json_add_int(options, "timeout_s", timeout_s ?: DEFAULT_TIMEOUT_S);
    json_add_bool(options, "checks", checks);
    json_add_int(options, "image_count", cJSON_GetArraySize(json_item(fields, "images")));
    for (GSList *link = task_extensions; link; link = link->next) {
        const TaskExtension *extension = link->data;
        if (extension->submit && !extension->submit(sandbox, fields, options, error))
            return NULL;
    }
    return g_steal_pointer(&options);
}

static bool admit(const Sandbox *sandbox, const cJSON *thread, bool names_thread, const cJSON *options,
                  GError **error)
{
    int unfinished = 0;
    size_t image_bytes = (size_t)json_int(options, "image_bytes");

    for (GList *link = runs.head; link; link = link->next) {
        const Run *run = link->data;

        if (!str_equal(run->tenant, sandbox->record.tenant))
            continue;
        unfinished++;
        image_bytes += (size_t)json_int(run->options, "image_bytes");
        if (run->sandbox == sandbox && json_bool(run->row, "implicit") && !names_thread)
            return FAIL(error, ERROR_TASK_IN_PROGRESS,
                        "task %s is still running; wait for it, cancel it, or use a thread to queue prompts",
                        run->id);
    }
    if (unfinished >= MAX_UNFINISHED_PER_TENANT)
        return FAIL(error, ERROR_RATE_LIMITED, "%d tasks are unfinished already", unfinished);
    if (image_bytes > MAX_IMAGE_BYTES_PER_TENANT)
        return FAIL(error, ERROR_RATE_LIMITED, "unfinished tasks may have %zu MiB of images in all",
                    MAX_IMAGE_BYTES_PER_TENANT / MIB);

    g_autoptr(cJSON) session = thread_session(sandbox, thread, options, error);
    return session != NULL;
}

static bool store_new_task(const char *id, Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const char *prompt = NULL;
    const cJSON *images = NULL;
    size_t image_bytes = 0;
    if (!json_require_string(fields, "prompt", TASK_MAX_PROMPT_BYTES, &prompt, error) ||
        !read_images(fields, &images, &image_bytes, error))
        return false;
    if (!prompt[strspn(prompt, " \t\r\n")])
        return FAIL(error, ERROR_INVALID, "'prompt' is blank");
    if (!quota_check_history(sandbox->record.tenant, (int64_t)strlen(prompt), error))
        return false;

    g_autoptr(Txn) txn = txn_begin(error);
    g_autoptr(cJSON) thread = txn ? thread_for_task(sandbox, fields, error) : NULL;
    g_autoptr(cJSON) options = thread ? read_options(sandbox, fields, thread, error) : NULL;
    if (!options)
        return false;
    json_add_int(options, "image_bytes", (int64_t)image_bytes);
    if (!admit(sandbox, thread, !str_empty(json_string(fields, "thread_id")), options, error))
        return false;

    g_autoptr(cJSON) task = cJSON_CreateObject();
    json_add_string(task, "id", id);
    json_add_string(task, "tenant_id", sandbox->record.tenant);
    json_add_string(task, "sandbox_id", sandbox->record.id);
    json_add_string(task, "thread_id", json_string(thread, "id"));
    json_add_string(task, "prompt", prompt);
    json_add(task, "options", g_steal_pointer(&options));
    return store_add_task(task, images, error) && txn_commit(txn, error);
}

bool task_check(Sandbox *sandbox, const cJSON *fields, GError **error)
{
    g_autoptr(Txn) never_committed = txn_begin(error);

    return never_committed && store_new_task(id_new().text, sandbox, fields, error);
}

cJSON *task_submit(Sandbox *sandbox, const cJSON *fields, GError **error)
{
    Id id = id_new();

    if (sandbox->record.state == SANDBOX_CREATING)
        return FAIL_NULL(error, ERROR_CONFLICT, "the sandbox is still being created");
    if (!engine_check(error))
        return NULL;

    g_autoptr(cJSON) task =
        store_new_task(id.text, sandbox, fields, error) ? task_find(sandbox, id.text, error) : NULL;
    if (!task || !run_load(json_copy(task), error))
        return NULL;
    queue_advance();
    return g_steal_pointer(&task);
}

cJSON *task_find(const Sandbox *sandbox, const char *id, GError **error)
{
    return store_find_task(sandbox->record.tenant, sandbox->record.id, id, error);
}

cJSON *task_list(const Sandbox *sandbox, const char *thread_id, const char *before, int limit, GError **error)
{
    g_autoptr(cJSON) bound = before ? task_find(sandbox, before, error) : NULL;

    if (before && !bound)
        return NULL;
    return store_list_tasks(sandbox->record.tenant, sandbox->record.id, thread_id, json_int(bound, "number"),
                            limit, error);
}

static void add_progress(cJSON *json, const Run *run)
{
    const cJSON *decision = NULL;

    json_add_string(json, "status", "running");
    if (!run)
        return;
    json_add_string(json, "phase", run->phase);
    if (run->state == RUN_QUEUED && run->waiting_for) {
        json_add_string(json, "waiting_for", run->waiting_for);
        json_add_int(json, "queue_position", run->position);
    }
    if (run->decisions->child) {
        cJSON *decisions = cJSON_AddArrayToObject(json, "decisions");
        cJSON_ArrayForEach (decision, run->decisions)
            json_add(decisions, NULL, json_copy(decision));
    }
}

static cJSON *outline(const cJSON *task)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", json_string(task, "id"));
    json_add_string(json, "thread_id", json_string(task, "thread_id"));
    json_add_string(json, "agent", json_string(task, "agent"));
    json_add_string(json, "prompt", json_string(task, "prompt"));
    json_add_time(json, "created_at", json_int(task, "created_at"));
    if (json_item(task, "result"))
        json_add_string(json, "status", json_string(json_item(task, "result"), "status"));
    else
        add_progress(json, run_find(json_string(task, "id")));
    return json;
}

cJSON *task_to_json(const cJSON *task)
{
    cJSON *json = json_copy(json_item(task, "result")) ?: outline(task);

    json_add_string(json, "sandbox_id", json_string(task, "sandbox_id"));
    return json;
}

cJSON *task_to_summary(const cJSON *task)
{
    const cJSON *result = json_item(task, "result");
    const cJSON *files = json_item(result, "files_changed");
    int64_t images = json_int(json_item(task, "options"), "image_count");
    bool reverted = json_item(task, "reverted_by") != NULL;
    cJSON *json = outline(task);

    json_add_string(json, "agent_message",
                    json_string(result, "agent_message_final") ?: json_string(result, "error_message"));
    json_add_string(json, "error_message", json_string(result, "error_message"));
    json_add(json, "files_changed", files && files->child ? json_copy(files) : NULL);
    json_add_string(json, "checkpoint_id", json_string(task, "checkpoint_id"));
    json_add_bool(json, "can_revert", result && json_item(task, "checkpoint_id") && !reverted);
    json_add_bool(json, "reverted", reverted);
    if (images)
        json_add_int(json, "image_count", images);
    return json;
}

cJSON *task_active(const Sandbox *sandbox, const char *thread_id)
{
    for (GList *link = runs.head; link; link = link->next) {
        const Run *run = link->data;

        if (run->sandbox == sandbox && (!thread_id || str_equal(run->thread_id, thread_id))) {
            cJSON *json = cJSON_CreateObject();
            json_add_string(json, "id", run->id);
            json_add_string(json, "status", "running");
            json_add_string(json, "phase", run->phase);
            json_add_bool(json, "needs_decision", run->decisions->child != NULL);
            return json;
        }
    }
    return NULL;
}

bool tasks_need_decision(const Sandbox *sandbox)
{
    for (GList *link = runs.head; link; link = link->next) {
        const Run *run = link->data;

        if (run->sandbox == sandbox && run->decisions->child)
            return true;
    }
    return false;
}

bool task_is_finished(const char *id)
{
    return !run_find(id);
}

bool task_is_waking(const char *id)
{
    const Run *run = run_find(id);

    return run && run->state == RUN_WAKING;
}

Call *task_watch(const char *id, DoneFn *done, void *data)
{
    Run *run = run_find(id);

    return run ? waiters_add(&run->watchers, done, data) : call_later(NULL, done, data);
}

cJSON *task_events(const cJSON *task, int64_t from, int limit, GError **error)
{
    return store_task_events(json_int(task, "number"), from, limit, error);
}

static void cancel_run(Run *run)
{
    if (run->state == RUN_RUNNING)
        run_stop(run, NULL);
    else
        run_fail(run, "cancelled", NULL, "the task was cancelled");
}

void task_cancel(const char *id)
{
    Run *run = run_find(id);

    if (run)
        cancel_run(run);
}

void tasks_end_thread(Sandbox *sandbox, const char *thread_id)
{
    for (GList *link = runs.head, *next = NULL; link; link = next) {
        next = link->next;
        if (str_equal(((Run *)link->data)->thread_id, thread_id))
            cancel_run(link->data);
    }
    tell_guest(sandbox, "DELETE", "/threads/%s/agent?all=true", thread_id);
    queue_forget_agents(sandbox, thread_id);
}

/* A stop ends the tasks that run. Those that wait will wake the sandbox again, unless it is gone. */
static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    if (change != SANDBOX_ENDED && change != SANDBOX_FORGOTTEN)
        return;

    bool gone = change == SANDBOX_FORGOTTEN || !sandbox_exists(sandbox);
    g_autofree char *message = gone ? g_strdup("the sandbox was deleted")
                                    : g_strjoin(": ", "the sandbox stopped under the task", reason, NULL);
    for (GList *link = runs.head, *next = NULL; link; link = next) {
        Run *run = link->data;

        next = link->next;
        if (run->sandbox == sandbox && (gone || run->state == RUN_RUNNING))
            run_fail(run, "sandbox_unavailable", NULL, message);
    }
    queue_forget_agents(sandbox, NULL);
}

static bool tasks_start(GError **error)
{
    static const LinkExtension LINK = {.message = faults_on_message};
    g_autoptr(cJSON) rows = store_unfinished_tasks(error);

    link_extend(&LINK);
    sandbox_observe(on_sandbox);
    while (rows && rows->child) {
        Run *run = run_load(cJSON_DetachItemFromArray(rows, 0), error);
        if (!run)
            return false;
        if (!sandbox_exists(run->sandbox) ||
            (run->started_at && run->sandbox->record.state == SANDBOX_STOPPED)) {
            run_fail(run, "sandbox_unavailable", NULL, "the sandbox stopped under the task");
        } else if (run->started_at) {
            queue_claim(run);
            run_reattach(run);
        }
    }
    queue_changed();
    return rows != NULL;
}

const Module TASKS_MODULE = {.check = queue_check, .start = tasks_start};
