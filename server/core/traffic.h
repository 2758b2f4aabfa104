/* A tenant's share of the API: its request rate and its open streams. The operator has no such limits.
 * Refusals are ERROR_RATE_LIMITED. */
#pragma once

#include "core/auth.h"

bool traffic_admit(const Principal *principal, int *retry_after_s, GError **error);

/* Counts as one open stream until freed. */
typedef struct StreamSlot StreamSlot;
StreamSlot *stream_slot_take(const Principal *principal, GError **error);
void stream_slot_free(StreamSlot *slot);

int traffic_streams(const char *tenant);
