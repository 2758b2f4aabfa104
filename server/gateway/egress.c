#include "gateway/egress.h"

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

void egress_route(void *data, Exchange *exchange, const Head *request)
{
    Sandbox *sandbox = table_find_by_address(relay_peer(exchange)->ip);

    if (!table.synced)
        hold_until(&synced, exchange, egress_route);
    else if (*request->target != '/' || relay_context(exchange) || str_equal(request->method, "CONNECT"))
        proxy_route(sandbox, exchange, request);
    else if (g_str_has_prefix(request->target, GIT_PREFIX))
        git_route(sandbox, exchange, request);
    else
        model_route(sandbox, exchange, request);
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
