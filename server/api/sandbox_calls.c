#include "api/sandbox_calls.h"

#include "core/guest.h"
#include "core/idle.h"
#include "core/lifecycle.h"
#include "core/reconcile.h"
#include "core/snapshots.h"

#include <inttypes.h>

#define MAX_KEY_BYTES 255
#define STATUS_TIMEOUT_S 1
#define LATEST_UNIX_TIME INT64_C(253402300799)

typedef struct {
    SandboxView *view;
    int status;
} Creation;

static void on_created(void *data, const GError *error)
{
    Request *req = data;
    const Creation *creation = req->state;

    if (request_resume(req, error))
        request_reply_json(req, creation->status, creation->view(req->sandbox));
}

static bool fail_create(Request *req, const CreateRequest *request, GError *failure, GError **error)
{
    if (!str_equal(failure->message, OWNER_MISMATCH)) {
        g_propagate_error(error, failure);
        return false;
    }

    g_autofree char *id = g_ascii_strup(json_string(request->fields, "id"), -1);
    cJSON *fields = cJSON_CreateObject();

    json_add_string(fields, "expected_external_user_id", sandbox_lookup(id)->record.external_user_id);
    request_fail_with(req, failure, fields);
    g_error_free(failure);
    return true;
}

bool call_create(Request *req, CreateRequest request, SandboxView *view, GError **error)
{
    CreateOutcome outcome = CREATE_NEW;
    GError *failure = NULL;

    request.tenant = req->tenant;
    request.by_operator = req->principal->role == ROLE_OPERATOR;
    request.idempotency_key = request_header(req, "idempotency-key");
    if (request.idempotency_key &&
        (!*request.idempotency_key || strlen(request.idempotency_key) > MAX_KEY_BYTES ||
         !g_str_is_ascii(request.idempotency_key)))
        return FAIL(error, ERROR_INVALID, "Idempotency-Key must be 1 to %d ASCII characters", MAX_KEY_BYTES);

    Sandbox *sandbox = sandbox_create(&request, &outcome, &failure);
    if (!sandbox)
        return fail_create(req, &request, failure, error);

    Creation creation = {view, outcome == CREATE_PROJECT_HAS_ONE ? 200 : 201};
    req->sandbox = sandbox_ref(sandbox);
    if (outcome != CREATE_NEW && !transition_busy(sandbox))
        return request_reply_json(req, creation.status, view(sandbox));
    req->state = request_own(req, g_memdup2(&creation, sizeof creation), g_free);
    return request_await(req, sandbox_wake(sandbox, on_created, req));
}

GPtrArray *call_search(Request *req, SandboxFilter filter, GError **error)
{
    filter.external_user_id = request_query(req, "external_user_id");
    filter.external_project_id = request_query(req, "external_project_id");
    return sandbox_search(req->tenant, &filter, error);
}

static void on_status(void *data, const cJSON *status, const GError *unanswered)
{
    Request *req = data;
    g_autoptr(GError) error = NULL;

    /* A guest that is too busy to answer still has a last status. */
    request_resume(req, NULL);
    if (status)
        guest_accept_status(req->sandbox, status);
    if (!((HandlerFn *)req->state)(req, &error))
        request_fail(req, error);
}

bool call_with_fresh_status(Request *req, HandlerFn *next, GError **error)
{
    if (!sandbox_is_awake(req->sandbox))
        return next(req, error);
    req->state = next;
    return request_await(req,
                         guest_call(req->sandbox, "GET", "/status", NULL, STATUS_TIMEOUT_S, on_status, req));
}

/* It goes on if the client leaves, so it does not belong to the request. */
typedef struct {
    Call call;
    Request *req;
    PurgedFn *reply;
    int64_t *freed_bytes;
    int64_t count;
    int64_t left;
    GError *error;
} Purge;

static void purge_leave(Call *call)
{
    ((Purge *)call)->req = NULL;
}

static void on_purged(void *data, const GError *error)
{
    Purge *purge = data;

    if (error && !purge->error)
        purge->error = g_error_copy(error);
    if (--purge->left)
        return;
    if (purge->req && request_resume(purge->req, purge->error))
        purge->reply(purge->req, purge->count, *purge->freed_bytes);
    g_clear_error(&purge->error);
    g_rc_box_release(purge->freed_bytes);
    g_free(purge);
}

/* The filter's tenant stays NULL if snapshots are to stay. */
static bool read_snapshot_choice(Request *req, SnapshotFilter *filter, GError **error)
{
    const char *choice = request_query(req, "snapshots") ?: "keep";

    if (str_equal(choice, "delete"))
        *filter = (SnapshotFilter){.tenant = req->tenant,
                                   .sandbox_id = request_param(req, "id"),
                                   .external_user_id = request_param(req, "user_id"),
                                   .external_project_id = request_param(req, "project_id")};
    return filter->tenant || str_equal(choice, "keep") ||
           FAIL(error, ERROR_INVALID, "'snapshots' must be keep or delete");
}

