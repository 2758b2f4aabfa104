#include "runtime/system_folder.h"

#include "lib/wire.h"
#include "lib/work.h"
#include "runtime/blueprint.h"
#include "runtime/bundle.h"
#include "runtime/engine.h"
#include "runtime/errand.h"
#include "runtime/setup.h"
#include "runtime/tree.h"
#include "runtime/volumes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define IMAGE_LINK "image"
#define MAX_OVERLAYS 64
#define MAX_CACHED_IMAGES 256
/* With these off, an upper folder can be copied, and can lie on another version of the image. */
#define OVERLAY_OPTIONS "index=off,metacopy=off,redirect_dir=off,xino=off"

static const char *const NEVER_OVERLAID[] = {"dev", "proc", "run", "sys", "tmp", NULL};

struct SystemFolder {
    Id id;
    char root_key[65]; /* empty without a writable root */
    bool nix_store;
    uid_t root_uid;
    gid_t root_gid;
};

typedef struct {
    char name[NAME_MAX + 1];
    mode_t mode;
    uid_t uid;
    gid_t gid;
} Overlay;

typedef struct {
    Call call;
    Call *pending; /* NULL while the job is on its thread, from where it always comes back */
    SystemFolder folder;
    char *home;
    char *image_id;
    char *image_path;
    GArray *overlays;
    cJSON *blueprint;
    SystemBlueprintFn *on_blueprint;
    DoneFn *done;
    void *data;
} Job;

/* By image id, what the launcher says of its top-level folders. */
static GHashTable *listings;

SystemFolder *system_folder_new(const InstanceSpec *spec)
{
    if (!spec->root_key && !spec->nix_store)
        return NULL;

    SystemFolder *folder = g_new(SystemFolder, 1);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, spec->root_key ?: "", -1);

    *folder = (SystemFolder){
        .nix_store = spec->nix_store, .root_uid = docker.root_uid, .root_gid = docker.root_gid};
    g_strlcpy(folder->id.text, spec->id, sizeof folder->id.text);
    if (spec->root_key)
        g_snprintf(folder->root_key, sizeof folder->root_key, "%.12s", key);
    return folder;
}

void system_folder_free(SystemFolder *folder)
{
    g_free(folder);
}

static void job_free(Job *job)
{
    g_array_unref(job->overlays);
    cJSON_Delete(job->blueprint);
    g_free(job->home);
    g_free(job->image_id);
    g_free(job->image_path);
    g_free(job);
}

static void job_cancel(Call *call)
{
    Job *job = (Job *)call;

    job->on_blueprint = NULL;
    job->done = NULL;
    if (job->pending) {
        call_cancel(job->pending);
        job_free(job);
    }
}

static Job *job_new(const SystemFolder *folder, void *data)
{
    Job *job = g_new(Job, 1);

    *job = (Job){.call.cancel = job_cancel,
                 .folder = *folder,
                 .home = volume_path(folder->id.text),
                 .overlays = g_array_new(false, false, sizeof(Overlay)),
                 .data = data};
    return job;
}

static void on_finished(void *data, const GError *error)
{
    Job *job = data;

    if (job->on_blueprint)
        job->on_blueprint(job->data, error ? NULL : job->blueprint, error);
    else if (job->done)
        job->done(job->data, error);
    job_free(job);
}

/* Opens a real folder, made in place of whatever else has its name. */
static int claim_folder(int parent, const char *name)
{
    int fd = folder_open(parent, name);

    if (fd >= 0 || parent < 0 || (unlinkat(parent, name, 0) < 0 && errno != ENOENT))
        return fd;
    return mkdirat(parent, name, 0755) < 0 ? -1 : folder_open(parent, name);
}

typedef struct {
    struct stat from; /* has the ids that root had */
    const SystemFolder *folder;
} Shift;

static bool on_shift(void *data, int parent, const char *name, const struct stat *status, GError **error)
{
    const Shift *shift = data;
    uid_t uid = status->st_uid - shift->from.st_uid;
    gid_t gid = status->st_gid - shift->from.st_gid;

    return uid >= MAPPED_IDS || gid >= MAPPED_IDS ||
           fchownat(parent, name, shift->folder->root_uid + uid, shift->folder->root_gid + gid,
                    AT_SYMLINK_NOFOLLOW) == 0 ||
           FAIL_ERRNO(error, "change an owner in the writable root");
}

/* For a root that was written under another remapping of user ids. */
static bool shift_owners(int root, const SystemFolder *folder, GError **error)
{
    Shift shift = {.folder = folder};

    if (fstat(root, &shift.from) < 0)
        return FAIL_ERRNO(error, "open the writable root");
    return shift.from.st_uid == folder->root_uid ||
           (walk_tree(root, &(Visitor){.on_file = on_shift, .on_leave = on_shift}, &shift, error) &&
            on_shift(&shift, root, ".", &shift.from, error));
}

