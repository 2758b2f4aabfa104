/* The other gateways, and what their model calls under way claim of each tenant's budgets. */
#pragma once

#include "gateway/ledger.h"

/* How many gateways the control plane last knew of, this one included. */
int peers_count(void);
/* With a NULL `task`, for all of the tenant's calls. */
Spend peers_claimed(const char *tenant, const char *task);

/* These take the link's messages `gateways` and `claims`. */
void peers_set(const cJSON *message);
void peers_note_claims(const cJSON *message);
