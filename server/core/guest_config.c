#include "core/guest.h"

#include "core/reconcile.h"
#include "core/spec.h"

/* The first configuration waits for the starter's files to be copied. */
#define REPLY_TIMEOUT_S 120
#define BOOT_TIMEOUT_S 10
#define FIRST_RETRY_S 0.002
#define LONGEST_RETRY_S 0.2

typedef struct {
    Call call;
    Sandbox *sandbox;
    Call *pending;
    double deadline;
    double retry_s;
    DoneFn *done;
    void *data;
} Configure;

static GSList *extensions;

void guest_extend_config(void (*extend)(const Sandbox *sandbox, cJSON *config))
{
    extensions = g_slist_append(extensions, extend);
}

static cJSON *config_for(const Sandbox *sandbox, GError **error)
{
    const SandboxRecord *record = &sandbox->record;
    cJSON *env = spec_env(record, error);

    if (!env)
        return NULL;

    g_autoptr(cJSON) ports = sandbox_exposed_ports(sandbox);
    g_autofree char *proxy_url = g_strdup_printf("http://%s/model", engine_egress_address());
    g_autofree char *placeholder = sandbox_placeholder(sandbox);
    cJSON *json = cJSON_CreateObject();
    cJSON *urls = cJSON_AddObjectToObject(json, "preview_urls");
    cJSON *proxy = cJSON_AddObjectToObject(json, "model_proxy");
    const cJSON *port = NULL;

    json_add_string(json, "id", record->id);
    json_add(json, "env", env);
    json_add_string(json, "template", record->template);
    json_add_string(proxy, "url", proxy_url);
    json_add_string(proxy, "placeholder", placeholder);
    cJSON_ArrayForEach (port, ports) {
        g_autofree char *url = hosts_preview_url(&config.hosts, record->id, port->valueint);

        json_add_string(urls, LOG_INT(port->valueint), url);
    }
    for (GSList *extension = extensions; extension; extension = extension->next)
        ((void (*)(const Sandbox *, cJSON *))extension->data)(sandbox, json);
    return json;
}

static void configure_free(Configure *configure)
{
    g_clear_pointer(&configure->pending, call_cancel);
    sandbox_unref(configure->sandbox);
    g_free(configure);
}

static void configure_cancel(Call *call)
{
    ((Configure *)call)->sandbox->guest_current = false;
    configure_free((Configure *)call);
}

static void on_finished(void *data, const GError *error)
{
    Configure *configure = data;

    configure->pending = NULL;
    if (error)
        configure->sandbox->guest_current = false;
    configure->done(configure->data, error);
    configure_free(configure);
}

static void attempt(void *data, const GError *unused);

static void on_reply(void *data, const cJSON *status, const GError *error)
{
    Configure *configure = data;

    if (error_is(error, ERROR_SANDBOX_UNAVAILABLE) && ev_now(EV_DEFAULT) < configure->deadline) {
        configure->pending = call_after(configure->retry_s, attempt, configure);
        configure->retry_s = MIN(configure->retry_s * 1.3, LONGEST_RETRY_S);
        return;
    }
    if (!error)
        guest_accept_status(configure->sandbox, status);
    on_finished(configure, error);
}

static void attempt(void *data, const GError *unused)
{
    Configure *configure = data;
    GError *error = NULL;
    g_autoptr(cJSON) json = config_for(configure->sandbox, &error);

    /* Set now, so that a change made while this is on its way clears it again. */
    configure->sandbox->guest_current = true;
    configure->pending =
        json ? guest_call(configure->sandbox, "PUT", "/config", json, REPLY_TIMEOUT_S, on_reply, configure)
             : call_later(error, on_finished, configure);
}

Call *guest_configure(Sandbox *sandbox, DoneFn *done, void *data)
{
    Configure *configure = g_new(Configure, 1);
    bool booting = sandbox->record.state == SANDBOX_CREATING || sandbox->record.state == SANDBOX_STOPPED;

    *configure = (Configure){.call.cancel = configure_cancel,
                             .sandbox = sandbox_ref(sandbox),
                             .deadline = booting ? ev_now(EV_DEFAULT) + BOOT_TIMEOUT_S : 0,
                             .retry_s = FIRST_RETRY_S,
                             .done = done,
                             .data = data};
    attempt(configure, NULL);
    return &configure->call;
}
