#include "runtime/volumes.h"

#include "lib/log.h"
#include "lib/wire.h"
#include "lib/work.h"
#include "runtime/btrfs.h"
#include "runtime/cgroup.h"
#include "runtime/setup.h"
#include "runtime/tarball.h"
#include "runtime/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

/* Trees being built or taken apart. Nothing in it is wanted after a restart. */
#define WORK_FOLDER ".work"
/* A watched volume's limit in MiB, as the target of a link with its name. */
#define LIMITS_FOLDER ".limits"

/* The containers frozen for a copy, by name, so that a restart thaws them. */
#define FROZEN_FOLDER ".frozen"
/* More than this is written out before the freeze. */
#define MAX_DIRTY_BYTES (4 * (int64_t)MIB)
#define BTRFS_ENTRY_BYTES 512
#define PLAIN_ENTRY_BYTES 4096

typedef struct Job Job;
struct Job {
    Call call;
    WorkLane lane;
    Job *next; /* the change to the same volume that waits for this one */
    char *name;
    char *source;
    char *container_id;
    char *label;
    int archive; /* a descriptor, for the two jobs that have one */
    bool fresh;
    bool only_reads;
    int64_t disk_mb;
    uid_t uid;
    gid_t gid;
    bool has_owner; /* else uid and gid become the sandbox user's */
    bool keeps_owner;
    int64_t bytes;
    WorkFn *run;
    DoneFn *done;
    SizeFn *on_size;
    LabelFn *on_label;
    void *data;
};

/* A cancelled job still runs, so changes to a volume take turns. By name, the last in line. */
static GHashTable *last_changes;

/* Set once, before any job runs. */
static int root = -1;
static int work_folder = -1;
static int limits_folder = -1;
static int frozen_folder = -1;
static bool hard_limits;

static bool name_is_valid(const char *name)
{
    const char *dash = strchr(name, '-');
    const char *id = dash ? dash + 1 : name;

    return (!dash || name + strspn(name, "abcdefghijklmnopqrstuvwxyz") == dash) &&
           id_parse(id, strlen(id), &(Id){0});
}

static int open_volume(const char *name, GError **error)
{
    int fd = folder_open(root, name);

    if (fd < 0)
        error_set_errno(error, "open the volume '%s'", name);
    return fd;
}

static int make_folder(int parent, const char *name)
{
    return mkdirat(parent, name, 0700) < 0 && errno != EEXIST ? -1 : folder_open(parent, name);
}

static int64_t read_watched_limit_mb(const char *name)
{
    char text[24] = {0};

    return readlinkat(limits_folder, name, text, sizeof text - 1) < 0 ? 0 : g_ascii_strtoll(text, NULL, 10);
}

static bool set_limit(int volume, const char *name, int64_t disk_mb)
{
    if (hard_limits && btrfs_is_subvolume(volume))
        return btrfs_set_limit(volume, disk_mb * (int64_t)MIB);
    if (read_watched_limit_mb(name) == disk_mb)
        return true;

    g_autofree char *text = g_strdup_printf("%" PRId64, disk_mb);
    unlinkat(limits_folder, name, 0);
    return symlinkat(text, limits_folder, name) == 0;
}

static bool prepare(void *data, GError **error)
{
    const Job *job = data;
    autoclose int volume = open_volume(job->name, error);
    struct stat status;

    if (volume < 0)
        return false;
    if (fstat(volume, &status) < 0 || !set_limit(volume, job->name, job->disk_mb))
        return FAIL_ERRNO(error, "limit the volume '%s'", job->name);
    return job->keeps_owner || status.st_uid == job->uid ||
           ((fchmod(volume, 0700) == 0 || FAIL_ERRNO(error, "protect the volume '%s'", job->name)) &&
            tree_set_owner(volume, job->uid, job->gid, error));
}

static bool copy_into(const char *workplace_name, int source, const char *name, GError **error)
{
    autoclose int workplace = make_folder(work_folder, workplace_name);
    autoclose int scratch = make_folder(workplace, "links");
    autoclose int copy = make_folder(workplace, "copy");

    if (scratch < 0 || copy < 0)
        return FAIL_ERRNO(error, "create the volume '%s'", name);
    if (!tree_copy(source, copy, scratch, error))
        return false;
    if (syncfs(copy) < 0 || renameat(workplace, "copy", root, name) < 0)
        return FAIL_ERRNO(error, "create the volume '%s'", name);
    return true;
}

