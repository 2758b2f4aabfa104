#include "runtime/kubernetes/restored.h"

#include "lib/log.h"
#include "lib/work.h"
#include "runtime/kubernetes/claims.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/tree.h"

#include <fcntl.h>

#define FOLDER "volumes"
#define AT_ONCE 8

static char *folder_path(void)
{
    return g_build_filename(cluster.config->data_dir, FOLDER, NULL);
}

typedef struct {
    Operation *operation;
    char *path;
    int64_t bytes;
} Measure;

static bool measure_job(void *job, GError **error)
{
    Measure *measure = job;
    autoclose int folder = folder_open(AT_FDCWD, measure->path);

    return folder >= 0 ? tree_measure(folder, &measure->bytes, error)
                       : FAIL_ERRNO(error, "open %s", measure->path);
}

static void measure_free(void *job)
{
    g_free(((Measure *)job)->path);
    g_free(job);
}

static void on_measured(void *data, const GError *error)
{
    const Measure *measure = data;

    json_add_int(measure->operation->values, "disk_mb",
                 MAX(cluster.default_disk_mb, measure->bytes * 2 / (int64_t)MIB));
    operation_next(measure->operation, error);
}

/* A snapshot or an app's data has no limit of its own, and may hold more than a default claim does. */
static Call *step_choose_size(Operation *operation, GError **error)
{
    g_autofree char *folder = folder_path();
    int64_t disk_mb = cluster.config->disk_mb_of(operation->name);

    if (disk_mb) {
        json_add_int(operation->values, "disk_mb", disk_mb);
        return NULL;
    }

    Measure *measure = g_new(Measure, 1);
    *measure = (Measure){.operation = operation, .path = g_build_filename(folder, operation->name, NULL)};
    return work_start(WORK_SWEEP, measure_job, measure, measure_free, on_measured, measure);
}

static Call *step_import(Operation *operation, GError **error)
{
    g_autofree char *folder = g_build_filename(FOLDER, operation->name, NULL);

    log_info("moving a restored volume into the cluster", "volume", operation->name);
    return claims_import(operation->name, folder, json_int(operation->values, "disk_mb"), operation_next,
                         operation);
}

static bool delete_job(void *name, GError **error)
{
    g_autofree char *path = folder_path();
    autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return folder >= 0 ? tree_delete(folder, name, error) : FAIL_ERRNO(error, "open %s", path);
}

static Call *step_delete_folder(Operation *operation, GError **error)
{
    return work_start(WORK_SWEEP, delete_job, g_strdup(operation->name), g_free, operation_next, operation);
}

static Call *step_move_some(Operation *operation, GError **error)
{
    static Step *const MOVE[] = {step_choose_size, step_import, step_delete_folder, NULL};
    static Step *const DROP[] = {step_delete_folder, NULL};
    g_autofree char *path = folder_path();
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    Batch *batch = NULL;
    int count = 0;

    for (const char *name; listing && count < AT_ONCE && (name = g_dir_read_name(listing));) {
        if (!g_regex_match_simple("^([a-z]+-)?[0-9A-Z]{26}$", name, 0, 0))
            continue;
        batch = batch ?: batch_new();
        operation_start(g_str_has_prefix(name, STARTER_PREFIX) ? DROP : MOVE, name, batch_done,
                        batch_add(batch));
        count++;
    }
    if (!batch)
        return NULL;
    operation_repeat_step(operation);
    return batch_wait(batch, operation_next, operation);
}

Call *restored_move_all(DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_move_some, NULL};

    return &operation_start(STEPS, NULL, done, data)->call;
}
