/* sandboxd-volume: what a helper pod runs to copy or measure a volume's files, as the sandboxes' user. */
#include "runtime/kubernetes/manifests.h"
#include "runtime/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define SCRATCH "scratch"

typedef struct {
    int volume;
    int files; /* -1 if no pod has used the volume yet */
} Source;

/* Readers take turns, since one that widens a mode for a moment would mislead another. Where folders cannot
 * be locked they go on all the same. */
static bool open_source(const char *path, Source *source, GError **error)
{
    source->volume = folder_open(AT_FDCWD, path);
    if (source->volume < 0)
        return FAIL_ERRNO(error, "open %s", path);
    flock(source->volume, LOCK_EX);
    source->files = folder_open(source->volume, VOLUME_FOLDER);
    return source->files >= 0 || errno == ENOENT || FAIL_ERRNO(error, "open the files of %s", path);
}

static int make_folder(int parent, const char *name)
{
    /* Without the set-group-id bit that the kubelet gives the volume's top. */
    return mkdirat(parent, name, 0700) == 0 && fchmodat(parent, name, 0755, 0) == 0
               ? folder_open(parent, name)
               : -1;
}

static bool copy(int from, const char *volume_path, GError **error)
{
    autoclose int volume = folder_open(AT_FDCWD, volume_path);
    autoclose int to = volume < 0 ? -1 : make_folder(volume, VOLUME_FOLDER);
    autoclose int scratch = to < 0 ? -1 : make_folder(volume, SCRATCH);

    if (scratch < 0)
        return FAIL_ERRNO(error, "make a folder in %s", volume_path);
    return (from < 0 || tree_copy(from, to, scratch, error)) && tree_delete(volume, SCRATCH, error) &&
           (syncfs(volume) == 0 || FAIL_ERRNO(error, "write to the disk"));
}

static bool measure(int from, const char *report_path, GError **error)
{
    int64_t bytes = 0;

    if (from >= 0 && !tree_measure(from, &bytes, error))
        return false;

    autoclose int report = open(report_path, O_WRONLY | O_CLOEXEC);
    return (report >= 0 && dprintf(report, "%" G_GINT64_FORMAT, bytes) > 0) ||
           FAIL_ERRNO(error, "write %s", report_path);
}

static bool run(int argc, char **argv, GError **error)
{
    Source source = {-1, -1};

    if (argc == 4 && str_equal(argv[1], "copy"))
        return open_source(argv[2], &source, error) && copy(source.files, argv[3], error);
    if (argc == 4 && str_equal(argv[1], "measure"))
        return open_source(argv[2], &source, error) && measure(source.files, argv[3], error);
    return FAIL(error, ERROR_INVALID, "usage: sandboxd-volume copy FROM TO, or measure FROM REPORT");
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (run(argc, argv, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