/* They would only break this image, and take up the sandbox's disk. */
static bool delete_other_roots(int roots, const char *key, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", roots);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!str_equal(name, key) && !tree_delete(roots, name, error))
            return false;
    return listing != NULL;
}

static bool prepare_root(const Job *job, int system, GError **error)
{
    const SystemFolder *folder = &job->folder;
    autoclose int roots = claim_folder(system, "root");

    /* Not at the first start on this image: if that fails, the sandbox goes back to the last one. */
    if (faccessat(roots, folder->root_key, F_OK, AT_SYMLINK_NOFOLLOW) == 0 &&
        !delete_other_roots(roots, folder->root_key, error))
        return false;

    autoclose int root = claim_folder(roots, folder->root_key);
    if (!shift_owners(root, folder, error))
        return false;
    for (guint i = 0; i < job->overlays->len; i++) {
        const Overlay *overlay = &g_array_index(job->overlays, Overlay, i);
        autoclose int pair = claim_folder(root, overlay->name);
        autoclose int work = claim_folder(pair, "work");
        autoclose int upper = claim_folder(pair, "upper");

        /* The top of an overlay looks as its upper folder does. */
        if (work < 0 || upper < 0 || fchmod(upper, overlay->mode) < 0 ||
            fchown(upper, folder->root_uid + overlay->uid, folder->root_gid + overlay->gid) < 0)
            return FAIL_ERRNO(error, "make '/%s' writable", overlay->name);
    }
    return true;
}

static bool prepare_nix(const SystemFolder *folder, int system, GError **error)
{
    autoclose int store = claim_folder(system, "nix");
    struct stat status;

    if (store < 0 || fstat(store, &status) < 0)
        return FAIL_ERRNO(error, "make the Nix store");
    return status.st_uid == folder->root_uid + SANDBOX_UID ||
           tree_set_owner(store, folder->root_uid + SANDBOX_UID, folder->root_gid + SANDBOX_UID, error);
}

static bool prepare(void *data, GError **error)
{
    const Job *job = data;
    autoclose int home = folder_open(AT_FDCWD, job->home);
    autoclose int system = claim_folder(home, SYSTEM_FOLDER);

    if (system < 0 || fchown(system, job->folder.root_uid, job->folder.root_gid) < 0 ||
        fchmod(system, 0755) < 0)
        return FAIL_ERRNO(error, "make " SYSTEM_FOLDER " in the home");
    /* The link of an earlier container, or a tenant's, must lead nowhere until this one has its own. */
    return tree_delete(system, IMAGE_LINK, error) &&
           (!job->folder.nix_store || prepare_nix(&job->folder, system, error)) &&
           (!*job->folder.root_key || prepare_root(job, system, error));
}

static void add_overlay_mount(const Job *job, cJSON *mounts, const char *name)
{
    g_autofree char *system = g_build_filename(job->home, SYSTEM_FOLDER, NULL);
    g_autofree char *pair = g_build_filename(system, "root", job->folder.root_key, name, NULL);
    g_autofree char *target = g_strconcat("/", name, NULL);
    g_autofree char *paths =
        g_strdup_printf("lowerdir=%s/" IMAGE_LINK "/%s,upperdir=%s/upper,workdir=%s/work," OVERLAY_OPTIONS,
                        system, name, pair, pair);
    cJSON *mount =
        cJSON_Parse("{\"Type\":\"volume\",\"VolumeOptions\":{\"NoCopy\":true,\"DriverConfig\":{"
                    "\"Name\":\"local\",\"Options\":{\"type\":\"overlay\",\"device\":\"overlay\"}}}}");

    json_add_string(mount, "Target", target);
    json_add_string(json_item(json_item(json_item(mount, "VolumeOptions"), "DriverConfig"), "Options"), "o",
                    paths);
    json_add(mounts, NULL, mount);
}

static bool is_mounted(const cJSON *mounts, const char *name)
{
    const cJSON *mount = NULL;

    cJSON_ArrayForEach (mount, mounts)
        if (str_equal(json_string(mount, "Target") + 1, name))
            return true;
    return false;
}

/* Each line of the listing is "MODE UID GID NAME". A name becomes part of a mount's options. */
static void add_overlays(Job *job, cJSON *mounts, const char *listing)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^([0-7]{1,4}) (\\d{1,10}) (\\d{1,10}) ([A-Za-z0-9_][A-Za-z0-9_.-]{0,63})\\r?$",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(pattern, listing, 0, &match);
         g_match_info_matches(match) && job->overlays->len < MAX_OVERLAYS; g_match_info_next(match, NULL)) {
        g_auto(GStrv) words = g_match_info_fetch_all(match);
        Overlay overlay = {.mode = (mode_t)g_ascii_strtoull(words[1], NULL, 8),
                           .uid = (uid_t)g_ascii_strtoull(words[2], NULL, 10),
                           .gid = (gid_t)g_ascii_strtoull(words[3], NULL, 10)};

        if (str_index(NEVER_OVERLAID, words[4]) >= 0 || is_mounted(mounts, words[4]))
            continue;
        g_strlcpy(overlay.name, words[4], sizeof overlay.name);
        g_array_append_val(job->overlays, overlay);
        add_overlay_mount(job, mounts, overlay.name);
    }
}

