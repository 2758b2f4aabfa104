/* Watches compare one scan of the tree with the next. inotify's instances and watches are counted per host
 * user, which all sandboxes share, and not every host has those limits lifted. */
#include "guest/files/glob.h"
#include "guest/files/handlers.h"
#include "guest/files/query.h"
#include "lib/work.h"

#include <string.h>

#define MAX_WATCHES 16
#define MAX_ENTRIES 100000
#define MAX_CHANGES 5000
#define MIN_PAUSE_S 0.1
/* The pause is this many times the scan's CPU time, so a watch takes at most 2% of a core. */
#define PAUSE_FACTOR 50
/* Timestamps advance in ticks of up to this. Reporting a change only after it covers a second write in the
 * same tick, which the next scan could not see. */
#define TICK_US 10000

typedef struct {
    mode_t mode;
    ino_t inode;
    off_t size;
    struct timespec changed;
    char path[];
} Seen;

typedef struct {
    Request *req; /* NULL once the client has left */
    bool begun;
    Call *pause;
    Place place;
    WalkOptions options;
    GRegex *glob;
    bool scanning; /* a thread has the fields below */
    GPtrArray *seen;
    GPtrArray *changes; /* of cJSON; NULL after the first scan */
    double scan_s;
} Watch;

static int watch_count;

static void scan(void *data, const GError *unused);

static void watch_free(Watch *watch)
{
    g_clear_pointer(&watch->pause, call_cancel);
    place_clear(&watch->place);
    g_clear_pointer(&watch->glob, g_regex_unref);
    g_clear_pointer(&watch->seen, g_ptr_array_unref);
    g_clear_pointer(&watch->changes, g_ptr_array_unref);
    g_free(watch);
    watch_count--;
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

static Seen *seen_new(const WalkEntry *entry)
{
    size_t path_size = strlen(entry->path) + 1;
    Seen *seen = g_malloc0(sizeof *seen + path_size);

    /* A folder's times and size follow its contents, which are reported themselves. */
    if (!S_ISDIR(entry->info.st_mode))
        *seen =
            (Seen){.inode = entry->info.st_ino, .size = entry->info.st_size, .changed = entry->info.st_ctim};
    seen->mode = entry->info.st_mode;
    memcpy(seen->path, entry->path, path_size);
    return seen;
}

static bool seen_equal(const Seen *a, const Seen *b)
{
    return a->mode == b->mode && a->inode == b->inode && a->size == b->size &&
           a->changed.tv_sec == b->changed.tv_sec && a->changed.tv_nsec == b->changed.tv_nsec;
}

static bool read_tree(const Watch *watch, GPtrArray *found, GError **error)
{
    g_autoptr(Walk) walk = walk_new(&watch->place, watch->options, error);
    const WalkEntry *entry = NULL;

    for (int count = 0; walk && walk_next(walk, &entry, error); count++) {
        if (!entry)
            return true;
        if (count == MAX_ENTRIES)
            return FAIL(error, ERROR_TOO_LARGE,
                        "a watch covers at most %d entries; choose a smaller path or depth", MAX_ENTRIES);
        if (glob_matches(watch->glob, entry->inner))
            g_ptr_array_add(found, seen_new(entry));
    }
    return false;
}

static void add_change(GPtrArray *changes, const char *change, const Seen *seen)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "change", change);
    path_add_to_json(json, seen->path);
    json_add_string(json, "type", path_type_name(seen->mode));
    g_ptr_array_add(changes, json);
}

/* Both are sorted by path. Stops once there are too many changes. */
static GPtrArray *compare_scans(const GPtrArray *before, const GPtrArray *after)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);

    for (unsigned i = 0, j = 0; (i < before->len || j < after->len) && changes->len <= MAX_CHANGES;) {
        const Seen *old = i < before->len ? before->pdata[i] : NULL;
        const Seen *new = j < after->len ? after->pdata[j] : NULL;
        int order = old && new ? strcmp(old->path, new->path) : 0;

        if (old && (!new || order < 0 || (order == 0 && (old->mode ^ new->mode) & S_IFMT))) {
            add_change(changes, "deleted", old);
            i++;
        } else if (new && (!old || order > 0)) {
            add_change(changes, "created", new);
            j++;
        } else if (old && new) {
            if (!seen_equal(old, new))
                add_change(changes, "modified", new);
            i++;
            j++;
        }
    }
    return changes;
}

static double thread_cpu_s(void)
{
    struct timespec used = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static bool run_scan(void *data, GError **error)
{
    Watch *watch = data;
    double started_s = thread_cpu_s();
    g_autoptr(GPtrArray) before = g_steal_pointer(&watch->seen);
    g_autoptr(GError) failure = NULL;

    /* A folder that has gone counts as empty: builds remove theirs and make it again. */
    watch->seen = g_ptr_array_new_with_free_func(g_free);
    if (!read_tree(watch, watch->seen, &failure) && !(before && error_is(failure, ERROR_NOT_FOUND))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    watch->changes = before ? compare_scans(before, watch->seen) : NULL;
    watch->scan_s = thread_cpu_s() - started_s;
    if (!watch->changes || watch->changes->len)
        g_usleep(TICK_US);
    return true;
}

static void report(Watch *watch)
{
    g_autoptr(GPtrArray) changes = g_steal_pointer(&watch->changes);

    if (!changes) {
        watch->begun = true;
        request_begin_events(watch->req);
        request_write_event(watch->req, -1, "ready", cJSON_CreateObject());
    } else if (changes->len > MAX_CHANGES) {
        request_write_event(watch->req, -1, "overflow", cJSON_CreateObject());
    } else {
        for (unsigned i = 0; i < changes->len; i++)
            request_write_event(watch->req, -1, "change", g_steal_pointer(&changes->pdata[i]));
    }
}

static void on_scanned(void *data, const GError *error)
{
    Watch *watch = data;

    watch->scanning = false;
    if (watch->req && !error) {
        report(watch);
        watch->pause = call_after(MAX(MIN_PAUSE_S, watch->scan_s * PAUSE_FACTOR), scan, watch);
        return;
    }
    if (watch->req && watch->begun) {
        request_write_event(watch->req, -1, "error", error_to_json(error));
        request_end(watch->req);
    } else if (watch->req) {
        request_fail(watch->req, error);
    }
    watch_free(watch);
}

static void scan(void *data, const GError *unused)
{
    Watch *watch = data;

    /* While the client is behind, changes add up in the tree and not in a buffer. */
    watch->scanning = !request_is_full(watch->req);
    watch->pause = watch->scanning ? NULL : call_after(MIN_PAUSE_S, scan, watch);
    if (watch->scanning)
        work_start(WORK_BULK, run_scan, watch, NULL, on_scanned, watch);
}

static void on_close(void *data)
{
    Watch *watch = data;

    watch->req = NULL;
    if (!watch->scanning)
        watch_free(watch);
}

bool files_watch(Request *req, GError **error)
{
    if (watch_count == MAX_WATCHES)
        return FAIL(error, ERROR_RATE_LIMITED, "a sandbox has at most %d watches at a time", MAX_WATCHES);

    g_autoptr(Watch) watch = g_new0(Watch, 1);
    watch_count++;
    if (!query_place(req, "path", 0, &watch->place, error) ||
        !query_walk(req, &watch->options, &watch->glob, error))
        return false;

    watch->req = req;
    request_on_close(req, on_close, watch);
    scan(g_steal_pointer(&watch), NULL);
    return true;
}
