/* The control plane without its HTTP: what all of core/ shares. */
#pragma once

#include "config.h"
#include "lib/crypto.h"
#include "lib/log.h"
#include "runtime/runtime.h"

/* A part of the core with settings or start-up work; core.c lists them. Either function may be NULL. */
typedef struct {
    /* Reads and checks its environment. It must change nothing outside the process. */
    bool (*check)(GError **error);
    /* The store is open, and the modules before it have started. */
    bool (*start)(GError **error);
} Module;

extern const Runtime *runtime;
/* The installation's key, for secrets at rest and derived tokens. */
extern Key secrets_key;

/* Checks every setting and the data directory, and changes nothing. */
bool core_check(GError **error);
bool core_start(GError **error);

/* Done when all changes so far are on disk and in force in every gateway. */
Call *core_settle(DoneFn *done, void *data);
