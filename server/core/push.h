/* Web Push: tells people that a task has ended or needs a decision, unless they have a tab open. A
 * subscription belongs to a user, and shares the queues and the sender of core/webhooks.h. */
#pragma once

#include "core/auth.h"

extern const Module PUSH_MODULE;

/* Both in the API's form. Subscribing again with one endpoint replaces the earlier subscription. */
cJSON *push_describe(const Principal *caller, GError **error);
cJSON *push_subscribe(const Principal *caller, const cJSON *fields, GError **error);
bool push_unsubscribe(const Principal *caller, const char *id, GError **error);
/* Queues a notification, whether or not a tab is open. */
bool push_test(const Principal *caller, const char *id, GError **error);

/* For whoever streams events to a caller: a browser's stream is an open tab until it is cancelled. The
 * principal must last that long. */
Call *push_note_viewer(const Principal *caller);

/* For webhook_sender.c: the encrypted body for a delivery, with the request's headers added to `headers`. */
GBytes *push_prepare(const cJSON *delivery, const char *secret, GPtrArray *headers, GError **error);
