/* Keeps model calls within a tenant's monthly budget and their task's.
 *
 * A call's cost is known only at its end, so each one under way claims the most that it may use. A call may
 * start while what is spent and what others claim leave something over. So a budget is passed by one call at
 * most, however many are made at once.
 *
 * Gateways tell each other their claims. That takes a moment, so each also keeps to its share of what is
 * left, and a budget is passed by one call for each gateway at most. */
#pragma once

#include "gateway/ledger.h"

/* Zero-initialise it. */
typedef struct {
    const Sandbox *sandbox;
    Id task; /* empty for none */
    Spend most;
    bool firm; /* `most` comes from the request's body, and is no longer a guess */
    GList link;
} Claim;

/* Finds the call's task, by the thread that it names, and claims `most` until the release. ERROR_BUDGET if a
 * budget is spent, and ERROR_RATE_LIMITED if other calls claim what is left. */
bool budget_claim(Claim *claim, const Sandbox *sandbox, const char *thread, Spend most, GError **error);
/* The same check, with the real figure. */
bool budget_confirm(Claim *claim, Spend most, GError **error);
/* Whether money is capped for this call. */
bool budget_needs_price(const Claim *claim);
/* After the call's charge is in the ledger. It does nothing if there is no claim. */
void budget_release(Claim *claim);

/* Calls back when one of the tenant's claims has changed. */
Call *budget_wait(const Sandbox *sandbox, DoneFn *done, void *data);

/* These take the link's messages `gateways` and `claims`. */
void budget_note_gateways(const cJSON *message);
void budget_note_claims(const cJSON *message);
