#include "runtime/images.h"

#include "runtime/engine.h"
#include "runtime/image_fetch.h"

#include <string.h>

#define CLEAN_REPOSITORY OWN_IMAGE_PREFIX "clean"

/* Labels that only describe. Any other may tell Traefik, Compose or another program on the host to act. */
static const char *const HARMLESS_LABELS[] = {
    "org.opencontainers.", "org.label-schema.", "dev.containers.", "devcontainer.",
    "io.buildah.",         "maintainer",        "description",     "version",
};

typedef struct {
    Call call;
    Call *pending;
    ImageSpec spec; /* owns what it points to */
    bool fetched;
    bool is_clean_copy;
    ImageFn *done;
    void *data;
} Ensure;

typedef struct {
    Call call;
    Call *pending;
    char *prefix;
    GStrv keep;
    int64_t before_ms;
    GQueue doomed;
    DoneFn *done;
    void *data;
} Prune;

static void spec_clear(ImageSpec *spec)
{
    g_free((char *)spec->name);
    g_free((char *)spec->dockerfile);
    g_free((char *)spec->target);
    cJSON_Delete((cJSON *)spec->args);
    g_bytes_unref(spec->context);
}

static void ensure_free(Call *call)
{
    Ensure *ensure = (Ensure *)call;

    g_clear_pointer(&ensure->pending, call_cancel);
    spec_clear(&ensure->spec);
    g_free(ensure);
}

static void finish(Ensure *ensure, const char *id, const GError *error)
{
    ensure->done(ensure->data, id, error);
    ensure_free(&ensure->call);
}

static bool is_harmless(const char *label)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HARMLESS_LABELS); i++)
        if (g_str_has_prefix(label, HARMLESS_LABELS[i]))
            return true;
    return false;
}

/* A container inherits its image's labels, and gets a folder with no limit for each of its volumes. */
static bool needs_cleaning(const cJSON *settings)
{
    const cJSON *labels = json_item(settings, "Labels");
    const cJSON *label = NULL;

    cJSON_ArrayForEach (label, labels)
        if (!is_harmless(label->string))
            return true;
    return cJSON_GetArraySize(json_item(settings, "Volumes")) > 0;
}

/* Neither can be unset, so the files and the environment move to a new image. */
static char *clean_copy_dockerfile(const cJSON *image)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GRegex) special = g_regex_new("[\"\\\\$]", 0, 0, NULL);
    const cJSON *variables = json_item(json_item(image, "Config"), "Env");
    const cJSON *variable = NULL;

    g_string_printf(text, "FROM scratch\nCOPY --from=%s / /\n", json_string(image, "Id"));
    cJSON_ArrayForEach (variable, variables) {
        const char *entry = cJSON_GetStringValue(variable) ?: "";

        if (!g_regex_match_simple("^[\\w.-]+=[^\\r\\n]*\\z", entry, 0, 0))
            continue;

        int name_length = (int)strcspn(entry, "=");
        g_autofree char *value = g_regex_replace(special, entry + name_length + 1, -1, 0, "\\\\\\0", 0, NULL);
        g_string_append_printf(text, "ENV %.*s=\"%s\"\n", name_length, entry, value);
    }
    return g_string_free(text, false);
}

/* The copy of an image that was built here stays in its repository, and is pruned with it. */
static char *clean_copy_name(const char *name, const char *id)
{
    const char *repository = g_str_has_prefix(name, OWN_IMAGE_PREFIX) ? name : CLEAN_REPOSITORY;

    return g_strdup_printf("%.*s:clean-%s", (int)strcspn(repository, ":"), repository,
                           id + strcspn(id, ":") + (strchr(id, ':') != NULL));
}

static void inspect(Ensure *ensure);

static void on_log(void *data, const char *text)
{
    const Ensure *ensure = data;

    if (ensure->spec.on_log)
        ensure->spec.on_log(ensure->data, text);
}

static void on_fetched(void *data, const GError *error)
{
    Ensure *ensure = data;

    ensure->pending = NULL;
    ensure->fetched = true;
    if (error)
        finish(ensure, NULL, error);
    else
        inspect(ensure);
}

