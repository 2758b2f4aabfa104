/* The hosts that the proxy refused each sandbox. A row is {host, port, reason, count, first_at, last_at}. */
#pragma once

#include "store/store.h"

/* Adds to the count of {host, port, reason, count}. Only a sandbox's latest hundred are kept. */
bool store_note_refusal(const char *tenant, const char *sandbox_id, const cJSON *refusal, bool *is_new,
                        GError **error);
/* Latest first. */
cJSON *store_list_refusals(const char *tenant, const char *sandbox_id, GError **error);
bool store_clear_refusals(const char *tenant, const char *sandbox_id, GError **error);