static bool make_volume(const Job *job, GError **error)
{
    autoclose int source = job->source ? open_volume(job->source, error) : -1;

    if (job->source && source < 0)
        return false;
    if (job->source ? btrfs_is_subvolume(source) : btrfs_holds(root))
        return btrfs_create(root, job->name, source) ||
               FAIL_ERRNO(error, "create the volume '%s'", job->name);
    if (!job->source)
        return mkdirat(root, job->name, 0700) == 0 || FAIL_ERRNO(error, "create the volume '%s'", job->name);

    Id workplace = id_new();
    bool copied = copy_into(workplace.text, source, job->name, error);
    tree_delete(work_folder, workplace.text, NULL);
    return copied;
}

static void thaw(const char *container_id)
{
    cgroup_thaw(cgroup_root(), container_id);
    unlinkat(frozen_folder, container_id, 0);
}

bool volumes_keep_frozen(const char *container_id)
{
    return faccessat(frozen_folder, container_id, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Even a btrfs snapshot could otherwise hold a later write without an earlier one. */
static bool make_volume_at_rest(const Job *job, GError **error)
{
    if (!job->container_id || !cgroup_is_active(cgroup_root(), job->container_id))
        return make_volume(job, error);
    if (cgroup_dirty_bytes(cgroup_root(), job->container_id) > MAX_DIRTY_BYTES)
        syncfs(root);
    if (mknodat(frozen_folder, job->container_id, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
        return FAIL_ERRNO(error, "create the volume '%s'", job->name);

    bool made = cgroup_freeze(cgroup_root(), job->container_id, error) && make_volume(job, error);
    thaw(job->container_id);
    return made;
}

static bool remove_volume(const char *name, int volume, GError **error)
{
    Id grave = id_new();

    unlinkat(limits_folder, name, 0);
    if (btrfs_is_subvolume(volume) && btrfs_delete(root, name, volume))
        return true;
    /* Moved first, so that no half of it is ever found under its name. A full disk may refuse even that. */
    if (renameat(root, name, work_folder, grave.text) == 0)
        return tree_delete(work_folder, grave.text, error);
    return tree_delete(root, name, error);
}

static bool create(void *data, GError **error)
{
    const Job *job = data;
    bool existed = faccessat(root, job->name, F_OK, 0) == 0;

    if (!existed && !make_volume_at_rest(job, error))
        return false;
    if (prepare(data, error))
        return true;

    autoclose int unfinished = existed ? -1 : folder_open(root, job->name);
    if (unfinished >= 0)
        remove_volume(job->name, unfinished, NULL);
    return false;
}

static bool measure(void *data, GError **error)
{
    Job *job = data;
    autoclose int volume = open_volume(job->name, error);

    if (volume < 0)
        return false;
    if (!hard_limits || !btrfs_is_subvolume(volume))
        return tree_measure(volume, &job->bytes, error);
    if (job->fresh)
        syncfs(volume);
    return btrfs_read_size(volume, &job->bytes) || tree_measure(volume, &job->bytes, error);
}

static bool pack(void *data, GError **error)
{
    Job *job = data;
    autoclose int volume = open_volume(job->name, error);

    return volume >= 0 && tarball_write(volume, job->label, job->archive, error);
}

static bool unpack(void *data, GError **error)
{
    Job *job = data;
    Unpacking rules = {.uid = job->uid,
                       .gid = job->gid,
                       .root_uid = job->uid - SANDBOX_UID,
                       .root_gid = job->gid - SANDBOX_UID,
                       .max_bytes = job->disk_mb * (int64_t)MIB,
                       .block_bytes = hard_limits ? BTRFS_ENTRY_BYTES : PLAIN_ENTRY_BYTES};

    /* The reader's count is the limit that is reported. This one is for what it cannot see, such as metadata.
     */
    job->disk_mb *= 2;

    autoclose int volume = create(job, error) ? open_volume(job->name, error) : -1;

    if (volume < 0)
        return false;
    job->label = tarball_read(job->archive, volume, &rules, error);
    if (job->label && (syncfs(volume) == 0 || FAIL_ERRNO(error, "write the volume '%s'", job->name)))
        return true;
    remove_volume(job->name, volume, NULL);
    return false;
}

static bool destroy(void *data, GError **error)
{
    Job *job = data;
    autoclose int volume = folder_open(root, job->name);

    if (volume < 0)
        return errno == ENOENT || FAIL_ERRNO(error, "open the volume '%s'", job->name);
    /* A tree that cannot be measured must still go. */
    tree_measure(volume, &job->bytes, NULL);
    return remove_volume(job->name, volume, error);
}

static bool run_job(void *data, GError **error)
{
    Job *job = data;

    if (!name_is_valid(job->name) || (job->source && !name_is_valid(job->source)))
        return FAIL(error, ERROR_INVALID, "'%s' is not a volume's name",
                    name_is_valid(job->name) ? job->source : job->name);
    if (job->run(job, error))
        return true;

    /* Tenants' file names are in the message, and they need not be text. */
    g_autofree char *raw = (*error)->message;
    (*error)->message = g_utf8_make_valid(raw, -1);
    return false;
}

static void job_free(void *data)
{
    Job *job = data;

    g_free(job->name);
    g_free(job->source);
    g_free(job->container_id);
    g_free(job->label);
    if (job->run == pack || job->run == unpack)
        close(job->archive);
    g_free(job);
}

static void job_cancel(Call *call)
{
    ((Job *)call)->done = NULL;
    ((Job *)call)->on_size = NULL;
    ((Job *)call)->on_label = NULL;
}

static void on_job_done(void *data, const GError *error);

static void job_launch(Job *job)
{
    work_start(job->lane, run_job, job, job_free, on_job_done, job);
}

static void on_job_done(void *data, const GError *error)
{
    const Job *job = data;

    if (job->next)
        job_launch(job->next);
    else if (!job->only_reads)
        g_hash_table_remove(last_changes, job->name);

    if (job->done)
        job->done(job->data, error);
    else if (job->on_size)
        job->on_size(job->data, job->bytes, error);
    else if (job->on_label)
        job->on_label(job->data, job->label, error);
}

static Call *job_start(WorkLane lane, const char *name, Job fields)
{
    Job *job = g_memdup2(&fields, sizeof fields);

    job->call.cancel = job_cancel;
    job->name = g_strdup(name);
    if (!job->has_owner) {
        job->uid = docker.root_uid + SANDBOX_UID;
        job->gid = docker.root_gid + SANDBOX_UID;
    }
    job->lane = lane;

    Job *ahead = NULL;
    if (!job->only_reads) {
        ahead = g_hash_table_lookup(last_changes, name);
        g_hash_table_replace(last_changes, job->name, job);
    }
    if (ahead)
        ahead->next = job;
    else
        job_launch(job);
    return &job->call;
}

Call *volume_create(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data)
{
    return volume_capture(name, source, NULL, disk_mb, done, data);
}

Call *volume_capture(const char *name, const char *source, const char *container_id, int64_t disk_mb,
                     DoneFn *done, void *data)
{
    return job_start(source ? WORK_BULK : WORK_QUICK, name,
                     (Job){.run = create,
                           .source = g_strdup(source),
                           .container_id = g_strdup(container_id),
                           .disk_mb = disk_mb,
                           .done = done,
                           .data = data});
}

Call *volume_prepare(const char *name, int64_t disk_mb, DoneFn *done, void *data)
{
    return job_start(WORK_QUICK, name, (Job){.run = prepare, .disk_mb = disk_mb, .done = done, .data = data});
}

Call *volume_prepare_for(const char *name, int64_t disk_mb, HostUser owner, DoneFn *done, void *data)
{
    return job_start(WORK_QUICK, name,
                     (Job){.run = prepare,
                           .disk_mb = disk_mb,
                           .has_owner = true,
                           .uid = owner.uid,
                           .gid = owner.gid,
                           .done = done,
                           .data = data});
}

Call *volume_limit(const char *name, int64_t disk_mb, DoneFn *done, void *data)
{
    return job_start(
        WORK_QUICK, name,
        (Job){.run = prepare, .disk_mb = disk_mb, .keeps_owner = true, .done = done, .data = data});
}

Call *volume_delete(const char *name, SizeFn *done, void *data)
{
    return job_start(WORK_SWEEP, name, (Job){.run = destroy, .on_size = done, .data = data});
}

Call *volume_size(const char *name, bool fresh, SizeFn *done, void *data)
{
    return job_start(
        hard_limits && !fresh ? WORK_BULK : WORK_SWEEP, name,
        (Job){.run = measure, .fresh = fresh, .only_reads = true, .on_size = done, .data = data});
}

Call *volume_export(const char *name, const char *label, int fd, DoneFn *done, void *data)
{
    return job_start(WORK_STREAM, name,
                     (Job){.run = pack,
                           .label = g_strdup(label),
                           .archive = fd,
                           .only_reads = true,
                           .done = done,
                           .data = data});
}

Call *volume_import(const char *name, int fd, int64_t disk_mb, LabelFn *done, void *data)
{
    return job_start(WORK_STREAM, name,
                     (Job){.run = unpack, .archive = fd, .disk_mb = disk_mb, .on_label = done, .data = data});
}

char *volume_path(const char *name)
{
    return g_build_filename(docker.config->data_dir, "volumes", name, NULL);
}

int64_t volumes_used_bytes(void)
{
    struct statvfs filesystem = {0};

    fstatvfs(root, &filesystem);
    return (int64_t)((filesystem.f_blocks - filesystem.f_bfree + filesystem.f_files - filesystem.f_ffree) *
                     filesystem.f_frsize);
}

int64_t volume_excessive_bytes(const char *name)
{
    int64_t limit_mb = read_watched_limit_mb(name);
    autoclose int volume = limit_mb ? folder_open(root, name) : -1;
    int64_t bytes = 0;

    /* After an error, the part that was counted may be over the limit already. */
    if (volume >= 0)
        tree_measure(volume, &bytes, NULL);
    return bytes > limit_mb * (int64_t)MIB ? bytes : 0;
}

static bool sweep(void *names, GError **error)
{
    for (char **name = names; *name; name++) {
        g_autoptr(GError) failure = NULL;

        if (!tree_delete(work_folder, *name, &failure))
            log_warn("a half-deleted volume stays", "name", *name, "error", failure->message);
    }
    return true;
}

static bool begin_sweep(GError **error)
{
    g_autofree char *path = volume_path(WORK_FOLDER);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        g_strv_builder_add(names, name);
    work_start(WORK_SWEEP, sweep, g_strv_builder_end(names), (GDestroyNotify)g_strfreev, NULL, NULL);
    return true;
}

static bool thaw_all(GError **error)
{
    g_autofree char *path = volume_path(FROZEN_FOLDER);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        thaw(name);
    return listing != NULL;
}

bool volumes_open(GError **error)
{
    g_autofree char *path = volume_path(NULL);
    g_autofree char *image = g_strconcat(path, ".img", NULL);

    last_changes = g_hash_table_new(g_str_hash, g_str_equal);
    if (g_mkdir_with_parents(path, 0700) < 0 || (root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return FAIL_ERRNO(error, "open '%s'", path);
    /* Going on would lose sight of every home, and put new ones where the mount will hide them. */
    if (!btrfs_holds(root) && g_file_test(image, G_FILE_TEST_EXISTS))
        return FAIL(error, ERROR_UNAVAILABLE, "'%s' is not mounted at '%s'; run install.sh again", image,
                    path);
    if ((work_folder = make_folder(root, WORK_FOLDER)) < 0 ||
        (frozen_folder = make_folder(root, FROZEN_FOLDER)) < 0 ||
        (limits_folder = make_folder(root, LIMITS_FOLDER)) < 0)
        return FAIL_ERRNO(error, "open '%s'", path);

    if (btrfs_holds(root) && !btrfs_enable_quotas(root))
        return FAIL_ERRNO(error, "enable btrfs quotas on '%s', which needs the SYS_ADMIN capability", path);
    hard_limits = btrfs_holds(root);
    if (!hard_limits)
        log_warn("the volumes are not on btrfs: disk limits are watched, not hard, and copies are slow",
                 "path", path);
    return thaw_all(error) && begin_sweep(error);
}

bool volumes_restrict(GError **error)
{
    return (fchown(root, (uid_t)-1, docker.root_gid) == 0 &&
            fchmod(root, docker.root_gid ? 0710 : 0700) == 0) ||
           FAIL_ERRNO(error, "protect the volumes' folder");
}

bool volumes_have_hard_limits(void)
{
    return hard_limits;
}
