/* What the router does around every handler: who may call, how often, from which page, and the audit log. */
#pragma once

#include "api/routes.h"

/* Whether a sandbox's token can call the route, for its own sandbox. */
bool guard_takes_tokens(const Route *route);

/* Answers a CORS preflight for the route, if its origin is allowed. */
bool guard_answer_preflight(Request *req, const Route *route);

/* Sets the request's principal and tenant. The request then fails if they cease to be valid. */
bool guard_admit(Request *req, GError **error);

/* The request's status is settled. */
void guard_audit(Request *req, int status);
