/* What the two families of sandbox routes do alike. */
#pragma once

#include "api/routes.h"
#include "core/create.h"

typedef cJSON *SandboxView(const Sandbox *sandbox);

/* Creates a sandbox from `request` (its tenant and key are filled in), waits until it runs, and replies. */
bool call_create(Request *req, CreateRequest request, SandboxView *view, GError **error);

/* The caller's sandboxes that match the query's external ids, with `filter` for the rest. */
GPtrArray *call_search(Request *req, SandboxFilter filter, GError **error);

/* Brings req->sandbox's guest status up to date if it is awake, without counting as activity, then calls
 * `next`. */
bool call_with_fresh_status(Request *req, HandlerFn *next, GError **error);

/* Erases these sandboxes and their workspaces, then calls `reply`. With the query snapshots=delete, this and
 * the next two also take the snapshots of what the path names. */
typedef bool PurgedFn(Request *req, int64_t count, int64_t freed_bytes);
bool call_purge(Request *req, GPtrArray *sandboxes, PurgedFn *reply, GError **error);
/* The same for the id in the path, which may be unknown, or a kept workspace's. */
bool call_purge_one(Request *req, PurgedFn *reply, GError **error);

/* Deletes req->sandbox, but keeps its workspace. */
HandlerFn call_delete_keeping_workspace;

/* A DoneFn that answers 204. */
void call_reply_empty(void *req, const GError *error);

/* ERROR_CONFLICT while req->sandbox is being created. */
bool require_created(const Request *req, GError **error);

HandlerFn call_keepalive;

/* request_resume after a wake that the caller asked for. A failure of the engine is a 503. */
bool call_resume_woken(Request *req, const GError *error);

/* Pages of what is ordered by age and id. Without a cursor, *id stays as it is. */
bool call_read_cursor(Request *req, int64_t *created_at, const char **id, GError **error);
void call_add_cursor(cJSON *page, int64_t created_at, const char *id);

/* Under an app: forwards the call to its current sandbox or, without one, answers 200 with this JSON. */
bool call_forward_or(Request *req, const char *json, GError **error);
