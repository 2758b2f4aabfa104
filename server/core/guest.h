/* Calls to a sandbox's guest. The tenant controls the guest: every reply is untrusted input. None of these
 * wakes the sandbox or keeps it awake. */
#pragma once

#include "core/sandbox.h"
#include "lib/http_client.h"

extern const Module GUEST_MODULE;

/* Whether record.address is there, and still its own. */
bool guest_require_address(const Sandbox *sandbox, GError **error);

/* As http_start, with `request->url` a path. A reply of 400 or more comes with the error that it describes,
 * and no reply is ERROR_SANDBOX_UNAVAILABLE. It also fails when the sandbox ends. */
Call *guest_request(Sandbox *sandbox, const HttpRequest *request, HttpDoneFn *done, void *data);
/* http_resume for such a call. */
void guest_resume(Call *call);

/* Those two errors, for a caller with a connection of its own. */
GError *guest_refusal(int status, const cJSON *body);
GError *guest_unreachable(const GError *cause);

/* `reply` is an object, an empty one if the guest sent no body. `body` may be NULL. */
typedef void GuestReplyFn(void *data, const cJSON *reply, const GError *error);
Call *guest_call(Sandbox *sandbox, const char *method, const char *path, const cJSON *body, double timeout_s,
                 GuestReplyFn *done, void *data);

/* Sends the configuration, waiting for a guest that is still starting. */
Call *guest_configure(Sandbox *sandbox, DoneFn *done, void *data);
/* Lets a module add fields to that configuration. */
void guest_extend_config(void (*extend)(const Sandbox *sandbox, cJSON *config));

/* Takes in a status that the guest sent. */
void guest_accept_status(Sandbox *sandbox, const cJSON *status);
/* One of starting, ready, down, error and none. */
const char *guest_preview_status(const Sandbox *sandbox);
/* Follows the guest's status while the sandbox runs or is paused. */
void guest_watch(Sandbox *sandbox);