static void make_folders(Job *job, const char *listing)
{
    g_autofree char *store = g_build_filename(job->home, SYSTEM_FOLDER, "nix", NULL);
    cJSON *host = json_item(job->blueprint, "HostConfig");

    json_add_string(json_item(host, "Tmpfs"), SANDBOX_HOME "/" SYSTEM_FOLDER, "ro,mode=555,size=4k");
    if (job->folder.nix_store)
        blueprint_add_bind(json_item(host, "Mounts"), store, "/nix", false);
    add_overlays(job, json_item(host, "Mounts"), listing);
    job->pending = NULL;
    work_start(WORK_BULK, prepare, job, NULL, on_finished, job);
}

static void on_listed(void *data, const char *listing, const GError *error)
{
    Job *job = data;

    if (error) {
        on_finished(job, error);
        return;
    }
    if (g_hash_table_size(listings) >= MAX_CACHED_IMAGES)
        g_hash_table_remove_all(listings);
    g_hash_table_replace(listings, g_strdup(job->image_id), g_strndup(listing, 64 * KIB));
    make_folders(job, g_hash_table_lookup(listings, job->image_id));
}

static void on_image_inspected(void *data, const cJSON *image, const GError *error)
{
    static const char *const COMMAND[] = {GUEST_MOUNT "/" BUNDLE_CURRENT "/" BUNDLE_LAUNCHER,
                                          "--list-folders", NULL};
    g_autofree char *guest = bundle_path(NULL);
    Job *job = data;

    if (error) {
        on_finished(job, error);
        return;
    }
    job->image_id = g_strdup(json_string(image, "Id") ?: "");
    listings = listings ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (g_hash_table_contains(listings, job->image_id))
        make_folders(job, g_hash_table_lookup(listings, job->image_id));
    else
        job->pending = errand_run(
            &(Errand){job->folder.id.text, job->image_id, COMMAND, guest, GUEST_MOUNT, .writes = false},
            on_listed, job);
}

Call *system_folder_prepare(const SystemFolder *folder, const cJSON *blueprint, SystemBlueprintFn *done,
                            void *data)
{
    g_autofree char *image = g_uri_escape_string(json_string(blueprint, "Image"), "/:@", false);
    Job *job = job_new(folder, data);

    job->on_blueprint = done;
    job->blueprint = json_copy(blueprint);
    if (!*folder->root_key)
        make_folders(job, "");
    else if (docker.is_podman)
        job->pending = call_later(error_new(ERROR_UNSUPPORTED, "the 'root' profile needs Docker, not Podman"),
                                  on_finished, job);
    else
        job->pending =
            engine_call(LANE_QUICK, "GET", NULL, on_image_inspected, job, "/images/%s/json", image);
    return &job->call;
}

static bool link_image(void *data, GError **error)
{
    const Job *job = data;
    autoclose int home = folder_open(AT_FDCWD, job->home);
    autoclose int system = folder_open(home, SYSTEM_FOLDER);

    return symlinkat(job->image_path, system, IMAGE_LINK) == 0 ||
           FAIL_ERRNO(error, "link the sandbox's image");
}

/* The engine mounts a container's image before its volumes, so it can lie beneath them. */
static char *image_path_of(const cJSON *container)
{
    const char *merged = json_string(json_item(json_item(container, "GraphDriver"), "Data"), "MergedDir");

    if (merged)
        return g_strdup(merged);
    if (str_equal(json_string(container, "Driver"), "overlayfs")) /* containerd's image store */
        return g_build_filename(docker.root_dir, "rootfs", "overlayfs", json_string(container, "Id"), NULL);
    return NULL;
}

Call *system_folder_link(const SystemFolder *folder, const cJSON *container, DoneFn *done, void *data)
{
    if (!*folder->root_key)
        return call_later(NULL, done, data);

    char *path = image_path_of(container);
    if (!path)
        return call_later(
            error_new(ERROR_UNSUPPORTED,
                      "the 'root' profile needs Docker's storage driver overlay2 or overlayfs, not %s",
                      json_string(container, "Driver") ?: "this one"),
            done, data);

    Job *job = job_new(folder, data);
    job->done = done;
    job->image_path = path;
    work_start(WORK_QUICK, link_image, job, NULL, on_finished, job);
    return &job->call;
}
