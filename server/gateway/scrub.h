/* Makes one response fit for a sandbox: unpacked, and with secrets overwritten. Hosts quote a key that they
 * reject, and some echo whole requests. */
#pragma once

#include "lib/relay.h"

typedef struct Scrub Scrub;

Scrub *scrub_new(void);
void scrub_free(Scrub *scrub);
/* Hides a copy of the text, as it is and as JSON and URLs would spell it. */
void scrub_hide(Scrub *scrub, const char *secret);
/* The same for the base64 of a Basic credential, which the sandbox sent as `stand_in`. */
void scrub_hide_login(Scrub *scrub, const char *login, const char *stand_in);

/* From on_response. The error completes "<the host> ...". */
bool scrub_begin(Scrub *scrub, Exchange *exchange, const Head *response, GError **error);
/* From write_response. */
void scrub_header(const Scrub *scrub, const Header *header, GString *out);
/* From filter_response. False if the body cannot be unpacked. */
bool scrub_body(Scrub *scrub, const char *bytes, size_t length, GString *out);
