/* For a sandbox whose address may since have become another's. A gateway shows the guest a ticket, and
 * neither sends it a request nor serves one of its own before it has answered with its proof. Both are of use
 * at that one address only, and neither gives away the other or the guest's token. */
#pragma once

#define TICKET_PROOF_HEADER "x-guest-proof"

char *ticket_for_tunnel(const char *guest_token, const char *ip);
char *ticket_proof(const char *guest_token, const char *ip);
