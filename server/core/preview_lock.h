/* Tells gateways what opens each sandbox's private previews, and keeps that current. See lib/preview_token.h.
 */
#pragma once

#include "core/sandbox.h"

extern const Module PREVIEW_LOCK_MODULE;

/* The `settings` of lib/preview_token.h. */
const cJSON *preview_lock_settings(void);
/* For a reload: those settings as the environment has them now, and putting them in force. */
cJSON *preview_lock_read_settings(GError **error);
void preview_lock_take_settings(cJSON *fresh);
/* What signs the sandbox's tokens. A later sandbox with the same id has another. */
char *preview_lock_key(const Sandbox *sandbox);
/* For whoever has added or removed a grant. */
void preview_lock_publish(const Sandbox *sandbox);
