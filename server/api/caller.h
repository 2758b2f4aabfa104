/* The credentials that a request carries, and what a browser's request must satisfy beside them. */
#pragma once

#include "api/request.h"
#include "lib/relay_message.h"

/* The query parameters that stand in for headers, which EventSource and WebSocket cannot set. */
extern const char *const CALLER_PARAMETERS[];

Principal *caller_identify(Request *req, GError **error);
/* The login of a browser that any page may have sent here, or NULL. The answer must give that page nothing.
 */
Principal *caller_identify_visitor(Request *req);
/* For a request whose body is still to come. It checks the credential and no more. */
Principal *caller_vouch(const Head *head, GError **error);

/* For whatever a browser would do without being given a secret: Host must be one of ours, and the page that
 * sent it, if any, of that same origin. */
bool caller_check_own_page(Request *req, GError **error);

/* A NULL secret clears the cookie. */
void caller_set_cookie(Request *req, const char *secret);
