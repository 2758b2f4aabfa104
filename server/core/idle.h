/* The idle reaper: pauses what nobody uses, stops what has long been paused, and removes the containers of
 * what has long been stopped. */
#pragma once

#include "core/sandbox.h"

extern const Module IDLE_MODULE;

typedef enum {
    AWAKE_TASK = 1 << 0,
    AWAKE_COMMAND = 1 << 1,
    AWAKE_KEEPALIVE = 1 << 2,
    AWAKE_ALWAYS_ON = 1 << 3,
    AWAKE_ACTIVITY = 1 << 4, /* used within the idle threshold */
    AWAKE_REAPER_OFF = 1 << 5,
} AwakeReasons;

/* In the order of the bits. */
extern const char *const AWAKE_REASON_NAMES[];

/* Why a running sandbox is not paused. */
AwakeReasons idle_reasons(const Sandbox *sandbox);
/* Whether it may be paused early: nothing holds it, and it has not been used for `grace_s`. */
bool idle_can_yield(const Sandbox *sandbox, int64_t grace_s);
/* When it will be paused if nothing more happens; 0 if that is not in sight. */
int64_t idle_sleeps_at(const Sandbox *sandbox);

/* Keeps it from sleeping until then, within the installation's and the tenant's maximum. */
void idle_keep_alive(Sandbox *sandbox, int64_t until_ms);
