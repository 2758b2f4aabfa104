/* The warm pool: paused sandboxes of no tenant whose app already serves. Each is handed out once. */
#pragma once

#include "core/sandbox.h"

extern const Module POOL_MODULE;

/* If a member fits the new record, gives the record that member's identity; storing it completes the claim.
 */
void pool_claim(SandboxRecord *record);

/* The volume that a new home of this template can be a copy of, or NULL. */
const char *pool_use_starter(const char *template);

/* Fills the pool once nothing else is going on. */
void pool_refill_soon(void);
