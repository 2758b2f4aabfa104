/* Git's smart HTTP for a sandbox that has a pass: /git/<pass>/... leads to one repository, with its token. */
#pragma once

#include "gateway/table.h"

#define GIT_PREFIX "/git/"

/* How many exchanges may be under way at once, for all tenants together. */
void git_set_capacity(unsigned count);
/* `sandbox` may be NULL. */
void git_route(Sandbox *sandbox, Exchange *exchange, const Head *request);
/* Ends the exchanges whose pass is gone. */
void git_review(const Sandbox *sandbox);
