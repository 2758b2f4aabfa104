/* A request for a preview: check access, wake and hold, reach the app, and watch for real traffic. */
#pragma once

#include "gateway/table.h"
#include "gateway/visitor.h"

/* How many may be open at once, for all tenants together. */
void preview_set_capacity(unsigned requests);
void preview_route(Exchange *exchange, const Visitor *visitor, const Id *id, int port);

/* The sandbox's entry has changed: moves its held requests on, and ends what is no longer allowed. */
void preview_review(Sandbox *sandbox);
/* Answers its held requests. `reason` and `message` are those of `wake_failed`, and may be NULL. */
void preview_fail_wake(Sandbox *sandbox, const char *reason, const char *message);
