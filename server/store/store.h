/* The database. Statements run on the loop and never wait for the disk: a commit survives a crash of the
 * process at once, and a power cut after store_sync. Each topic has its own header in this folder. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

/* Creates or migrates the file. Refuses one written by a newer release. */
bool store_open(const char *path, GError **error);
void store_close(void);
bool store_ping(GError **error);

/* Done when everything committed so far is on disk. Callers share flushes. */
Call *store_sync(DoneFn *done, void *data);
/* For a long run of writes, between its pieces: lets the loop turn, and the log be emptied. */
Call *store_rest(DoneFn *done, void *data);

/* A transaction, which may nest. It rolls back unless committed, and must end before the loop runs again. */
typedef struct Txn Txn;
Txn *txn_begin(GError **error);
bool txn_commit(Txn *txn, GError **error);
void txn_free(Txn *txn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Txn, txn_free)
