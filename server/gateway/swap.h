/* Writes a proxied request's head, with bound secrets in place of their placeholders. Bodies are left alone:
 * hosts store and publish those. */
#pragma once

#include "gateway/scrub.h"
#include "lib/json.h"

typedef struct {
    const cJSON *secrets; /* the sandbox's, by name */
    const char *host;
    bool tls;
    Scrub *scrub;    /* learns what to hide; NULL if no secret is bound to the host */
    GPtrArray *used; /* gets the names of those put in */
} Swap;

bool swap_binds(const cJSON *secrets, const char *host);

/* Fails if a placeholder stands where its secret may not go. One of another host or sandbox stays as it is.
 */
bool swap_write_request(const Swap *swap, const Head *request, GString *out, GError **error);
