#include "core/create.h"

#include "core/apps.h"
#include "core/environment.h"
#include "core/lifecycle.h"
#include "core/mounts.h"
#include "core/pool.h"
#include "core/presets.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/repositories.h"
#include "core/snapshots.h"
#include "core/spec.h"

#define DEFAULT_PORT 3000

bool create_read_label(const cJSON *object, const char *key, char **out, GError **error)
{
    const char *value = NULL;

    if (!json_read_string(object, key, MAX_LABEL_BYTES, &value, error))
        return false;
    for (const char *at = value; at && *at; at++)
        if (*at == ',' || g_ascii_iscntrl(*at))
            return FAIL(error, ERROR_INVALID, "'%s' may hold no comma or control character", key);
    if (!str_empty(value))
        str_set(out, value);
    return true;
}

static bool read_external_ids(SandboxRecord *record, const cJSON *fields, const cJSON *app, GError **error)
{
    const cJSON *external = NULL;
    const cJSON *project = NULL;
    const char *unused = NULL;

    str_set(&record->external_user_id, json_string(app, "external_user_id") ?: "local");
    str_set(&record->external_project_id, json_string(app, "external_project_id"));
    if (!json_read_object(fields, "external", &external, error) ||
        !json_read_object(fields, "project", &project, error))
        return false;
    if (project && !(json_require_string(project, "id", MAX_LABEL_BYTES, &unused, error) &&
                     json_require_string(project, "user_id", MAX_LABEL_BYTES, &unused, error))) {
        g_prefix_error(error, "project: ");
        return false;
    }
    return create_read_label(external, "user_id", &record->external_user_id, error) &&
           create_read_label(external, "project_id", &record->external_project_id, error) &&
           create_read_label(external, "workspace_id", &record->external_workspace_id, error) &&
           create_read_label(project, "user_id", &record->external_user_id, error) &&
           create_read_label(project, "id", &record->external_project_id, error);
}

static const char *read_template(const cJSON *fields, const cJSON *app, GError **error)
{
    const char *template = NULL;
    const char *preset = NULL;

    if (!json_read_string(fields, "template", MAX_TEMPLATE_BYTES, &template, error) ||
        !json_read_string(fields, "runtime_preset", 64, &preset, error))
        return NULL;
    if (template && !spec_check_template(template, error))
        return NULL;
    if (str_empty(preset) && str_empty(template))
        preset = json_string(app, "runtime_preset");
    if (!str_empty(preset))
        return preset_template(preset, error);
    if (str_empty(template))
        return DEFAULT_TEMPLATE;
    return str_equal(template, "blank") || str_equal(template, "none") ? "" : template;
}

/* Ignoring these would hand over a sandbox other than the one asked for. */
static bool refuse_unsupported(const cJSON *fields, GError **error)
{
    static const char *const UNSUPPORTED[] = {"template_path"};

    for (size_t i = 0; i < G_N_ELEMENTS(UNSUPPORTED); i++) {
        const cJSON *value = json_item(fields, UNSUPPORTED[i]);

        if (value && !cJSON_IsNull(value) && !str_equal(cJSON_GetStringValue(value), ""))
            return FAIL(error, ERROR_UNSUPPORTED, "'%s' is not supported", UNSUPPORTED[i]);
    }
    return true;
}

static bool read_repositories(SandboxRecord *record, const cJSON *fields, const cJSON *app, GError **error)
{
    cJSON *repository = NULL;

    record->repositories = json_copy(json_item(app, "repositories"));
    cJSON_ArrayForEach (repository, record->repositories)
        json_set(repository, "last_import_at", NULL);
    if (!repositories_read(record->tenant, fields, &record->repositories, error))
        return false;
    if (record->repositories)
        str_set(&record->template, "");
    return true;
}

static bool read_record(const CreateRequest *request, const cJSON *app, const cJSON *snapshot,
                        SandboxRecord *record, GError **error)
{
    const char *template = read_template(request->fields, app, error);

    if (!template || !refuse_unsupported(request->fields, error))
        return false;
    *record = snapshot ? snapshot_record(snapshot) : spec_defaults(template);
    str_set(&record->tenant, request->tenant);
    str_set(&record->app_id, app_id(app));
    str_set(&record->external_workspace_id, NULL);
    quota_fit_defaults(record);
    if (request->default_port && !snapshot)
        json_add_int(record->ports, NULL, DEFAULT_PORT);
    if (!spec_apply(record, request->fields, error) ||
        !environment_apply(&record->environment, record, request->fields, error) ||
        !read_external_ids(record, request->fields, app, error) ||
        !create_read_label(request->fields, "memory_high", &record->memory_high, error))
        return false;
    if (!mounts_read(record, request->fields, request->by_operator, error))
        return false;
    if (!snapshot && !read_repositories(record, request->fields, app, error))
        return false;
    if (!snapshot || json_item(request->fields, "ports"))
        record->expose_web_port = record->ports->child != NULL;
    if (request->idempotency_key) {
        g_autofree char *text = json_print(request->fields);

        record->idempotency_key = g_strdup(request->idempotency_key);
        record->request_hash = key_derive_token(&secrets_key, "create request", text);
    }
    return true;
}

