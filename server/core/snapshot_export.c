#include "core/snapshot_export.h"

#include "core/reconcile.h"
#include "core/snapshot_label.h"
#include "core/snapshots.h"
#include "lib/stream.h"

#include <fcntl.h>
#include <sys/socket.h>

#define MAX_EXPORTS_PER_TENANT 4
/* A client that reads nothing for this long gives up its thread. */
#define STALL_S 120

typedef struct {
    Call call;
    char *tenant;
    char *id;
    Stream *stream; /* NULL once all is read */
    Call *packing;  /* NULL once all is written */
    ExportDataFn *on_data;
    DoneFn *done;
    void *data;
} Export;

static GSList *exports;

static void export_free(Call *call)
{
    Export *export = (Export *)call;

    exports = g_slist_remove(exports, export);
    g_clear_pointer(&export->stream, stream_free);
    g_clear_pointer(&export->packing, call_cancel);
    g_free(export->tenant);
    g_free(export->id);
    g_free(export);
}

static void finish_if_over(Export *export, const GError *error)
{
    g_autoptr(GError) gone = NULL;

    if (!error && (export->stream || export->packing))
        return;
    /* A delete meanwhile may have taken files from under the archive. */
    cJSON_Delete(snapshot_find_ready(export->tenant, export->id, &gone));
    export->done(export->data, gone ?: error);
    export_free(&export->call);
}

static void on_packed(void *data, const GError *error)
{
    ((Export *)data)->packing = NULL;
    finish_if_over(data, error);
}

static void on_read(void *data, const char *bytes, size_t length)
{
    Export *export = data;

    if (!export->on_data(export->data, bytes, length))
        stream_pause(export->stream, true);
}

static void on_end(void *data, const GError *error)
{
    g_clear_pointer(&((Export *)data)->stream, stream_free);
    finish_if_over(data, error);
}

void export_resume(Call *call)
{
    if (((Export *)call)->stream)
        stream_pause(((Export *)call)->stream, false);
}

static bool check_possible(const char *tenant, GError **error)
{
    int count = 0;

    for (const GSList *item = exports; item; item = item->next)
        count += str_equal(((const Export *)item->data)->tenant, tenant);
    if (count >= MAX_EXPORTS_PER_TENANT)
        return FAIL(error, ERROR_RATE_LIMITED, "%d exports are under way; wait for one", count);
    return engine_require(runtime->volume_export, "exporting snapshots", error) && engine_check(error);
}

Call *export_start(const cJSON *snapshot, ExportDataFn *on_data, DoneFn *done, void *data, GError **error)
{
    static const StreamHandler HANDLER = {.on_read = on_read, .on_end = on_end};
    int ends[2];

    if (!check_possible(json_string(snapshot, "tenant_id"), error))
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set_errno(error, "begin the export");
        return NULL;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = STALL_S},
               sizeof(struct timeval));

    g_auto(SandboxRecord) settings = snapshot_record(snapshot);
    g_autofree char *label = label_write(&settings);
    g_autofree char *volume = snapshot_volume(json_string(snapshot, "id"));
    Export *export = g_new(Export, 1);

    *export = (Export){.call.cancel = export_free,
                       .tenant = g_strdup(settings.tenant),
                       .id = g_strdup(json_string(snapshot, "id")),
                       .stream = stream_new(ends[0], &HANDLER, export),
                       .packing = runtime->volume_export(volume, label, ends[1], on_packed, export),
                       .on_data = on_data,
                       .done = done,
                       .data = data};
    exports = g_slist_prepend(exports, export);
    return &export->call;
}
