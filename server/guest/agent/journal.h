/* One task's numbered events, as lines of {"n","type","data"}, kept until the control plane has its copy.
 * They are held in memory, so a full disk loses none. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

typedef struct Journal Journal;

Journal *journal_new(void);
/* Those who wait are called, with an error. */
void journal_free(Journal *journal);

/* These take `data`. Once half of the journal's room is used, details are dropped and one `notice` says so.
 * Other events may fill most of the rest; the last one, `done`, always fits. */
void journal_add(Journal *journal, const char *type, cJSON *data);
void journal_add_detail(Journal *journal, const char *type, cJSON *data);
void journal_add_phase(Journal *journal, const char *phase);
void journal_add_notice(Journal *journal, const char *text);
void journal_finish(Journal *journal, cJSON *result);

size_t journal_count(const Journal *journal);
bool journal_is_finished(const Journal *journal);
/* Event `n`, with its newline; borrowed until the next is added. */
const char *journal_line(const Journal *journal, size_t n, size_t *length);
/* Calls back when the next event has been added. */
Call *journal_wait(Journal *journal, DoneFn *done, void *data);
