#include "core/environment.h"

#include "core/dockerfile.h"
#include "core/guest.h"
#include "core/layers.h"
#include "core/lifecycle.h"
#include "core/policy.h"
#include "core/reconcile.h"
#include "lib/env.h"

#define IMAGES_SETTING "environments.images"
#define ROOT_GRANT "root_profile"
#define IMAGES_GRANT "own_images"
#define RUNTIME_FIELD "runtime"
#define MAX_IMAGES 200
#define PRUNE_INTERVAL_S 3600
#define UNUSED_IMAGE_AGE_MS (INT64_C(7) * 86400 * 1000)

static ev_timer prune_timer;

static bool is_granted(const char *tenant, const char *grant)
{
    return cJSON_IsTrue(policy_get(tenant, grant));
}

static const char *oci_runtime_of(const char *tenant)
{
    const char *name = tenant ? cJSON_GetStringValue(policy_get(tenant, RUNTIME_FIELD)) : NULL;

    return str_empty(name) ? NULL : name;
}

bool environment_may_build(const char *tenant, GError **error)
{
    if (!engine_require(runtime->image_ensure != NULL, "pulling and building images", error))
        return false;
    return is_granted(tenant, IMAGES_GRANT) ||
           FAIL(error, ERROR_FORBIDDEN,
                "pulling and building images needs '" IMAGES_GRANT "' in the tenant's policy; GET "
                "/v1/environments lists the operator's images");
}

bool environment_may_name(const char *tenant, const char *image, GError **error)
{
    const cJSON *listed = NULL;

    cJSON_ArrayForEach (listed, settings_get(IMAGES_SETTING))
        if (str_equal(listed->valuestring, image))
            return true;
    return str_equal(image, config.image) ||
           (image_name_check(image, error) && environment_may_build(tenant, error));
}

static char *repository_of(const char *tenant)
{
    g_autofree char *secret = key_derive_token(&secrets_key, "image repository", tenant);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);

    return g_strdup_printf(BUILT_IMAGE_PREFIX "%.24s:", hash);
}

char *environment_built_name(const char *tenant, const char *digest)
{
    g_autofree char *repository = repository_of(tenant);

    return g_strdup_printf("%s%.24s", repository, digest);
}

bool environment_check(const cJSON *environment, const SandboxRecord *record, GError **error)
{
    const char *image = json_string(environment, "image");
    const char *tenant = record->tenant;
    bool root = json_bool(environment, "root");
    bool nix = json_bool(environment, "nix");

    if (!engine_require(runtime->has_system_folder || !root, "the 'root' profile", error) ||
        !engine_require(runtime->has_system_folder || !nix, "a Nix store", error))
        return false;
    if ((root || nix) && record->mounts)
        return FAIL(error, ERROR_INVALID,
                    "a sandbox with 'mounts' runs as their owner, so it can have neither the 'root' profile "
                    "nor 'nix'");
    if (root && !is_granted(tenant, ROOT_GRANT))
        return FAIL(error, ERROR_FORBIDDEN,
                    "the 'root' profile needs '" ROOT_GRANT "' in the tenant's policy");
    if (json_item(environment, "dockerfile"))
        return environment_may_build(tenant, error);
    return !image || environment_may_name(tenant, image, error);
}

bool environment_apply(cJSON **environment, const SandboxRecord *record, const cJSON *fields, GError **error)
{
    static const char *const OF_THE_IMAGE[] = {"image",        "image_id", "dockerfile",
                                               "devcontainer", "setup",    "ignored"};
    g_autoptr(cJSON) next = json_copy(*environment) ?: cJSON_CreateObject();
    int root = json_bool(next, "root");
    bool nix = json_bool(next, "nix");
    const char *image = NULL;

    if (!json_read_choice(fields, "profile", (const char *[]){"locked", "root", NULL}, &root, error) ||
        !json_read_bool(fields, "nix", &nix, error) || !json_read_string(fields, "image", KIB, &image, error))
        return false;
    json_set(next, "root", root ? cJSON_CreateTrue() : NULL);
    json_set(next, "nix", nix ? cJSON_CreateTrue() : NULL);
    for (size_t i = 0; json_item(fields, "image") && i < G_N_ELEMENTS(OF_THE_IMAGE); i++)
        json_set(next, OF_THE_IMAGE[i], NULL);
    if (!str_empty(image) && !str_equal(image, config.image))
        json_add_string(next, "image", image);
    if (!environment_check(next, record, error))
        return false;
    cJSON_Delete(*environment);
    *environment = next->child ? g_steal_pointer(&next) : NULL;
    return true;
}

