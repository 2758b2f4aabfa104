/* Attempts: several prompts tried at once, each in a fork of one sandbox. For every call here, a cancel only
 * drops the callback. */
#pragma once

#include "core/replace.h"
#include "core/transition.h"

extern const Module ATTEMPTS_MODULE;

/* From `prompts` and the fields of a task. Done when every fork has its task, or none is left. */
Call *attempts_start(Sandbox *source, const cJSON *fields, Id *set, DoneFn *done, void *data, GError **error);

/* In the API's form, newest first. */
cJSON *attempts_list(const Sandbox *source, GError **error);
cJSON *attempts_find(const Sandbox *source, const char *set, GError **error);

/* The fork `sandbox_id` replaces the source, and the set's other forks are erased. */
Call *attempts_keep(Sandbox *source, const char *set, const char *sandbox_id, Replaced *out, DoneFn *done,
                    void *data, GError **error);

/* Erases the forks of one set or, for NULL, of all. */
Call *attempts_discard(const Sandbox *source, const char *set, DoneFn *done, void *data);
StepFn step_discard_attempts;
