/* The pressure reaper and admission. Free memory is a cache of sleeping sandboxes; this decides when it must
 * shrink, and core/relief.h shrinks it. */
#pragma once

#include "core/sandbox.h"

extern const Module PRESSURE_MODULE;

/* Frees what waking this sandbox needs, as far as it can. NULL, with no callback, if there is room already.
 */
Call *pressure_make_room(const Sandbox *sandbox, DoneFn *done, void *data);
/* ERROR_CAPACITY unless there is room now; if there is, it is set aside for a few seconds. */
bool pressure_admit(const Sandbox *sandbox, GError **error);

/* Whether a pool member fits without bringing the reaper near. */
bool pressure_has_spare_memory(void);
double pressure_available_percent(void);
/* A sandbox used this recently is not idle enough to make room for another. */
int64_t pressure_grace_s(void);