bool environment_is_default(const SandboxRecord *record)
{
    return !record->environment && !oci_runtime_of(record->tenant);
}

Call *step_check_environment(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    environment_check(record->environment, record, error);
    return NULL;
}

static void on_image_found(void *data, const char *id, const GError *error)
{
    Transition *transition = data;
    Sandbox *sandbox = transition->sandbox;

    g_strlcpy(sandbox->image_id, id ?: "", sizeof sandbox->image_id);
    /* Only a sandbox that runs can give the files to build it again. */
    sandbox->image_lost =
        error_is(error, ERROR_NOT_FOUND) && json_item(sandbox->record.environment, "dockerfile");
    if (sandbox->image_lost)
        str_set(&sandbox->record.image, config.image);
    transition_next(transition, sandbox->image_lost ? NULL : error);
}

Call *step_find_image(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;
    SandboxRecord *record = &sandbox->record;
    const char *name = json_string(record->environment, "image");
    ImageSpec spec = {.name = name, .may_pull = !json_item(record->environment, "dockerfile")};

    if (record->state == SANDBOX_PAUSED)
        return NULL;
    str_set(&record->image, name ?: config.image);
    *sandbox->image_id = '\0';
    sandbox->image_lost = false;
    return name && runtime->image_ensure ? runtime->image_ensure(&spec, on_image_found, transition) : NULL;
}

/* A sandbox with work in it starts even so. */
static void on_layer_found(void *data, const GError *error)
{
    Transition *transition = data;

    transition_next(transition, transition->sandbox->record.state == SANDBOX_CREATING ? error : NULL);
}

Call *step_find_layers(Transition *transition, GError **error)
{
    return json_bool(transition->sandbox->record.environment, "nix")
               ? layer_ensure("nix", on_layer_found, transition)
               : NULL;
}

void environment_fill(const Sandbox *sandbox, InstanceSpec *spec)
{
    const cJSON *environment = sandbox->record.environment;

    spec->image = *sandbox->image_id ? sandbox->image_id : sandbox->record.image;
    spec->oci_runtime = oci_runtime_of(sandbox->record.tenant);
    spec->nix_store = json_bool(environment, "nix");
    if (json_bool(environment, "root") && !sandbox->image_lost)
        spec->root_key = json_string(environment, "image_id") ?: json_string(environment, "image") ?: "";
}

cJSON *environment_choices(const char *tenant)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "default_image", config.image);
    json_add(json, "images", json_copy(settings_get(IMAGES_SETTING)));
    json_add(json, "layers", layers_describe());
    json_add_bool(json, ROOT_GRANT, runtime->has_system_folder && is_granted(tenant, ROOT_GRANT));
    json_add_bool(json, IMAGES_GRANT, environment_may_build(tenant, NULL));
    return json;
}

static void extend_config(const Sandbox *sandbox, cJSON *json)
{
    cJSON *setup = sandbox->image_lost ? NULL : json_copy(json_item(sandbox->record.environment, "setup"));

    /* A release is built from what those commands made, and runs only its app. */
    if (setup && sandbox->record.is_release) {
        json_set(setup, "once", NULL);
        json_set(setup, "start", NULL);
    }
    json_add(json, "setup", setup);
}

static void describe(cJSON *into)
{
    cJSON *capabilities = settings_group(into, "capabilities");

    json_add_bool(capabilities, "root_profile", runtime->has_system_folder);
    json_add_bool(capabilities, "nix", runtime->has_system_folder && runtime->layer_install);
    json_add_bool(capabilities, "own_images", runtime->image_ensure != NULL);
    json_add_bool(capabilities, "layers", runtime->layer_install != NULL);
}

