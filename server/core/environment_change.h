/* Moves a sandbox to another environment: gets the image while the sandbox goes on running, restarts it, and
 * follows its lifecycle commands. A sandbox's latest change and its log are kept in memory; that a restart is
 * due is stored. */
#pragma once

#include "core/sandbox.h"

extern const Module ENVIRONMENT_CHANGE_MODULE;

/* Done once the request and its files are accepted; the rest goes on. A cancel only drops the callback. */
Call *environment_change(Sandbox *sandbox, const cJSON *fields, DoneFn *done, void *data);

/* In the API's form. */
cJSON *environment_describe(const Sandbox *sandbox);

/* The log from *offset, which moves to its end; a start that is no longer kept is left out. Borrowed. */
const char *environment_log(const Sandbox *sandbox, size_t *offset);
/* Done when the log has grown or the change has ended. NULL if none is under way. */
Call *environment_await_log(const Sandbox *sandbox, DoneFn *done, void *data);
