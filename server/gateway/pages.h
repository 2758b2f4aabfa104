/* The gateway's own answers to visitors: a page for a browser's navigation, and plain text for the rest. */
#pragma once

#include "lib/relay.h"

/* The progress page sends this header to wait for the app without asking it anything. */
#define PAGE_WAIT_HEADER "X-Sandboxd-Wait"

bool page_is_navigation(const Head *request);

/* `reason` goes into X-Wake-Error and may be NULL. `message` is a sentence, and may come from a guest. */
void page_refuse(Exchange *exchange, int status, const char *reason, const char *message);
void page_show_progress(Exchange *exchange);
