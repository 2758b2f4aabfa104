#include "lib/ticket.h"

#include <glib.h>
#include <string.h>

static char *sign(const char *token, const char *purpose, const char *ip)
{
    g_autofree char *subject = g_strconcat(purpose, " ", ip, NULL);

    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)token, strlen(token), subject, -1);
}

char *ticket_for_tunnel(const char *guest_token, const char *ip)
{
    return sign(guest_token, "tunnel", ip);
}

char *ticket_proof(const char *guest_token, const char *ip)
{
    return sign(guest_token, "proof", ip);
}
