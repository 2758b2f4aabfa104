#include "gateway/egress.h"

#include "gateway/caller.h"
#include "gateway/git.h"
#include "gateway/hold.h"
#include "gateway/model.h"
#include "gateway/proxy.h"

static Waiters synced;

void egress_set_capacity(unsigned count)
{
    model_set_capacity(count / 2);
    proxy_set_capacity(count * 7 / 16);
    git_set_capacity(count / 16);
}

static void route(Sandbox *sandbox, Exchange *exchange, const Head *request)
{
    if (*request->target != '/' || relay_context(exchange) || str_equal(request->method, "CONNECT"))
        proxy_route(sandbox, exchange, request);
    else if (g_str_has_prefix(request->target, GIT_PREFIX))
        git_route(sandbox, exchange, request);
    else
        model_route(sandbox, exchange, request);
}

void egress_route(void *data, Exchange *exchange, const Head *request)
{
    if (table.synced)
        caller_identify(exchange, route);
    else
        hold_until(&synced, exchange, egress_route);
}

void egress_release(void)
{
    waiters_finish(&synced, NULL);
}

void egress_review(Sandbox *sandbox)
{
    proxy_review(sandbox);
    git_review(sandbox);
    if (sandbox->removed)
        model_end_calls(sandbox);
}
