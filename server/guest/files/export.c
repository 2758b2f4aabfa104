#include "guest/config.h"
#include "guest/files/handlers.h"
#include "guest/files/pack.h"
#include "guest/files/pump.h"
#include "guest/files/query.h"

static const char *const FORMATS[] = {[PACK_ZIP] = "zip", [PACK_TAR] = "tar", [PACK_TAR_GZ] = "tar.gz", NULL};
static const char *const CONTENT_TYPES[] = {
    [PACK_ZIP] = "application/zip", [PACK_TAR] = "application/x-tar", [PACK_TAR_GZ] = "application/gzip"};

typedef struct {
    Place place;
    WalkOptions options;
    PackFormat format;
    Pack *pack;
} Export;

static void export_free(Export *export)
{
    place_clear(&export->place);
    g_clear_pointer(&export->pack, pack_free);
    g_free(export);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_free)

static bool export_step(void *state, GString *out, bool *done, GError **error)
{
    Export *export = state;

    if (!export->pack) {
        Walk *walk = walk_new(&export->place, export->options, error);

        if (!walk)
            return false;
        export->pack = pack_new(walk, export->format);
    }
    return pack_step(export->pack, out, done, error);
}

bool files_export(Request *req, GError **error)
{
    g_autoptr(Export) export = g_new0(Export, 1);
    const char *format_name = request_query(req, "format");
    int format = str_empty(format_name) ? PACK_ZIP : str_index(FORMATS, format_name);

    if (format < 0)
        return FAIL(error, ERROR_INVALID, "format must be zip, tar or tar.gz");
    export->format = (PackFormat)format;
    export->options.strict = true;
    if (!query_place(req, "path", 0, &export->place, error) ||
        !query_walk(req, &export->options, NULL, error))
        return false;

    const char *id = json_string(config_json(), "id");
    g_autofree char *stem =
        *export->place.path ? g_path_get_basename(export->place.path) : g_strdup(id ? id : "app");
    g_autofree char *name = g_strconcat(stem, ".", FORMATS[format], NULL);
    g_autofree char *disposition = attachment_header(name);
    PumpSpec spec = {.lane = WORK_BULK,
                     .content_type = CONTENT_TYPES[format],
                     .disposition = disposition,
                     .step = export_step,
                     .free_state = (GDestroyNotify)export_free};
    return pump_start(req, &spec, g_steal_pointer(&export));
}
