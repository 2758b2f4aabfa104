#include "core/fork.h"

#include "core/apps.h"
#include "core/create.h"
#include "core/home_copy.h"
#include "core/lifecycle.h"
#include "core/secrets.h"
#include "core/spec.h"
#include "store/heritage.h"

#define NAME_SUFFIX " (fork)"

SandboxRecord fork_record(const SandboxRecord *model)
{
    SandboxRecord record = sandbox_record_copy(model);
    char **forgotten[] = {&record.address,       &record.idempotency_key, &record.request_hash,
                          &record.error_message, &record.forked_from,     &record.replaces};

    for (size_t i = 0; i < G_N_ELEMENTS(forgotten); i++)
        str_set(forgotten[i], NULL);
    g_clear_pointer(&record.former_environment, cJSON_Delete);
    str_set(&record.id, id_new().text);
    g_free(record.nonce);
    record.nonce = token_new("");
    record.state = SANDBOX_CREATING;
    record.keep_workspace = record.always_on = false;
    record.created_at = record.last_active_at = now_ms();
    record.stopped_at = record.keepalive_until = 0;
    return record;
}

bool fork_inherit(const Sandbox *source, const Sandbox *heir, GError **error)
{
    return secrets_copy(source, heir, error) &&
           store_copy_agent_set_choice(source->record.tenant, source->record.id, heir->record.id, error);
}

Sandbox *sandbox_fork(const Sandbox *source, const cJSON *fields, ForkDepth depth, const cJSON *app,
                      GError **error)
{
    const SandboxRecord *model = &source->record;
    g_auto(SandboxRecord) record = fork_record(model);

    record.forked_from = g_strdup(model->id);
    if (!home_check_source(source, error) || !spec_apply(&record, fields, error))
        return NULL;
    if (app) {
        str_set(&record.app_id, app_id(app));
        str_set(&record.external_project_id, NULL);
        if (!store_set_app_sandbox(record.tenant, record.app_id, record.id, error))
            return NULL;
    }

    Sandbox *fork = sandbox_launch(&record, error);
    if (!fork)
        return NULL;
    g_strlcpy(fork->copy_of.text, model->id, sizeof fork->copy_of.text);
    fork->copy_has_history = depth == FORK_HISTORY;
    if ((!app && !fork_inherit(source, fork, error)) ||
        (depth != FORK_FILES && !store_copy_threads(model->tenant, model->id, fork->record.id, error))) {
        sandbox_delete(fork, false, NULL, NULL, NULL);
        return NULL;
    }

    g_autofree char *message = g_strconcat("forked from ", model->id, NULL);
    sandbox_announce(fork, "sandbox.forked", NULL, message);
    return fork;
}

cJSON *fork_app(const cJSON *app, const cJSON *fields, GError **error)
{
    static const char *const KEPT[] = {"description", "tags", "external_user_id", "runtime_preset"};
    g_autoptr(cJSON) copy = cJSON_CreateObject();
    const char *name = NULL;

    if (!json_read_string(fields, "name", MAX_LABEL_BYTES, &name, error))
        return NULL;

    g_autoptr(GString) usual = g_string_new(json_string(app, "name"));
    while (usual->len + strlen(NAME_SUFFIX) > MAX_LABEL_BYTES)
        g_string_truncate(usual, (size_t)(g_utf8_prev_char(usual->str + usual->len) - usual->str));
    g_string_append(usual, NAME_SUFFIX);
    json_add_string(copy, "name", str_empty(name) ? usual->str : name);
    for (size_t i = 0; i < G_N_ELEMENTS(KEPT); i++)
        json_add(copy, KEPT[i], json_copy(json_item(app, KEPT[i])));
    return app_create(app_tenant(app), copy, error);
}
