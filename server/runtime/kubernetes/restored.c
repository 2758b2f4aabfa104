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

static Call *step_import(Operation *operation, GError **error)
{
    g_autofree char *folder = g_build_filename(FOLDER, operation->name, NULL);

    log_info("moving a restored volume into the cluster", "volume", operation->name);
    return claims_import(operation->name, folder, cluster.config->disk_mb_of(operation->name), operation_next,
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
    static Step *const MOVE[] = {step_import, step_delete_folder, NULL};
    g_autofree char *path = folder_path();
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    Batch *batch = NULL;
    int count = 0;

    for (const char *name; listing && count < AT_ONCE && (name = g_dir_read_name(listing));) {
        if (!g_regex_match_simple("^([a-z]+-)?[0-9A-Z]{26}$", name, 0, 0))
            continue;
        batch = batch ?: batch_new();
        operation_start(MOVE, name, batch_done, batch_add(batch));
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
