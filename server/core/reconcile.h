/* Keeps the stored state and the engine's in agreement: at start, after the engine was away, and on its
 * events. */
#pragma once

#include "core/sandbox.h"

extern const Module RECONCILE_MODULE;

/* ERROR_UNAVAILABLE, with the cause, while the engine is away. */
bool engine_check(GError **error);
/* ERROR_UNSUPPORTED, naming the runtime and the feature, unless `supported`. */
bool engine_require(bool supported, const char *feature, GError **error);
/* Where addresses change: records that of an instance just started, and takes it from its last owner. */
bool engine_claim_address(Sandbox *sandbox, GError **error);

/* Gives the sandbox an address, the one it had if possible. */
bool engine_attach(Sandbox *sandbox, GError **error);

/* "ip:port" of the gateway as sandboxes see it; NULL before the engine has ever answered. */
const char *engine_egress_address(void);

/* Compares the sandbox with its container shortly, when no transition is under way. */
void reconcile_soon(Sandbox *sandbox);
