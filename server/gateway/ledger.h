/* Carries metered usage to the control plane. A report is repeated until it is acknowledged, and applied
 * once. What is left when the process ends goes to a file, which the next gateway takes up. */
#pragma once

#include "gateway/price.h"
#include "gateway/table.h"

typedef struct {
    double tokens;
    double cost;
} Spend;

typedef struct {
    const Sandbox *sandbox;
    const char *task; /* "" for none */
    const char *model;
    bool operator_key;
    bool priced;
    Usage usage;
    double cost;
} Charge;

void ledger_open(const char *data_dir);
void ledger_close(void);

void ledger_add(const Charge *charge);

/* All that is known to be spent, acknowledged or not. `task` is an item of a `sandbox` message's `tasks`. */
Spend ledger_month(const char *tenant);
Spend ledger_task(const cJSON *task);

/* On a new link. */
void ledger_repeat(void);
/* Takes a `usage_ack` message. */
void ledger_acknowledge(const cJSON *message);