/* *found stays NULL if there is none. */
static bool find_first(const char *tenant, SandboxFilter filter, Sandbox **found, GError **error)
{
    g_autoptr(GPtrArray) list = sandbox_search(tenant, &filter, error);

    for (size_t i = 0; list && i < list->len && !*found; i++) {
        Sandbox *sandbox = list->pdata[i];

        /* A fork or a release is purged with its project, but does not stand for it. */
        if (!sandbox->record.forked_from && !sandbox->record.replaces && !sandbox->record.is_release)
            *found = sandbox;
    }
    return list != NULL;
}

static bool find_earlier(const CreateRequest *request, const SandboxRecord *record, Sandbox **found,
                         CreateOutcome *outcome, GError **error)
{
    if (record->idempotency_key &&
        !find_first(record->tenant, (SandboxFilter){.idempotency_key = record->idempotency_key}, found,
                    error))
        return false;
    if (*found) {
        *outcome = CREATE_REPEATED;
        return str_equal((*found)->record.request_hash, record->request_hash) ||
               FAIL(error, ERROR_CONFLICT, "this Idempotency-Key was used for a different request");
    }
    if (!request->one_per_project || !json_string(json_item(request->fields, "project"), "id"))
        return true;
    *outcome = CREATE_PROJECT_HAS_ONE;
    return find_first(record->tenant,
                      (SandboxFilter){.external_user_id = record->external_user_id,
                                      .external_project_id = record->external_project_id},
                      found, error);
}

static bool take_id(SandboxRecord *record, const char *text, GError **error)
{
    Id id;

    if (!id_parse(text, strlen(text), &id))
        return FAIL(error, ERROR_INVALID, "'id' must be a ULID: 26 characters, such as %s", record->id);
    str_set(&record->id, id.text);

    const Sandbox *before = sandbox_lookup(id.text);
    if (!before)
        return store_check_id_unused(record->tenant, id.text, error);
    if (before->record.state != SANDBOX_RETAINED || !str_equal(before->record.tenant, record->tenant))
        return FAIL(error, ERROR_CONFLICT, "the id %s is in use", id.text);
    if (!str_equal(before->record.external_user_id, record->external_user_id))
        return FAIL(error, ERROR_CONFLICT, OWNER_MISMATCH);
    record->keep_workspace = true;
    return true;
}

static void on_launched(void *data, const GError *error)
{
    g_autoptr(Sandbox) sandbox = data;

    if (!error || !sandbox_exists(sandbox))
        return;
    sandbox_announce(sandbox, "sandbox.create.failed", "error", error->message);
    sandbox_delete(sandbox, sandbox->record.keep_workspace, NULL, NULL, NULL);
}

Sandbox *sandbox_launch(SandboxRecord *record, GError **error)
{
    Sandbox *sandbox =
        quota_check_record(record, error) && engine_check(error) ? sandbox_put(record, error) : NULL;

    if (!sandbox)
        return NULL;
    sandbox->guest_current = false;
    sandbox->fresh = true;
    sandbox_wake(sandbox, on_launched, sandbox_ref(sandbox));
    sandbox_announce(sandbox, "sandbox.create.started", NULL, "the sandbox is being created");
    return sandbox;
}

/* *app stays NULL if the request names none. */
static bool find_app(const CreateRequest *request, cJSON **app, GError **error)
{
    const char *id = NULL;

    return json_read_string(request->fields, "app_id", MAX_LABEL_BYTES, &id, error) &&
           (str_empty(id) || (*app = store_find_app(request->tenant, id, error)));
}

/* *snapshot stays NULL if the request names none. */
static bool find_snapshot(const CreateRequest *request, cJSON **snapshot, GError **error)
{
    const char *id = NULL;

    if (!json_read_string(request->fields, "from_snapshot", MAX_LABEL_BYTES, &id, error))
        return false;
    if (str_empty(id))
        return true;
    if (!str_empty(json_string(request->fields, "template")) ||
        (json_item(request->fields, "git") && !cJSON_IsNull(json_item(request->fields, "git"))))
        return FAIL(error, ERROR_INVALID, "'from_snapshot' cannot go with 'template' or 'git'");
    *snapshot = snapshot_find_ready(request->tenant, id, error);
    return *snapshot != NULL;
}

Sandbox *sandbox_create(const CreateRequest *request, CreateOutcome *outcome, GError **error)
{
    g_auto(SandboxRecord) record = {0};
    g_autoptr(cJSON) app = NULL;
    g_autoptr(cJSON) snapshot = NULL;
    Sandbox *earlier = NULL;
    const char *id = NULL;

    if (!json_read_string(request->fields, "id", MAX_LABEL_BYTES, &id, error) ||
        !find_app(request, &app, error) || !find_snapshot(request, &snapshot, error) ||
        !read_record(request, app, snapshot, &record, error) ||
        !find_earlier(request, &record, &earlier, outcome, error))
        return NULL;
    if (earlier)
        return earlier;
    if (app_sandbox(app))
        return FAIL_NULL(error, ERROR_CONFLICT, "the app already has a sandbox");

    *outcome = CREATE_NEW;
    if (str_empty(id) && !snapshot)
        pool_claim(&record);
    if (!str_empty(id) && !take_id(&record, id, error))
        return NULL;
    if (snapshot && record.keep_workspace)
        return FAIL_NULL(error, ERROR_CONFLICT, "the id has a kept workspace; purge it, or take another id");
    if (app && !store_set_app_sandbox(record.tenant, record.app_id, record.id, error))
        return NULL;
    return snapshot ? snapshot_launch(snapshot, &record, error) : sandbox_launch(&record, error);
}