void environment_enforce_grant(Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;
    bool root = json_bool(record->environment, "root") || json_bool(record->former_environment, "root");

    if (root && sandbox_exists(sandbox) && !is_granted(record->tenant, ROOT_GRANT))
        sandbox_stop(sandbox, SLEEP_BY_FORCE, "its tenant may no longer have the 'root' profile", NULL, NULL);
}

static void on_tenant(const char *id)
{
    g_autoptr(GPtrArray) all = is_granted(id, ROOT_GRANT) ? NULL : sandbox_all();

    for (size_t i = 0; all && i < all->len; i++)
        if (str_equal(((Sandbox *)all->pdata[i])->record.tenant, id))
            environment_enforce_grant(all->pdata[i]);
}

static Call *erase_images(const char *tenant, DoneFn *done, void *data)
{
    g_autofree char *repository = repository_of(tenant);

    return runtime->image_prune(repository, (const char *[]){NULL}, INT64_MAX, done, data);
}

static void on_prune_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    g_autoptr(GPtrArray) keep = g_ptr_array_new();

    for (size_t i = 0; i < all->len; i++) {
        const char *image = json_string(((Sandbox *)all->pdata[i])->record.environment, "image");

        if (image)
            g_ptr_array_add(keep, (void *)image);
    }
    g_ptr_array_add(keep, NULL);
    for (const char *const *prefix =
             (const char *[]){BUILT_IMAGE_PREFIX, OWN_IMAGE_PREFIX "clean:", OWN_IMAGE_PREFIX "layer:", NULL};
         *prefix; prefix++)
        runtime->image_prune(*prefix, (const char *const *)keep->pdata, now_ms() - UNUSED_IMAGE_AGE_MS, NULL,
                             NULL);
}

static bool check_images(const cJSON *list, GError **error)
{
    const cJSON *name = NULL;

    cJSON_ArrayForEach (name, list)
        if (!image_name_check(name->valuestring, error))
            return false;
    return true;
}

static bool check_runtime(const cJSON *name, GError **error)
{
    return g_regex_match_simple("^([a-zA-Z0-9][a-zA-Z0-9_.-]*)?$", name->valuestring, G_REGEX_DOLLAR_ENDONLY,
                                0) ||
           FAIL(error, ERROR_INVALID, "'" RUNTIME_FIELD "' must be a name such as runsc, or empty");
}

static bool environment_check_settings(GError **error)
{
    g_auto(GStrv) names = env_list("SANDBOXD_IMAGES", "");
    g_autoptr(cJSON) images = cJSON_CreateArray();

    for (char **name = names; *name; name++)
        json_add_string(images, NULL, *name);
    if (!check_images(images, error)) {
        g_prefix_error(error, "SANDBOXD_IMAGES: ");
        return false;
    }
    settings_define((Setting){IMAGES_SETTING, SETTING_STRINGS, 0, MAX_IMAGES, check_images},
                    g_steal_pointer(&images));
    policy_define((Setting){.path = ROOT_GRANT, .type = SETTING_BOOL}, cJSON_CreateTrue(),
                  cJSON_CreateFalse());
    policy_define((Setting){.path = IMAGES_GRANT, .type = SETTING_BOOL}, cJSON_CreateTrue(),
                  cJSON_CreateFalse());
    policy_define((Setting){RUNTIME_FIELD, SETTING_STRING, 0, 64, check_runtime}, cJSON_CreateString(""),
                  cJSON_CreateString(""));
    return true;
}

static bool environment_start(GError **error)
{
    guest_extend_config(extend_config);
    settings_extend(describe);
    tenant_observe(on_tenant);
    if (runtime->image_prune) {
        tenant_add_eraser(erase_images);
        ev_timer_init(&prune_timer, on_prune_due, PRUNE_INTERVAL_S, PRUNE_INTERVAL_S);
        ev_timer_start(EV_DEFAULT, &prune_timer);
    }
    return true;
}

const Module ENVIRONMENT_MODULE = {environment_check_settings, environment_start};
