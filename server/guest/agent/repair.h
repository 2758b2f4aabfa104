/* Decides whether an agent is asked to mend what the checks found, and words the request. */
#pragma once

#include "lib/json.h"

/* Zero-initialise it. */
typedef struct {
    int attempts;
    char *tree;     /* of the last round */
    char *evidence; /* likewise */
    int64_t tokens_before;
    double cost_before;
} Repair;

/* What is known after a round of checks. */
typedef struct {
    int max_attempts;
    bool changed_files; /* since the task began */
    bool others_working;
    const char *tree; /* names the files as they are now; NULL if unknown */
} RepairFacts;

/* The prompt for another attempt. Else NULL, and a failed `verification` gets its `stopped_because`. */
char *repair_next(Repair *repair, const RepairFacts *facts, cJSON *verification);
/* Takes the task's totals so far, and sets the repairs' share of them in `verification`. */
void repair_account(Repair *repair, int64_t tokens, double cost, cJSON *verification);
void repair_clear(Repair *repair);