void call_reply_empty(void *req, const GError *error)
{
    if (request_resume(req, error))
        request_reply_empty(req, 204);
}

bool call_delete_keeping_workspace(Request *req, GError **error)
{
    SnapshotFilter snapshots = {0};

    if (!read_snapshot_choice(req, &snapshots, error) || !engine_check(error))
        return false;

    Batch *batch = batch_new();
    sandbox_delete(req->sandbox, true, NULL, batch_done, batch_add(batch));
    if (snapshots.tenant)
        snapshots_delete(&snapshots, NULL, batch_done, batch_add(batch));
    return request_await(req, batch_wait(batch, call_reply_empty, req));
}

bool call_purge(Request *req, GPtrArray *sandboxes, PurgedFn *reply, GError **error)
{
    SnapshotFilter snapshots = {0};

    if (!read_snapshot_choice(req, &snapshots, error))
        return false;
    if (!sandboxes->len && !snapshots.tenant)
        return reply(req, 0, 0);
    if (!engine_check(error))
        return false;

    Purge *purge = g_new(Purge, 1);
    *purge = (Purge){.call.cancel = purge_leave,
                     .req = req,
                     .reply = reply,
                     .freed_bytes = g_rc_box_new0(int64_t),
                     .count = sandboxes->len,
                     .left = sandboxes->len + (snapshots.tenant != NULL)};
    for (size_t i = 0; i < sandboxes->len; i++)
        sandbox_delete(sandboxes->pdata[i], false, purge->freed_bytes, on_purged, purge);
    if (snapshots.tenant)
        snapshots_delete(&snapshots, purge->freed_bytes, on_purged, purge);
    return request_await(req, &purge->call);
}

bool call_purge_one(Request *req, PurgedFn *reply, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const char *text = request_param(req, "id");
    Id id;

    if (!id_parse(text, strlen(text), &id))
        return FAIL(error, ERROR_INVALID, "'%.64s' is not a sandbox id, which is a ULID of 26 characters",
                    text);

    Sandbox *sandbox = sandbox_lookup(id.text);
    if (sandbox && str_equal(sandbox->record.tenant, req->tenant))
        g_ptr_array_add(found, sandbox);
    return call_purge(req, found, reply, error);
}

bool call_keepalive(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    int64_t until = 0;

    if (!body || !json_read_int(body, "until", 0, LATEST_UNIX_TIME, &until, error))
        return false;
    if (until * 1000 <= now_ms())
        return FAIL(error, ERROR_INVALID, "'until' must be a Unix time in the future, in seconds");
    idle_keep_alive(req->sandbox, until * 1000);

    cJSON *reply = cJSON_CreateObject();
    json_add_string(reply, "id", req->sandbox->record.id);
    json_add_int(reply, "keepalive_until", req->sandbox->record.keepalive_until / 1000);
    return request_reply_json(req, 200, reply);
}

/* A cursor is "<created_at>-<id>", so it stays valid when that object is deleted. */
bool call_read_cursor(Request *req, int64_t *created_at, const char **id, GError **error)
{
    const char *cursor = request_query(req, "cursor");
    char *rest = NULL;

    if (!cursor)
        return true;
    *created_at = g_ascii_strtoll(cursor, &rest, 10);
    *id = rest + (*rest == '-');
    return (*rest == '-' && id_parse(*id, strlen(*id), &(Id){0})) ||
           FAIL(error, ERROR_INVALID, "'cursor' must be the next_cursor of an earlier page");
}

void call_add_cursor(cJSON *page, int64_t created_at, const char *id)
{
    g_autofree char *cursor = g_strdup_printf("%" PRId64 "-%s", created_at, id);

    json_add_string(page, "next_cursor", cursor);
}

bool call_forward_or(Request *req, const char *json, GError **error)
{
    if (!req->sandbox)
        return request_reply_json(req, 200, cJSON_Parse(json));
    req->stream_slot = stream_slot_take(req->principal, error);
    return req->stream_slot && forward_to_guest(req, error);
}

bool require_created(const Request *req, GError **error)
{
    return req->sandbox->record.state != SANDBOX_CREATING ||
           FAIL(error, ERROR_CONFLICT, "the sandbox is still being created");
}

bool call_resume_woken(Request *req, const GError *error)
{
    g_autoptr(GError) unavailable = error_is(error, ERROR_INVALID) || error_is(error, ERROR_INTERNAL)
                                        ? error_new(ERROR_UNAVAILABLE, "%s", error->message)
                                        : NULL;

    return request_resume(req, unavailable ?: error);
}
