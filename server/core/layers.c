#include "core/layers.h"

#include "core/reconcile.h"
#include "desktop.Dockerfile.h"
#include "lib/env.h"
#include "nix.Dockerfile.h"
#include "relocate.sh.h"

#define ENGINE_POLL_S 1.0

EMBED(relocate_script, "image/layers/relocate.sh");
EMBED(desktop_dockerfile, "image/layers/desktop.Dockerfile");
EMBED(nix_dockerfile, "image/layers/nix.Dockerfile");

typedef struct {
    const char *name;
    const char *dockerfile;

    bool ready;
    bool building;
    Waiters waiters;
} Layer;

static Layer layers[] = {
    {.name = "desktop", .dockerfile = desktop_dockerfile},
    {.name = "nix", .dockerfile = nix_dockerfile},
};

static GStrv at_start;

static Layer *find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        if (g_ascii_strcasecmp(layers[i].name, name) == 0)
            return &layers[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", layers[i].name);
    }
    return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no layer '%.40s'; the layers are: %s", name,
                     names->str);
}

bool layer_is_ready(const char *name)
{
    const Layer *layer = find(name, NULL);

    return layer && layer->ready;
}

static void on_installed(void *data, const GError *error)
{
    Layer *layer = data;
    g_autoptr(GError) failure = error ? error_new(ERROR_UNAVAILABLE, "the layer '%s' could not be built: %s",
                                                  layer->name, error->message)
                                      : NULL;

    layer->building = false;
    layer->ready = !error;
    if (error)
        log_warn("a layer could not be built", "layer", layer->name, "error", error->message);
    else
        log_info("a layer is ready", "layer", layer->name);
    waiters_finish(&layer->waiters, failure);
}

Call *layer_ensure(const char *name, DoneFn *done, void *data)
{
    GError *error = NULL;
    Layer *layer = find(name, &error);

    if (!layer || !engine_require(runtime->layer_install != NULL, "layers", &error) || layer->ready ||
        !engine_check(&error))
        return call_later(error, done, data);
    if (!layer->building) {
        const char *files[] = {"relocate.sh", relocate_script, NULL};

        layer->building = true;
        runtime->layer_install(&(LayerSpec){.name = layer->name,
                                            .dockerfile = layer->dockerfile,
                                            .base = config.image,
                                            .files = files,
                                            .proxy = env_string("SANDBOXD_BUILD_PROXY", NULL)},
                               on_installed, layer);
    }
    return waiters_add(&layer->waiters, done, data);
}

cJSON *layers_describe(void)
{
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; runtime->layer_install && i < G_N_ELEMENTS(layers); i++) {
        cJSON *entry = cJSON_CreateObject();

        json_add_string(entry, "name", layers[i].name);
        json_add_string(entry, "status",
                        layers[i].ready      ? "ready"
                        : layers[i].building ? "building"
                                             : "on_demand");
        json_add(list, NULL, entry);
    }
    return list;
}

static bool layers_check(GError **error)
{
    at_start = env_list("SANDBOXD_LAYERS", "");
    for (char **name = at_start; *name; name++) {
        if (!find(*name, error)) {
            g_prefix_error(error, "SANDBOXD_LAYERS: ");
            return false;
        }
    }
    return true;
}

static void build_ahead(void *data, const GError *error)
{
    if (!engine_check(NULL)) {
        call_after(ENGINE_POLL_S, build_ahead, NULL);
        return;
    }
    for (char **name = at_start; *name; name++)
        layer_ensure(*name, NULL, NULL);
}

static bool layers_start(GError **error)
{
    if (*at_start)
        call_after(ENGINE_POLL_S, build_ahead, NULL);
    return true;
}

const Module LAYERS_MODULE = {layers_check, layers_start};
