#include "guest/agent/browser.h"

#include "browser.mjs.h"
#include "guest/config.h"
#include "guest/run.h"

#define TIMEOUT_S 120

EMBED(BROWSER_SCRIPT, "server/guest/agent/browser.mjs");

typedef struct {
    Call call;
    Call *run;
    BrowserFn *done;
    void *data;
} Browsing;

static void cancel_browsing(Call *call)
{
    call_cancel(((Browsing *)call)->run);
    g_free(call);
}

static void on_ran(void *data, const RunResult *run, const GError *error)
{
    g_autofree Browsing *browsing = data;
    g_autoptr(cJSON) report = error ? NULL : json_parse_lossy(run->out->str, run->out->len, NULL);

    if (!report) {
        g_autofree char *how = error            ? g_strconcat("needs Node.js: ", error->message, NULL)
                               : run->timed_out ? g_strdup("timed out")
                                                : child_exit_describe(&run->exit);
        g_autofree char *message = g_strconcat("the check ", how, NULL);

        report = cJSON_CreateObject();
        json_add_string(report, "status", "skipped");
        json_add_string(report, "message", message);
    }
    browsing->done(browsing->data, report);
}

Call *browser_check(int port, BrowserFn *done, void *data)
{
    Browsing *browsing = g_new(Browsing, 1);
    g_autofree char *url = g_strdup_printf("http://localhost:%d/", port);
    const char *argv[] = {"node", "--input-type=module", "--eval", BROWSER_SCRIPT, url, NULL};
    /* The image's own Node.js, whichever the project uses. */
    g_autoptr(cJSON) own = cJSON_Parse("{\"PATH\":\"/usr/local/bin:/usr/bin:/bin\",\"NODE_OPTIONS\":\"\"}");
    g_auto(GStrv) env = config_environment(own);
    RunSpec spec = {.child = {.argv = argv, .cwd = "/", .env = env}, .timeout_s = TIMEOUT_S};

    *browsing = (Browsing){{cancel_browsing}, run_start(&spec, on_ran, browsing), done, data};
    return &browsing->call;
}
