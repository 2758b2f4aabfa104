/* The cookies and the header that carry a visitor's token, and how they are kept from the app. */
#pragma once

#include "lib/relay_message.h"

#define ACCESS_HEADER "X-Sandboxd-Preview-Token"

/* The value of every cookie of ours. A script on another preview can add some, but not replace the real one.
 */
GStrv access_cookies_read(const Head *request);
/* Appends Set-Cookie lines. */
void access_cookies_write(GString *out, const char *token, int64_t lifetime_s, bool https);

/* Copies a request's header, less what is ours. */
void access_copy_header(GString *out, const Header *header);
/* Whether a Set-Cookie value, or one pair of a Cookie header, names a cookie of ours. */
bool access_cookie_is_ours(const char *text);