static void on_missing(Ensure *ensure)
{
    ImageSpec spec = ensure->spec;

    spec.on_log = on_log;
    if (!ensure->fetched && (spec.dockerfile || spec.may_pull)) {
        ensure->pending = image_fetch(&spec, on_fetched, ensure);
        return;
    }

    g_autoptr(GError) missing = error_new(ERROR_NOT_FOUND, "the image '%s' is not on this host", spec.name);
    finish(ensure, NULL, missing);
}

static void on_inspected(void *data, const cJSON *image, const GError *error)
{
    Ensure *ensure = data;
    const char *id = json_string(image, "Id") ?: "";

    ensure->pending = NULL;
    if (error_is(error, ERROR_NOT_FOUND)) {
        on_missing(ensure);
    } else if (error || ensure->is_clean_copy || !needs_cleaning(json_item(image, "Config"))) {
        finish(ensure, error ? NULL : id, error);
    } else {
        ImageSpec copy = {.name = clean_copy_name(ensure->spec.name, id),
                          .dockerfile = clean_copy_dockerfile(image),
                          .on_log = ensure->spec.on_log};

        on_log(ensure, "Leaving out the image's labels and volumes\n");
        spec_clear(&ensure->spec);
        ensure->spec = copy;
        ensure->is_clean_copy = true;
        ensure->fetched = false;
        inspect(ensure);
    }
}

static void inspect(Ensure *ensure)
{
    g_autofree char *name = g_uri_escape_string(ensure->spec.name, "/:@", false);

    ensure->pending = engine_call(LANE_QUICK, "GET", NULL, on_inspected, ensure, "/images/%s/json", name);
}

Call *image_ensure(const ImageSpec *spec, ImageFn *done, void *data)
{
    Ensure *ensure = g_new(Ensure, 1);

    *ensure = (Ensure){.call.cancel = ensure_free, .spec = *spec, .done = done, .data = data};
    ensure->spec.name = g_strdup(spec->name);
    ensure->spec.dockerfile = g_strdup(spec->dockerfile);
    ensure->spec.target = g_strdup(spec->target);
    ensure->spec.args = json_copy(spec->args);
    if (spec->context)
        g_bytes_ref(spec->context);
    inspect(ensure);
    return &ensure->call;
}

static void prune_free(Call *call)
{
    Prune *prune = (Prune *)call;

    g_clear_pointer(&prune->pending, call_cancel);
    g_queue_clear_full(&prune->doomed, g_free);
    g_strfreev(prune->keep);
    g_free(prune->prefix);
    g_free(prune);
}

/* The engine refuses to remove an image that a container has. */
static void remove_next(void *data, const cJSON *reply, const GError *error)
{
    Prune *prune = data;
    g_autofree char *name = g_queue_pop_head(&prune->doomed);
    bool away = error_is(error, ERROR_UNAVAILABLE);

    prune->pending = NULL;
    if (name && !away) {
        prune->pending = engine_call(LANE_STOP, "DELETE", NULL, remove_next, prune, "/images/%s", name);
        return;
    }
    if (prune->done)
        prune->done(prune->data, away ? error : NULL);
    prune_free(&prune->call);
}

static void on_listed(void *data, const cJSON *images, const GError *error)
{
    Prune *prune = data;
    const cJSON *image = NULL;
    const cJSON *tag = NULL;

    cJSON_ArrayForEach (image, images) {
        const cJSON *tags = json_item(image, "RepoTags");

        cJSON_ArrayForEach (tag, tags) {
            const char *full = cJSON_GetStringValue(tag) ?: "";
            /* Podman puts a registry before every name. */
            const char *name = strrchr(full, '/') ? strrchr(full, '/') + 1 : full;

            if (g_str_has_prefix(name, prune->prefix) &&
                json_int(image, "Created") * 1000 < prune->before_ms &&
                str_index((const char *const *)prune->keep, name) < 0)
                g_queue_push_tail(&prune->doomed, g_strdup(name));
        }
    }
    remove_next(prune, NULL, error);
}

Call *image_prune(const char *prefix, const char *const *keep, int64_t before_ms, DoneFn *done, void *data)
{
    Prune *prune = g_new(Prune, 1);

    *prune = (Prune){.call.cancel = prune_free,
                     .prefix = g_strdup(prefix),
                     .keep = g_strdupv((char **)keep),
                     .before_ms = before_ms,
                     .done = done,
                     .data = data};
    prune->pending = engine_call(LANE_STOP, "GET", NULL, on_listed, prune, "/images/json");
    return &prune->call;
}
