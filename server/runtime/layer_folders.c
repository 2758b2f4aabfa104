#include "runtime/layer_folders.h"

#include "lib/wire.h"
#include "lib/work.h"
#include "runtime/bundle.h"
#include "runtime/errand.h"
#include "runtime/image_fetch.h"
#include "runtime/images.h"
#include "runtime/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define VERSION_FILE ".version"

/* Never cancelled, so its jobs may use it on their threads. */
typedef struct {
    char *name;
    char *staging; /* a name beside the layer's */
    char *top;     /* the folder of all layers */
    char *image;
    char *dockerfile;
    bool is_current;
    GBytes *context;
    cJSON *args;
    Waiters caller;
} Install;

static void on_finished(void *data, const GError *error)
{
    g_autofree Install *install = data;

    waiters_finish(&install->caller, error);
    g_free(install->name);
    g_free(install->staging);
    g_free(install->top);
    g_free(install->image);
    g_free(install->dockerfile);
    g_bytes_unref(install->context);
    cJSON_Delete(install->args);
}

/* One folder on PATH serves every layer, also those that come while a program runs. */
static bool link_programs(const Install *install, int top, GError **error)
{
    g_autofree char *path = g_build_filename(install->top, install->staging, "bin", NULL);
    g_autoptr(GDir) programs = g_dir_open(path, 0, error);

    for (const char *name; programs && (name = g_dir_read_name(programs));) {
        g_autofree char *link = g_build_filename("bin", name, NULL);
        g_autofree char *target = g_build_filename("..", install->name, link, NULL);

        if (symlinkat(target, top, link) < 0 && errno != EEXIST)
            return FAIL_ERRNO(error, "link '%s'", name);
    }
    return programs != NULL;
}

static bool publish(void *data, GError **error)
{
    const Install *install = data;
    g_autofree char *stamp = g_build_filename(install->top, install->staging, VERSION_FILE, NULL);
    autoclose int top = folder_open(AT_FDCWD, install->top);

    if (!link_programs(install, top, error) || !g_file_set_contents(stamp, install->image, -1, error))
        return false;

    unsigned flags = faccessat(top, install->name, F_OK, 0) == 0 ? RENAME_EXCHANGE : 0;
    if (fchmodat(top, install->staging, 0755, 0) < 0 || syncfs(top) < 0 ||
        renameat2(top, install->staging, top, install->name, flags) < 0)
        return FAIL_ERRNO(error, "move the layer into place");
    return tree_delete(top, install->staging, error);
}

static void on_copied(void *data, const char *output, const GError *error)
{
    if (error)
        on_finished(data, error);
    else
        work_start(WORK_BULK, publish, data, NULL, on_finished, data);
}

static void on_built(void *data, const char *image, const GError *error)
{
    Install *install = data;

    if (error) {
        on_finished(install, error);
        return;
    }

    g_autofree char *source = g_strconcat(LAYERS_MOUNT "/", install->name, "/.", NULL);
    g_autofree char *folder = g_build_filename(install->top, install->staging, NULL);
    const char *command[] = {"cp", "-dR", "--preserve=mode,timestamps", source, "/mnt", NULL};

    errand_run(&(Errand){install->name, image, command, folder, "/mnt", .writes = true}, on_copied, install);
}

static bool make_open_folder(const char *path)
{
    return (mkdir(path, 0755) == 0 || errno == EEXIST) && chmod(path, 0755) == 0;
}

static bool make_staging(void *data, GError **error)
{
    Install *install = data;
    g_autofree char *stamp = g_build_filename(install->top, install->name, VERSION_FILE, NULL);
    g_autofree char *programs = g_build_filename(install->top, "bin", NULL);
    g_autofree char *version = NULL;

    install->is_current =
        g_file_get_contents(stamp, &version, NULL, NULL) && str_equal(version, install->image);
    if (install->is_current)
        return true;
    if (!make_open_folder(install->top) || !make_open_folder(programs))
        return FAIL_ERRNO(error, "make '%s'", programs);

    autoclose int top = folder_open(AT_FDCWD, install->top);
    return tree_delete(top, install->staging, error) &&
           (mkdirat(top, install->staging, 0700) == 0 || FAIL_ERRNO(error, "make a folder for the layer"));
}

static void on_staging_made(void *data, const GError *error)
{
    Install *install = data;
    ImageSpec spec = {.name = install->image,
                      .dockerfile = install->dockerfile,
                      .context = install->context,
                      .args = install->args,
                      .host_network = true};

    if (error || install->is_current)
        on_finished(install, error);
    else
        image_ensure(&spec, on_built, install);
}

/* A layer needs nothing of its base once it is built, so a new default image rebuilds none. */
static char *image_name_of(const Install *install)
{
    g_autofree char *files = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, install->context);
    g_autofree char *recipe = g_strconcat(install->dockerfile, files, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, recipe, -1);

    return g_strdup_printf(OWN_IMAGE_PREFIX "layer:%s-%.16s", install->name, hash);
}

Call *layer_install(const LayerSpec *spec, DoneFn *done, void *data)
{
    Install *install = g_new(Install, 1);

    *install = (Install){.name = g_strdup(spec->name),
                         .staging = g_strconcat(".new-", spec->name, NULL),
                         .top = bundle_path(LAYERS_FOLDER),
                         .dockerfile = g_strdup(spec->dockerfile),
                         .context = image_context_new(spec->files),
                         .args = cJSON_CreateObject()};
    json_add_string(install->args, "BASE", spec->base);
    json_add_string(install->args, "http_proxy", spec->proxy);
    json_add_string(install->args, "https_proxy", spec->proxy);
    install->image = image_name_of(install);
    work_start(WORK_BULK, make_staging, install, NULL, on_staging_made, install);
    return waiters_add(&install->caller, done, data);
}
