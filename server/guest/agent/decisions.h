/* The permission requests of one task that wait for a person. */
#pragma once

#include "guest/agent/journal.h"
#include "guest/agent/session.h"

/* Zero-initialise it and set the first two fields, which must outlive it. */
typedef struct {
    Journal *journal;
    const char *thread_id;
    GQueue pending;
} Decisions;

/* The id of the first of an ACP request's options that allows, or that rejects; once rather than always. */
const char *decision_pick_option(const cJSON *params, bool allow);

/* Records a `decision` event about `tool`, which is taken. */
void decisions_add(Decisions *decisions, const cJSON *request_id, const cJSON *params, cJSON *tool);
/* `answer` is {"option"} or {"allow"}. */
bool decisions_answer(Decisions *decisions, const char *id, const cJSON *answer, GError **error);
void decisions_withdraw_all(Decisions *decisions);
