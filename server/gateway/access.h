/* Who may see a private preview. It needs nothing but the table. docs/private-previews.md gives the rules. */
#pragma once

#include "gateway/table.h"
#include "gateway/visitor.h"
#include "lib/preview_token.h"

typedef struct {
    Exchange *exchange;
    const Visitor *visitor;
    const Sandbox *sandbox;
    int port;
} Knock;

/* Such a request is the gateway's own, on a public preview too. */
static inline bool access_is_entry(const Knock *knock)
{
    return knock->port == ENTRY_PORT ||
           g_str_has_prefix(relay_request(knock->exchange)->target, PREVIEW_ENTRY_PATH "?");
}

void access_answer_entry(const Knock *knock);

/* When the request's access ends. If it has none, the result is 0 and the exchange is answered or aborted. */
int64_t access_admit(const Knock *knock);
